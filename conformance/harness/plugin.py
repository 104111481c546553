"""The pytest plugin: give each test its subjects, excuse listed deviations, write the report."""

import gc
import json
import shlex
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from conformance.harness.cases import Case, cases
from conformance.harness.comparison import DisagreementError, Measurement, describe
from conformance.harness.deviations import Deviation
from conformance.harness.judging import reproduction
from conformance.harness.options import is_whole_suite
from conformance.harness.results import Results
from conformance.harness.spec import MODELS, QUANTITIES, SUITE
from conformance.harness.subjects import Subject
from conformance.report import Report

MEASUREMENTS = pytest.StashKey[list[Measurement]]()
RECORD = pytest.StashKey[dict[str, Any]]()


def marked(node: Any, marker: str) -> tuple[str, ...]:
    return tuple(argument for mark in node.iter_markers(marker) for argument in mark.args)


class Test:
    """What the suite knows of one collected test."""

    def __init__(self, item: pytest.Item) -> None:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        self.item = item
        self.subject: Subject | None = given.get("subject")
        self.case: Case | None = given.get("case")
        self.model: str | None = self.case.model if self.case else given.get("model")
        self.clauses = marked(item, "clause")
        if self.case:  # of the matrix test's clauses, only this model's apply
            others = {c for model in MODELS for c in QUANTITIES[model].values()}
            others -= set(QUANTITIES[self.case.model].values())
            self.clauses = tuple(clause for clause in self.clauses if clause not in others)

    @property
    def name(self) -> str:
        """The name that deviations match: the test's, without the subject."""
        return self.subject.left_out_of(self.item.name) if self.subject else self.item.name

    def deviations(self, clauses: tuple[str, ...]) -> list[Deviation]:
        listed, name = self.subject.deviations if self.subject else (), self.name
        return [entry for entry in listed if entry.covers(name, clauses)]

    def lacks(self) -> str | None:
        if not self.subject:
            return None
        if self.model and self.model not in self.subject.models:
            return self.model
        needs = marked(self.item, "needs")
        missing = [name for name in needs if not self.subject.has(name, self.model)]
        return missing[0] if missing else None

    def reproduction(self, error: BaseException) -> str:
        subject, command = self.subject, "python -m conformance"
        if subject:
            command += f" --implementation {subject.module_name} --precision {subject.precision}"
            command += f" --hashes {shlex.quote(str(subject.hashes))}" if subject.hashes else ""
        command += f" -k {shlex.quote(self.item.name)}"
        if subject and self.case and isinstance(error, DisagreementError):
            return f"# {command}\n{reproduction(subject, self.case, error.failed[0].quantity)}"
        return command


