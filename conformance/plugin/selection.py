"""Give each test its candidates, models and cases, and keep those that the run asks for."""

import gc
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pytest

from conformance.adapters.channel import GaveUpError
from conformance.judging.attribution import clauses_at_stake
from conformance.judging.candidates import Candidate
from conformance.judging.deviations import Deviation
from conformance.matrix.cases import Case, cases
from conformance.matrix.subsets import quick, thinned
from conformance.models import MODELS
from conformance.plugin.options import is_built_in
from conformance.plugin.trials import Trial, marked, needs
from conformance.specification import SUITE

TRIAL = pytest.StashKey[Trial]()


class Selection:
    def __init__(
        self, config: pytest.Config, known: dict[Candidate, tuple[Deviation, ...]]
    ) -> None:
        self.config, self.known = config, known
        self.in_scope: Counter[str] = Counter()  # deviation -> the tests that it could excuse
        self.n_asked = 0  # tests of the profile, or of its quick subset
        self.n_selected = 0  # ... that -k and the like have left

    def pytest_collection(self) -> None:
        gc.set_threshold(50_000)  # items are made by the ten thousand, and none is garbage

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        test = metafunc.definition
        if "subject" not in metafunc.fixturenames or not test.path.is_relative_to(SUITE):
            return
        candidates = [candidate for candidate in self.known if self._applies(test, candidate)]
        models = marked(test, "models") or tuple(MODELS)
        names, rows = ["subject"], list[tuple[Any, ...]]((each,) for each in candidates)
        if "case" in metafunc.fixturenames:
            names.append("case")
            rows = [row for model in models for row in self._cases(test.name, model, candidates)]
        elif "model" in metafunc.fixturenames and not _sets_its_own_model(test):
            names.append("model")
            rows = [(candidate, model) for model in models for candidate in candidates]
        ids = ["-".join([row[0].name, *(getattr(x, "id", x) for x in row[1:])]) for row in rows]
        metafunc.parametrize(names, rows, ids=ids)

    def _applies(self, test: pytest.Item, candidate: Candidate) -> bool:
        """Leave out what would say nothing: the reference as an estimator, a second mode."""
        subject = candidate.subject
        if subject.is_reference:
            claims = all(subject.has(name, subject.models[0]) for name in needs(test))
            return claims and not test.get_closest_marker("estimator")
        if (mode := "".join(marked(test, "mode"))) in subject.modes:
            return subject.mode == mode
        is_once = mode or test.get_closest_marker("once")  # a missing mode is reported once
        return not is_once or subject.mode in (None, *subject.modes[:1])

    def _cases(
        self, test: str, model: str, candidates: list[Candidate]
    ) -> Iterator[tuple[Candidate, Case]]:
        """Case by case, so that the candidates share one run of the reference and scikit-learn."""
        chosen, clauses = self.config.option, clauses_at_stake(model)
        having = [candidate for candidate in candidates if model in candidate.subject.models]
        is_chosen = self._has_chosen_clause(clauses)
        subsets = {each: self._quick(each, model) for each in having if chosen.quick and is_chosen}
        # The built-in run leaves some batchings to the runs of one implementation.
        whole = thinned(model) if is_built_in(self.config) else frozenset(cases(model))
        for i, case in enumerate(cases(model)):
            is_asked = chosen.profile in case.profiles and is_chosen
            for candidate in having if i else candidates:  # one case shows a missing class
                if is_asked and case in subsets.get(candidate, whole):
                    yield candidate, case
                elif case in whole:
                    self._scope(candidate, f"{test}[{case.id}]", clauses)

    def _quick(self, candidate: Candidate, model: str) -> set[Case]:
        profile = self.config.option.profile
        try:
            return quick(model, profile, lambda case: not candidate.missing(case))
        except GaveUpError:  # its first case says so again, and is reported
            return quick(model, profile)

    def _has_chosen_clause(self, clauses: tuple[str, ...]) -> bool:
        chosen = self.config.option.clause
        return not chosen or not set(chosen).isdisjoint(clauses)

    def _scope(self, candidate: Candidate, test: str, clauses: tuple[str, ...]) -> tuple[str, ...]:
        scope = tuple(entry.id for entry in self.known[candidate] if entry.covers(test, clauses))
        self.in_scope.update(scope)
        return scope

    def _is_asked(self, trial: Trial) -> bool:
        chosen = self.config.option
        if trial.case:
            return True
        if not trial.candidate and not is_built_in(self.config):
            return False
        is_too_slow = chosen.quick and trial.item.get_closest_marker("slow")
        is_in_profile = chosen.profile in trial.profiles
        return is_in_profile and not is_too_slow and self._has_chosen_clause(trial.clauses)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        kept = []
        for item in items:
            if isinstance(item, pytest.Function) and item.path.is_relative_to(SUITE):
                if _is_placeholder(item):
                    continue
                trial = item.stash[TRIAL] = Trial.of(item)
                if trial.is_of_a_missing_class and not trial.case:
                    continue  # the plain case reports it, once
                if trial.candidate:
                    trial.scope = self._scope(trial.candidate, trial.name, trial.clauses)
                if not self._is_asked(trial):
                    continue
                self.n_asked += 1
            kept.append(item)
        items[:] = sorted(kept, key=lambda item: item.get_closest_marker("slow") is not None)
        gc.freeze()  # or every collection would walk the tens of thousands of items

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.n_selected = sum(TRIAL in item.stash for item in session.items)


def _is_placeholder(item: pytest.Function) -> bool:
    """Whether pytest made this item for an empty list of candidates."""
    given = item.callspec.params if hasattr(item, "callspec") else {}
    return "subject" in given and not isinstance(given["subject"], Candidate)


def _sets_its_own_model(test: pytest.Item) -> bool:
    return any("model" in mark.args[0] for mark in test.iter_markers("parametrize"))
