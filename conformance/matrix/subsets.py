"""The few cases that stand for the rest, in the test vectors, a quick run and the built-in one."""

import math
from collections.abc import Callable, Iterable
from functools import cache

from conformance.matrix.axes import FORGOTTEN, plain_choices
from conformance.matrix.cases import Case, broad_cases, cases, lean_cases
from conformance.matrix.datasets import is_shape
from conformance.specification import FULL, MATHS

MOST_QUICK_CELLS = 10_000


def _covers(case: Case) -> set[tuple[str, str]]:
    return {("data", case.dataset), *case.choices}


def coverage(model: str, ran: Iterable[Case]) -> tuple[int, int]:
    """How many of the maths' data sets and unusual values these cases have, out of how many."""

    def settings(chosen: Iterable[Case]) -> set[tuple[str, str]]:
        found = {each for case in chosen if MATHS in case.profiles for each in _covers(case)}
        found -= plain_choices(model).items()
        return {(axis, value) for axis, value in found if axis != "data" or not is_shape(value)}

    return len(settings(ran)), len(settings(cases(model)))


def _crossed(model: str, profile: str) -> list[Case]:
    return [case for case in broad_cases(model) if case.choices and profile in case.profiles]


def plain(model: str) -> list[Case]:
    """Default parameters, no weights and one `fit`, which any implementation can run."""
    return [case for case in broad_cases(model) if not case.choices and not is_shape(case.dataset)]


def representative(model: str, profile: str = FULL) -> list[Case]:
    """As few cases as may be, in which every data set and every value of every axis occurs."""
    return _together(_crossed(model, profile))


def _together(crossed: list[Case]) -> list[Case]:
    covered = set[tuple[str, str]]()
    chosen: list[Case] = []
    while best := max(crossed, key=lambda case: len(_covers(case) - covered), default=None):
        if _covers(best) <= covered:
            break
        chosen.append(best)
        covered |= _covers(best)
    return chosen


def _one_at_a_time(crossed: list[Case]) -> list[Case]:
    """For each (axis, value), the case that has it and is otherwise as plain as can be."""
    found: dict[tuple[str, str], Case] = {}
    for case in sorted(crossed, key=lambda case: case.n_unusual):
        for choice in case.choices:
            found.setdefault(choice, case)
    return list(found.values())


def quick(model: str, profile: str, runs: Callable[[Case], bool] = bool) -> set[Case]:
    """Each value alone and values together, of those that it `runs`; small shapes; lean cases."""
    small = [
        case
        for case in broad_cases(model)
        if is_shape(case.dataset)
        and math.prod(map(int, case.dataset.split("x")[:2])) < MOST_QUICK_CELLS
    ]
    crossed = _crossed(model, profile)
    supported = list(filter(runs, crossed))
    chosen = [*_one_at_a_time(supported), *_together(supported)]
    seen = {choice for case in chosen for choice in case.choices}
    # The values that it lacks are there too, to be reported as unsupported.
    lacking = [case for case in _one_at_a_time(crossed) if not seen.issuperset(case.choices)]
    # Otherwise a value might occur only in hard cases, which say nothing of the maths.
    ordinary = quick(model, MATHS, runs) if profile == FULL else ()
    return {*plain(model), *chosen, *lacking, *small, *lean_cases(model), *ordinary}


@cache
def thinned(model: str) -> frozenset[Case]:
    """Every case in one fit, and each in one of its batchings, which take turns.

    A batching changes how counts add up, which few parameters bear on. Each still meets every value
    of every other axis.
    """
    batchings: dict[Case, list[Case]] = {}
    for case in broad_cases(model):
        if case.chosen["batching"] not in ("fit", FORGOTTEN):
            batchings.setdefault(case.in_one_fit, []).append(case)
    dropped = {case for each in batchings.values() for case in each}
    dropped -= {each[turn % len(each)] for turn, each in enumerate(batchings.values())}
    pairs = {(c.chosen["batching"], v) for c in set(cases(model)) - dropped for v in _covers(c)}
    for case in broad_cases(model):
        if new := {(case.chosen["batching"], value) for value in _covers(case)} - pairs:
            pairs |= new
            dropped.discard(case)
    dropped -= quick(model, FULL)  # whose power the mutation score measures
    return frozenset(cases(model)) - dropped