class Judge:
    def __init__(self, config: pytest.Config, subjects: list[Subject]) -> None:
        self.config, self.subjects = config, subjects
        self.results = Results(subjects)
        self.n_collected = 0
        self.summary: list[str] = []

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        test = metafunc.definition
        if "subject" not in metafunc.fixturenames or not test.path.is_relative_to(SUITE):
            return
        subjects = [s for s in self.subjects if self._applies(test, s)]
        models = marked(test, "models") or MODELS
        rows: list[tuple[Any, ...]] = [(subject,) for subject in subjects]
        names = ["subject"]
        if "case" in metafunc.fixturenames:
            # Case by case, so that the subjects share one run of the reference and scikit-learn.
            # One case is enough to report a missing class.
            names.append("case")
            rows = [
                (subject, case)
                for model in models
                for having in [[subject for subject in subjects if model in subject.models]]
                for i, case in enumerate(cases(model))
                for subject in (having if i else subjects)
            ]
        elif "model" in metafunc.fixturenames and not _sets_its_own_model(test):
            names.append("model")
            rows = [(subject, model) for model in models for subject in subjects]
        ids = ["-".join([row[0].name, *(getattr(x, "id", x) for x in row[1:])]) for row in rows]
        metafunc.parametrize(names, rows, ids=ids)

    def _applies(self, test: Any, subject: Subject) -> bool:
        """Leave out what would say nothing: the reference as an estimator, a second mode."""
        if subject.is_reference:
            needs = marked(test, "needs")
            claims = all(subject.has(name, MODELS[0]) for name in needs)
            return claims and not test.get_closest_marker("estimator")
        modes = [s.mode for s in self.subjects if s.module_name == subject.module_name]
        return not test.get_closest_marker("once") or subject.mode == modes[0]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if not _has_no_subject(item)]
        items.sort(key=lambda item: item.get_closest_marker("slow") is not None)
        ours = [item for item in items if item.path.is_relative_to(SUITE)]
        self.n_collected = len(ours)
        scope = {entry.id: 0 for subject in self.subjects for entry in subject.deviations}
        for item in ours:
            test = Test(item)
            in_scope = [entry.id for entry in test.deviations(test.clauses)]
            for entry in in_scope:
                scope[entry] += 1
            item.stash[RECORD] = {
                "subject": test.subject.name if test.subject else "",
                "clauses": test.clauses,
                "in_scope": in_scope,
                "excused": [],
            }
        self.results.in_scope = scope
        gc.freeze()  # or every collection would walk the tens of thousands of items

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if RECORD in item.stash and (missing := Test(item).lacks()):
            pytest.skip(missing)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        test = Test(item)
        if RECORD not in item.stash or not test.subject:
            return (yield)
        record = item.stash[RECORD]
        try:
            with test.subject.active():
                return (yield)
        except (Exception, pytest.fail.Exception) as error:
            # The matrix says which clauses failed. Another test fails all those that it names.
            precise = isinstance(error, DisagreementError)
            failed = getattr(error, "failed", [])
            groups = [(m.clause,) for m in failed] if precise else [test.clauses]
            excuses = {group: test.deviations(group) for group in set(groups)}
            record["excused"] = sorted({e.id for found in excuses.values() for e in found})
            record["at_stake"] = sorted({clause for group in groups for clause in group})
            if all(excuses.values()):
                raise pytest.xfail.Exception(", ".join(record["excused"]), pytrace=False) from None
            if precise:  # a traceback would say nothing more
                record["reproduction"] = test.reproduction(error)
                raise pytest.fail.Exception(str(error), pytrace=False) from None
            raise
        finally:
            if test.case and MEASUREMENTS in item.stash:
                measurements = item.stash[MEASUREMENTS]
                excused = bool(record["excused"]) and "reproduction" not in record
                self.results.add_measurements(record["subject"], test.case, measurements, excused)
                del item.stash[MEASUREMENTS]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        report = yield
        if RECORD in item.stash and (report.when == "call" or not report.passed):
            record = {"outcome": report.outcome, **item.stash[RECORD]}
            record.setdefault("at_stake", record["clauses"])
            if report.skipped and call.excinfo:
                record["outcome"] = "deviating" if record["excused"] else "unsupported"
                record["message"] = str(call.excinfo.value)
            elif report.failed and call.excinfo:
                test, error = Test(item), call.excinfo.value
                record.setdefault("reproduction", test.reproduction(error))
                record |= {"test": test.name, "message": describe(error)}
                report.sections.append(("Reproduce with", record["reproduction"]))
            report.conformance = record  # xdist carries it to the controller
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if record := getattr(report, "conformance", None):
            self.results.add_test(record)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if sent := getattr(node, "workeroutput", {}).get("conformance"):
            self.n_collected, self.results.in_scope, quantities, axes = sent
            self.results.quantities.absorb(quantities)
            self.results.axes.absorb(axes)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        results, options = self.results, self.config.option
        if hasattr(self.config, "workeroutput"):
            ledgers = results.quantities.to_rows(), results.axes.to_rows()
            self.config.workeroutput["conformance"] = self.n_collected, results.in_scope, *ledgers
            return
        if options.collectonly:
            return
        here, whole = self.config.invocation_params.dir, is_whole_suite(self.config)
        complete = whole and 0 < self.n_collected <= results.tests.total()
        result = results.to_json(complete, bool(session.testsfailed), knows_all_tests=whole)
        if result["failed"] and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if options.faults:
            result["faults"] = json.loads((here / options.faults).read_text(encoding="utf-8"))
        report = Report(result)
        paths: list[Path] = []
        if not options.no_report:
            stem = here / options.report_dir / "agreement"
            paths = [report.save(stem.with_suffix(kind)) for kind in (".json", ".md", ".html")]
        self.summary = [*str(report).splitlines(), *(f"Wrote {path}" for path in paths)]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.summary:
            terminalreporter.section("conformance")
            for line in self.summary:
                terminalreporter.line(line)


def _has_no_subject(item: pytest.Item) -> bool:
    """Whether pytest made this item as a placeholder for an empty list of subjects."""
    given = item.callspec.params if hasattr(item, "callspec") else {}
    return "subject" in given and not isinstance(given["subject"], Subject)


def _sets_its_own_model(test: Any) -> bool:
    return any("model" in mark.args[0] for mark in test.iter_markers("parametrize"))
