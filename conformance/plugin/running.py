"""Run each trial, excuse its listed deviations, tally it, and tell pytest how it ended."""

import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from conformance.adapters.channel import GaveUpError
from conformance.judging.calls import findings
from conformance.judging.candidates import Candidate
from conformance.judging.checks import Check, Judgement
from conformance.judging.deviations import Deviation
from conformance.plugin.selection import TRIAL
from conformance.plugin.trials import Trial
from conformance.results import reproduction
from conformance.results.failures import failures_of
from conformance.results.formats import new_failure
from conformance.results.tally import Tally

ENDING = pytest.StashKey[tuple[str, str]]()  # a trial's outcome, and what pytest prints of it


class Runner:
    def __init__(
        self, config: pytest.Config, known: dict[Candidate, tuple[Deviation, ...]]
    ) -> None:
        self.config, self.known, self.tally = config, known, Tally()
        self._location: tuple[str, int | None, str] | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        """A case has nothing to set up, and pytest's three phases would cost as much as it."""
        trial, hooks = item.stash.get(TRIAL, None), self.config.hook
        if not trial or not trial.case:
            return None
        # pytest would read the source again for each item's line. Only -v shows an item's start.
        self._location = self._location or item.location
        where = item.nodeid, (*self._location[:2], item.name)
        if is_verbose := self.config.option.verbose > 0:
            hooks.pytest_runtest_logstart(nodeid=item.nodeid, location=where[1])
        began, ending = time.perf_counter(), self._run(trial)
        report = pytest.TestReport(
            *where, {}, "passed", None, "call", [], time.perf_counter() - began
        )
        hooks.pytest_runtest_logreport(report=_ended(report, *ending))
        if item.user_properties:  # JUnit takes them from this phase
            report = pytest.TestReport(*where, {}, "passed", None, "teardown")
            report.user_properties = item.user_properties
            hooks.pytest_runtest_logreport(report=report)
        if is_verbose:
            hooks.pytest_runtest_logfinish(nodeid=item.nodeid, location=where[1])
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        trial = pyfuncitem.stash.get(TRIAL, None)
        if not trial or not trial.candidate:
            return None
        pyfuncitem.stash[ENDING] = self._run(trial)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report, trial = (yield), item.stash.get(TRIAL, None)
        if trial and report.when == "call":
            if ENDING in item.stash:
                return _ended(report, *item.stash[ENDING])
            self._record(trial, trial.judged(findings(call.excinfo.value) if call.excinfo else []))
        return report

    def _run(self, trial: Trial) -> tuple[str, str]:
        try:
            return self._record(trial, trial.run())
        except GaveUpError as error:
            self.tally.notes.add(str(error))
            return "not run", str(error)

    def _record(self, trial: Trial, judgement: Judgement) -> tuple[str, str]:
        profile, candidate = self.config.option.profile, trial.candidate
        checks = [self._excuse(trial, c) for c in judgement.checks if profile in c.profiles]
        if chosen := self.config.option.clause:
            checks = [check for check in checks if not set(chosen).isdisjoint(check.clauses)]
        judgement, name = judgement._replace(checks=checks), candidate.name if candidate else ""
        self.tally.add(name, trial.name, trial.model, judgement, trial.case)
        outcome = judgement.outcome
        # A test may be unsupported only on this machine, and need its entry on another.
        if outcome != "unsupported" or trial.case:
            self.tally.tried.update(trial.scope)
        if getattr(self.config.option, "xmlpath", None):
            measured = [check for check in checks if check.outcome != "unsupported"] or checks
            broken = [check for check in checks if check.found.failed]
            for key, chosen in ("clause", measured), ("broken_clause", broken):
                clauses = dict.fromkeys(clause for check in chosen for clause in check.clauses)
                trial.item.user_properties += [(key, clause) for clause in clauses]
        if outcome in ("passed", "unsupported"):
            return outcome, checks[0].found.note if checks else ""

        told = []
        for row in failures_of(name, trial.name, trial.model, checks):
            row["output"] = row["output"].replace(f"{Path.cwd()}/", "")
            row["reproduction"] = reproduction.command(candidate, trial.item.name, profile)
            if candidate and trial.case:
                row["case"] = trial.case.id
                if row["quantity"]:
                    position = tuple(row["entry"]["position"]) if row["entry"] else ()
                    details = trial.case, row["layout"], row["quantity"], position
                    if code := reproduction.snippet(candidate, *details):
                        row["reproduction"] = f"# {row['reproduction']}\n{code}"
            self.tally.failures.append(row)
            if row["outcome"] == outcome:
                told += (
                    [row["deviation"]] if row["deviation"] else [row["output"], row["reproduction"]]
                )
        if outcome != "deviating":
            told = [
                f"{', '.join(c.clauses)}: {c.found}" for c in checks if c.outcome == outcome
            ] + told
        return outcome, "\n".join(filter(None, dict.fromkeys(told)))

    def _excuse(self, trial: Trial, check: Check) -> Check:
        if not check.found.failed or not trial.candidate:
            return check
        listed = self.known[trial.candidate]
        excusing = [e for e in listed if e.excuses(trial.name, check, trial.is_isolated)]
        # Where a test has several clauses, those that no entry names are left unmeasured.
        named = tuple(c for c in check.clauses if any(c in entry.clauses for entry in excusing))
        return check._replace(
            clauses=named or check.clauses, excused_by=tuple(e.id for e in excusing)
        )

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: Any) -> None:
        """A worker died with an implementation that it had imported, and took its tally along."""
        test = crashitem.partition("::")[2]
        candidate = next((each for each in self.known if each.left_out_of(test) != test), None)
        name, own = (candidate.name, candidate.left_out_of(test)) if candidate else ("", test)
        command = reproduction.command(candidate, test, self.config.option.profile)
        crash = new_failure(name, own) | {"kind": "crash", "kinds": ["crash"]}
        crash["message"], crash["reproduction"] = str(report.longrepr), command
        self.tally.failures.append(crash)
        self.tally.endings[
            name, "", frozenset({((), (self.config.option.profile,), "failed")})
        ] += 1


def _ended(report: pytest.TestReport, outcome: str, text: str) -> pytest.TestReport:
    """In pytest's words, a deviation is an expected failure and whatever was not judged a skip."""
    if outcome == "failed":
        report.outcome, report.longrepr = "failed", text
    elif outcome != "passed":
        report.outcome, report.longrepr = "skipped", (report.location[0], 0, f"{outcome}: {text}")
        if outcome == "deviating":
            report.wasxfail = text
    return report
