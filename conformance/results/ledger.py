"""Keep the worst of many measurements, so that a run's result stays small."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from conformance.judging.comparison import Entry, Measurement
from conformance.results.formats import Row, finite

# Elsewhere a value may be all but 0, and right to 1e-30 though trillions of ULPs off.
IN_ULPS = ("feature_log_prob_", "class_log_prior_", "predict_joint_log_proba")


@dataclass(slots=True)
class Worst:
    """What is kept of one row's measurements. Excused ones are kept apart, and hide no other."""

    cases: int = 0
    deviating: int = 0
    inconclusive: int = 0
    same_labels: int = 0
    labels: int = 0
    ratio: float = 0.0
    largest_error: float = -1.0
    case: str = ""  # with the largest error, in this entry
    entry: Entry | None = None
    excused_error: float = -1.0

    def note(self, error: float, case: str, entry: Entry | None) -> None:
        if error >= self.largest_error and (error, case) > (self.largest_error, self.case):
            self.largest_error, self.case, self.entry = error, case, entry

    def absorb(self, other: Worst) -> None:
        for name in ("cases", "deviating", "inconclusive", "same_labels", "labels"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.ratio = max(self.ratio, other.ratio)
        self.excused_error = max(self.excused_error, other.excused_error)
        self.note(other.largest_error, other.case, other.entry)


class Ledger:
    """Rows by key. Merging is commutative, so workers may report in any order."""

    def __init__(self, *key: str) -> None:
        self.key = key
        self.rows: dict[tuple[str, ...], Worst] = defaultdict(Worst)

    def add(self, key: tuple[str, ...], case: str, found: list[Measurement], excused: bool) -> None:
        """Record one case, of which each measurement is one layout or one slice of rows."""
        row = self.rows[key]
        if excused:
            row.deviating += 1
            sizes = [each.largest_error for each in found if each.worst]
            row.excused_error = max([row.excused_error, *sizes])
            return
        row.cases += 1
        row.inconclusive += any(each.outcome == "inconclusive" for each in found)
        row.same_labels += found[0].same_labels
        row.labels += found[0].labels
        for each in found:
            row.ratio = max(row.ratio, each.ratio)
            row.note(each.largest_error, case, each.worst)

    def absorb(self, other: Ledger) -> None:
        for key, row in other.rows.items():
            self.rows[key].absorb(row)

    def to_rows(self, precisions: dict[str, str]) -> list[Row]:
        rows = []
        for key, kept in sorted(self.rows.items()):
            row: Row = dict(zip(self.key, key, strict=True))
            entry, error = kept.entry, max(kept.largest_error, 0)
            in_ulps = row.get("quantity") in IN_ULPS
            rows.append(
                row
                | {"cases": kept.cases, "deviating": kept.deviating}
                | {"inconclusive": kept.inconclusive, "largest_error": finite(error)}
                | {"bound": finite(entry.bound) if entry else None}
                | {"ulps": _ulps(entry, precisions[row["subject"]]) if entry and in_ulps else None}
                | {"ratio": finite(kept.ratio), "case": kept.case if error else ""}
                | {"excused_error": finite(kept.excused_error) if kept.excused_error >= 0 else None}
                | {"same_labels": kept.same_labels, "labels": kept.labels}
            )
        return rows


def _ulps(entry: Entry, precision: str) -> float | None:
    """The error in units of its value's last place, unless not even three digits agree."""
    if not entry.error < 1e-3 * abs(entry.expected) < np.finfo(precision).max / 1e3:
        return None
    return entry.error / float(np.spacing(np.array(abs(entry.expected), precision)))
