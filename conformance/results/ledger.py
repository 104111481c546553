"""Keep the worst of many measurements, so that a run's result stays small."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from conformance.judging.comparison import Entry, Measurement
from conformance.results.formats import finite
from conformance.results.records import Figures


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

    def figures(self, precision: str | None = None) -> Figures:
        """With a precision, the error is given in its ULPs too."""
        entry, error = self.entry, max(self.largest_error, 0)
        return {
            "cases": self.cases,
            "deviating": self.deviating,
            "inconclusive": self.inconclusive,
            "largest_error": finite(error),
            "bound": finite(entry.bound) if entry else None,
            "ulps": _ulps(entry, precision) if entry and precision else None,
            "ratio": finite(self.ratio),
            "case": self.case if error else "",
            "excused_error": finite(self.excused_error) if self.excused_error >= 0 else None,
            "same_labels": self.same_labels,
            "labels": self.labels,
        }


class Ledger:
    """Rows by key. Merging is commutative, so workers may report in any order."""

    def __init__(self) -> None:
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


def _ulps(entry: Entry, precision: str) -> float | None:
    """The error in units of its value's last place, unless not even three digits agree."""
    if not entry.error < 1e-3 * abs(entry.expected) < np.finfo(precision).max / 1e3:
        return None
    return entry.error / float(np.spacing(np.array(abs(entry.expected), precision)))
