"""A trial is one collected test: whom it judges, by which clauses, and how it is run."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pytest

from conformance.adapters.adapter import InChild
from conformance.adapters.driver import Problem
from conformance.judging.attribution import clauses_at_stake
from conformance.judging.calls import Call
from conformance.judging.candidates import Candidate
from conformance.judging.checks import Check, Judgement
from conformance.judging.comparison import Measurement, unmeasured
from conformance.matrix.cases import Case
from conformance.models import MODELS
from conformance.specification import CLAUSES, DOCUMENTED, FULL

# The documented interface describes one model, and gives worked examples of others.
WORKED_EXAMPLE = "EX-"


def marked(node: pytest.Item, marker: str) -> tuple[str, ...]:
    return tuple(argument for mark in node.iter_markers(marker) for argument in mark.args)


def needs(node: pytest.Item) -> tuple[str, ...]:
    return (*marked(node, "needs"), *(f"{mode} mode" for mode in marked(node, "mode")))


@dataclass
class Trial:
    item: pytest.Function
    candidate: Candidate | None  # None where the suite tests itself
    model: str
    case: Case | None
    scope: tuple[str, ...] = ()  # the deviations that could excuse it

    @classmethod
    def of(cls, item: pytest.Function) -> Trial:
        given: dict[str, Any] = item.callspec.params if hasattr(item, "callspec") else {}
        case = given.get("case")
        return cls(item, given.get("subject"), case.model if case else given.get("model", ""), case)

    @cached_property
    def name(self) -> str:
        """The name that deviations match: the test's, without the candidate."""
        return self.candidate.left_out_of(self.item.name) if self.candidate else self.item.name

    @cached_property
    def clauses(self) -> tuple[str, ...]:
        if self.case:
            return clauses_at_stake(self.model)
        return tuple(
            sorted(marked(self.item, "clause"), key=lambda c: c.startswith(WORKED_EXAMPLE))
        )

    @property
    def is_documented(self) -> bool:
        return all(CLAUSES[clause].origin == "documented" for clause in self.clauses)

    @cached_property
    def profiles(self) -> tuple[str, ...]:
        if self.case:
            return self.case.profiles
        is_described = not self.model or "documented" in MODELS[self.model].traits
        is_example = self.clauses[0].startswith(WORKED_EXAMPLE)
        return (
            (DOCUMENTED, FULL) if self.is_documented and (is_described or is_example) else (FULL,)
        )

    @property
    def is_of_a_missing_class(self) -> bool:
        return bool(
            self.candidate and self.model and self.model not in self.candidate.subject.models
        )

    @property
    def is_isolated(self) -> bool:
        return not self.case and bool(self.item.get_closest_marker("isolated"))

    def run(self) -> Judgement:
        assert self.candidate
        if self.case:
            judgement: Judgement = self.item.function(self.candidate, self.case)
            return judgement
        return self.judged(self._attempt(self.candidate))

    def judged(self, findings: list[Measurement]) -> Judgement:
        """A test outside the matrix passes or fails all its clauses together."""
        findings = findings or [Measurement("", "passed")]
        return Judgement([Check(self.clauses, found, self.profiles) for found in findings], {})

    def _attempt(self, candidate: Candidate) -> list[Measurement]:
        item, subject = self.item, candidate.subject
        if candidate.source.command:
            return [Measurement("", "unsupported", note="tests of the Python interface")]
        # A documented clause must not be charged with our additions on accuracy.
        subject = replace(subject, strict=not self.is_documented)
        arguments = {name: item.funcargs[name] for name in item._fixtureinfo.argnames}
        del arguments["subject"]
        call = Call(
            item.function.__module__, item.function.__name__, subject, arguments, needs(item)
        )
        with self._child(candidate) as child:
            found = child.attempt(call, self.model, self.is_isolated) if child else call.attempt()
        return [unmeasured("", found)] if isinstance(found, Problem) else found

    @contextmanager
    def _child(self, candidate: Candidate) -> Iterator[InChild | None]:
        if isinstance(candidate.adapter, InChild):
            yield candidate.adapter
        elif self.is_isolated:
            source = candidate.source
            with closing(InChild(source.module_name, sys.executable, source.timeout)) as child:
                yield child
        else:
            yield None
