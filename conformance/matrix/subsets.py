"""The few cases that stand for the rest, in the test vectors and in a quick run."""

import math
from functools import cache

from conformance.matrix.cases import Case, cases
from conformance.matrix.datasets import is_shape
from conformance.specification import FULL

MOST_QUICK_CELLS = 10_000


def _covers(case: Case) -> set[tuple[str, str]]:
    return {("data", case.dataset), *case.choices}


def _crossed(model: str, profile: str) -> list[Case]:
    return [case for case in cases(model) if case.choices and profile in case.profiles]


def plain(model: str) -> list[Case]:
    """Default parameters, no weights and one `fit`, which any implementation can run."""
    return [case for case in cases(model) if not case.choices and not is_shape(case.dataset)]


def representative(model: str, profile: str = FULL) -> list[Case]:
    """As few cases as may be, in which every data set and every value of every axis occurs."""
    crossed, covered = _crossed(model, profile), set[tuple[str, str]]()
    chosen: list[Case] = []
    while best := max(crossed, key=lambda case: len(_covers(case) - covered), default=None):
        if _covers(best) <= covered:
            break
        chosen.append(best)
        covered |= _covers(best)
    return chosen


def _one_at_a_time(model: str, profile: str = FULL) -> dict[tuple[str, str], Case]:
    """For each (axis, value), the case that has it and is otherwise as plain as can be."""
    found: dict[tuple[str, str], Case] = {}
    for case in sorted(_crossed(model, profile), key=lambda case: case.n_unusual):
        for choice in case.choices:
            found.setdefault(choice, case)
    return found


@cache
def quick(model: str, profile: str) -> frozenset[Case]:
    """Each value alone, so that lacking one hides no other; values together; and small shapes."""
    small = [
        case
        for case in cases(model)
        if is_shape(case.dataset)
        and math.prod(map(int, case.dataset.split("x")[:2])) < MOST_QUICK_CELLS
    ]
    alone = _one_at_a_time(model, profile).values()
    return frozenset([*plain(model), *alone, *representative(model, profile), *small])
