"""Keep the worst of many measurements, so that a run's result stays small."""

from collections.abc import Iterable
from typing import Any

from conformance.harness.comparison import Measurement

Row = dict[str, Any]
NOT_FINITE = 1e308  # JSON has no infinity
TOTALS = ("cases", "deviating", "same_labels", "labels")
MAXIMA = ("largest_error", "largest_ulps")


class Ledger:
    """Rows by key. Merging is commutative, so workers may report in any order."""

    def __init__(self, *key: str) -> None:
        self.key = key
        self.rows: dict[tuple[str, ...], Row] = {}

    def add(self, key: tuple[str, ...], case: str, found: Iterable[Measurement]) -> None:
        """Record one case, of which each measurement is one layout or one slice of rows."""
        found = list(found)
        worst = max(found, key=lambda measurement: measurement.ratio)
        row = {
            "cases": 1,
            "deviating": 0,
            "ratio": min(worst.ratio, NOT_FINITE),
            "error": min(worst.error, NOT_FINITE),
            "bound": min(worst.bound, NOT_FINITE),
            "case": case,
            "largest_error": min(max(m.largest_error for m in found), NOT_FINITE),
            "largest_ulps": min(max(m.largest_ulps for m in found), NOT_FINITE),
            "same_labels": sum(m.same_labels for m in found),
            "labels": sum(m.labels for m in found),
        }
        self._merge(key, row)

    def add_deviation(self, key: tuple[str, ...]) -> None:
        """Count a listed deviation apart, so that it does not hide how the other cases went."""
        zeros = dict.fromkeys([*TOTALS, *MAXIMA, "ratio", "error", "bound"], 0)
        self._merge(key, zeros | {"deviating": 1, "case": ""})

    def absorb(self, rows: list[Row]) -> None:
        for row in rows:
            self._merge(tuple(row.pop(name) for name in self.key), row)

    def to_rows(self) -> list[Row]:
        return [dict(zip(self.key, key, strict=True)) | self.rows[key] for key in sorted(self.rows)]

    def _merge(self, key: tuple[str, ...], row: Row) -> None:
        kept = self.rows.setdefault(key, row)
        if kept is row:
            return
        for name in TOTALS:
            kept[name] += row[name]
        for name in MAXIMA:
            kept[name] = max(kept[name], row[name])
        if (row["ratio"], row["case"]) > (kept["ratio"], kept["case"]):
            kept.update({name: row[name] for name in ("ratio", "error", "bound", "case")})


def by_quantity(measurements: list[Measurement]) -> dict[tuple[str, str], list[Measurement]]:
    groups: dict[tuple[str, str], list[Measurement]] = {}
    for measurement in measurements:
        groups.setdefault((measurement.against, measurement.quantity), []).append(measurement)
    return groups
