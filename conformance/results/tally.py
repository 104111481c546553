"""Everything that one process has learned in a run. Workers' tallies add up to the whole."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from conformance.judging.checks import Judgement, worst
from conformance.judging.comparison import Measurement
from conformance.matrix.cases import Case
from conformance.results.formats import ORDINARY
from conformance.results.ledger import Ledger
from conformance.results.records import Failure
from conformance.specification import MATHS

# Thousands of tests end alike, so each distinct ending is counted: (clauses, profiles, outcome).
Ending = frozenset[tuple[tuple[str, ...], tuple[str, ...], str]]


class Tally:
    def __init__(self) -> None:
        self.endings: Counter[tuple[str, str, Ending]] = Counter()  # by subject and model
        self.quantities = Ledger()  # by subject, what it is against, model and quantity
        self.axes = Ledger()  # by subject, axis and value
        self.failures: list[Failure] = []  # with the deviating and the inconclusive
        self.cases: dict[tuple[str, str], list[str]] = defaultdict(list)  # by subject and model
        self.passing: set[tuple[str, str]] = set()  # (subject, test)
        self.lacks: set[tuple[str, str]] = set()  # (subject, what)
        self.tried: Counter[str] = Counter()  # deviation -> the tests in its scope that ran
        self.excused: Counter[str] = Counter()  # ... and those that it excused
        self.notes: set[str] = set()

    def add(
        self, subject: str, test: str, model: str, judgement: Judgement, case: Case | None
    ) -> None:
        checks = judgement.checks
        ending = frozenset((check.clauses, check.profiles, check.outcome) for check in checks)
        self.endings[subject, model, ending] += 1
        outcome = worst({outcome for _, _, outcome in ending})
        if outcome == "passed":
            self.passing.add((subject, test))
        if case and outcome != "unsupported":
            self.cases[subject, model].append(case.id)
        self.lacks |= {(subject, c.found.note) for c in checks if c.found.outcome == "unsupported"}
        self.excused.update({entry for check in checks for entry in check.excused_by})

        excused = {check.found.quantity for check in checks if check.excused_by}
        excused -= {check.found.quantity for check in checks if check.outcome == "failed"}
        for against, measurements in judgement.measured.items():
            by_quantity: dict[str, list[Measurement]] = defaultdict(list)
            for each in measurements:
                if each.outcome != "unsupported":
                    by_quantity[each.quantity].append(each)
            for name, found in by_quantity.items():
                where, is_excused = case.id if case else test, name in excused
                self.quantities.add((subject, against, model, name), where, found, is_excused)
                if case and name == "predict_proba" and MATHS in case.profiles:
                    self.quantities.add(
                        (subject, against, model, ORDINARY), where, found, is_excused
                    )
                if case and (against, name) == ("reference", "predict_proba"):
                    for axis, value in case.choices:
                        self.axes.add((subject, axis, value), where, found, is_excused)

    def absorb(self, other: Tally) -> None:
        self.quantities.absorb(other.quantities)
        self.axes.absorb(other.axes)
        self.failures += other.failures
        for key, ids in other.cases.items():
            self.cases[key] += ids
        for name in ("endings", "passing", "lacks", "tried", "excused", "notes"):
            getattr(self, name).update(getattr(other, name))

    def outcomes(self, profile: str) -> Iterator[tuple[str, str, str, str, int]]:
        """(subject, model, clause, outcome, number of tests). The clause "" is the whole test."""
        for (subject, model, ending), n in self.endings.items():
            by_clause = defaultdict(set)
            for clauses, profiles, outcome in ending:
                for clause in (*clauses, "") if profile in profiles else ():
                    by_clause[clause].add(outcome)
            for clause, outcomes in by_clause.items():
                yield subject, model, clause, worst(outcomes), n
