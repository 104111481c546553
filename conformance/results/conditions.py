"""What a set of failing cases has in common that the passing ones do not."""

from collections.abc import Iterator
from typing import NamedTuple

from conformance.matrix.axes import FORGOTTEN, axes, plain_choices
from conformance.matrix.cases import Case
from conformance.matrix.datasets import is_shape, load

SIZES = ("rows", "features", "classes")
MOST_CONDITIONS = 3

Facts = dict[str, str | int]


class Condition(NamedTuple):
    axis: str
    values: tuple[str, ...] = ()  # one of these, or for a size ...
    least: int = 0  # ... at least this

    def holds(self, facts: Facts) -> bool:
        value = facts[self.axis]
        return value >= self.least if isinstance(value, int) else value in self.values

    def text(self, model: str) -> str:
        if self.least:
            return f"only with {self.least:,} {self.axis} or more"
        if self.axis in ("mode", "data"):
            values = " or ".join(self.values)
            return f"only in {values} mode" if self.axis == "mode" else f"only on {values} data"
        unusual = axes(model)[self.axis].keys() - {plain_choices(model)[self.axis], FORGOTTEN}
        if (
            self.axis in ("weights", "batching")
            and len(self.values) > 1
            and unusual == set(self.values) - {FORGOTTEN}
        ):
            return "only with weights" if self.axis == "weights" else "only in batches"
        return f"only {self.axis} {' or '.join(self.values)}"


def size(case: Case) -> tuple[int, int, int]:
    """The rows, features and classes of its training data."""
    if is_shape(case.dataset):
        rows, features, classes = map(int, case.dataset.split("x"))
        return rows, features, classes
    X, y, _, _ = load(case.model, case.dataset)
    return X.shape[0], X.shape[1], int(y.max()) + 1


def facts(case: Case, mode: str) -> Facts:
    sizes = dict(zip(SIZES, size(case), strict=True))
    return {**case.chosen, "mode": mode, "data": case.dataset, **sizes}


def _shared(model: str, failing: list[Facts]) -> Iterator[Condition]:
    for axis in failing[0]:
        values = {each[axis] for each in failing}
        if axis in SIZES:
            yield Condition(axis, least=int(min(values)))
        elif axis != "data" or len(values) <= 3:
            order = axes(model).get(axis) or sorted(map(str, values))
            yield Condition(axis, tuple(value for value in order if value in values))


def conditions(model: str, failing: list[Facts], passing: list[Facts]) -> list[Condition]:
    """A few that every failing case meets, each ruling out the most passing cases that are left.

    Taking them one at a time drops those that only echo another. One that rules out a mere handful
    is more likely chance than cause.
    """
    shared, found = list(_shared(model, failing)), list[Condition]()
    while passing and len(found) < MOST_CONDITIONS:
        best = min(shared, key=lambda condition: sum(map(condition.holds, passing)))
        left = [each for each in passing if best.holds(each)]
        if len(passing) - len(left) < max(1, len(failing) / 20, len(passing) / 10):
            break
        found.append(best)
        passing = left
    return found
