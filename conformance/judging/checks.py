"""A check is one clause held to one measurement. Clauses are credited by checks alone."""

from collections.abc import Iterable
from typing import NamedTuple

from conformance.judging.comparison import Measurement

# From the worst: a test, or a clause within a test, has the worst outcome of its checks.
OUTCOMES = ("failed", "deviating", "inconclusive", "passed", "unsupported")


class Check(NamedTuple):
    clauses: tuple[str, ...]  # several only where a test cannot tell which of them broke
    found: Measurement
    profiles: tuple[str, ...]  # those whose verdict it counts towards
    quantity_clause: str = ""  # the clause of the measured quantity, which may be another
    layout: str = ""  # "dense" or "sparse", if the other one passed
    excused_by: tuple[str, ...] = ()  # deviations

    @property
    def outcome(self) -> str:
        if self.found.failed:
            return "deviating" if self.excused_by else "failed"
        return self.found.outcome


def worst(outcomes: Iterable[str]) -> str:
    return min(outcomes, key=OUTCOMES.index, default="unsupported")


class Judgement(NamedTuple):
    """All that one test found."""

    checks: list[Check]
    measured: dict[str, list[Measurement]]  # by what they were measured against

    @property
    def outcome(self) -> str:
        return worst({check.outcome for check in self.checks})
