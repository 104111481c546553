"""One run from start to end: load the candidates, gather the tallies, write what was asked for."""

import json
import pickle
from dataclasses import replace
from typing import Any, cast

import pytest

from conformance.adapters.subjects import MODES
from conformance.judging.candidates import Candidate
from conformance.judging.deviations import Deviation, read_deviations
from conformance.matrix.cases import find_case
from conformance.plugin import options
from conformance.plugin.running import Runner
from conformance.plugin.selection import Selection
from conformance.report import Report
from conformance.report.formatting import write
from conformance.results import baseline, reproduction
from conformance.results.drafting import draft
from conformance.results.formats import read_result
from conformance.results.records import Described, Listed, Result, WorstCase
from conformance.results.verdicts import Run, to_result
from conformance.specification import FULL


class Session:
    def __init__(self, config: pytest.Config) -> None:
        self.config, chosen = config, config.option
        self.here = config.invocation_params.dir
        self.known: dict[Candidate, tuple[Deviation, ...]] = {}
        self.summary: list[str] = []
        try:
            self.earlier = chosen.baseline and read_result(self.here / chosen.baseline)
            self.faults, self.mutants = (
                json.loads((self.here / path).read_bytes()) if path else None
                for path in (chosen.faults, chosen.mutants)
            )
            if not (chosen.no_report or chosen.collectonly):  # fail now, and not at the end
                (self.here / chosen.report_dir).mkdir(parents=True, exist_ok=True)
            candidates = options.candidates(config)
            for candidate in candidates:
                config.add_cleanup(candidate.adapter.close)
            self.known = {candidate: _listed(candidate) for candidate in candidates}
            if self.earlier:
                baseline.require_comparable(self.earlier, [each.name for each in candidates])
        except (ImportError, OSError, ValueError) as error:
            raise pytest.UsageError(str(error)) from error
        self.selection, self.runner = Selection(config, self.known), Runner(config, self.known)
        config.pluginmanager.register(self.selection)
        config.pluginmanager.register(self.runner)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        """Each worker starts its own children."""
        for candidate in self.known:
            candidate.adapter.close()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if sent := getattr(node, "workeroutput", {}).pop("conformance", None):
            tally, *counts = pickle.loads(sent)
            self.selection.in_scope, self.selection.n_asked, self.selection.n_selected = counts
            self.runner.tally.absorb(tally)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """A file whose tests were never seen must not leave a verdict of "passed"."""
        if report.failed:
            self.runner.tally.notes.add("A test file could not be collected: see pytest's errors.")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        tally, selection, chosen = self.runner.tally, self.selection, self.config.option
        if hasattr(self.config, "workeroutput"):
            counts = selection.in_scope, selection.n_asked, selection.n_selected
            self.config.workeroutput["conformance"] = pickle.dumps((tally, *counts))
            return
        if chosen.collectonly:
            return
        result = self.result = self._result()
        failed = result["failed"]
        if self.earlier:
            changes = result["baseline"] = baseline.compare(result, self.earlier, tally.passing)
            is_stale = any(entry["stale"] for entry in result["deviations"])
            failed = changes["regressed"] or is_stale or bool(result["notes"])
        # With several workers, pytest calls a run that -x has stopped "interrupted".
        was_stopped = session.exitstatus == pytest.ExitCode.INTERRUPTED and chosen.maxfail
        if session.exitstatus <= pytest.ExitCode.TESTS_FAILED or (was_stopped and tally.failures):
            is_foreign = session.testsfailed > len(result["failures"])
            session.exitstatus = pytest.ExitCode(int(failed or is_foreign))
        self._write(Report(result))

    def _result(self) -> Result:
        tally, selection, chosen = self.runner.tally, self.selection, self.config.option
        is_whole, n_run = options.is_whole_suite(self.config), tally.endings.total()
        was_stopped = chosen.maxfail and any(row["outcome"] == "failed" for row in tally.failures)
        if (
            n_run < selection.n_selected
            and not tally.notes
            and not (was_stopped and not self.earlier)
        ):
            tally.notes.add(f"{selection.n_selected - n_run:,} of the chosen tests did not run.")
        complete = is_whole and not chosen.clause and 0 < selection.n_asked <= n_run
        run = Run(profile=chosen.profile, quick=chosen.quick, complete=complete)
        subjects = [_described(candidate) for candidate in self.known]
        result = to_result(tally, run, subjects, self._deviations(run, is_whole and n_run > 0))
        result["worst"] = self._worst_cases(result)
        result["faults"], result["mutants"] = self.faults, self.mutants
        return result

    def _deviations(self, run: Run, knows_all_tests: bool) -> list[Listed]:
        """An entry is stale once every test that it could excuse has run without needing it."""
        tally, rows = self.runner.tally, {}
        for candidate, listed in self.known.items():
            for entry in listed:
                # The checks that it is for may belong to another profile, or to another clause.
                sees_it = run.profile in (FULL, entry.profile) and not self.config.option.clause
                all_ran = sees_it and tally.tried[entry.id] == self.selection.in_scope[entry.id]
                if run.complete and run.profile == entry.profile:
                    all_ran |= entry.quick if run.quick else run.profile != FULL
                rows[entry.id] = cast(Listed, entry.to_row()) | {
                    "implementation": candidate.implementation,
                    "tests": tally.excused[entry.id],
                    "stale": knows_all_tests and all_ran and not tally.excused[entry.id],
                }
        return list(rows.values())

    def _worst_cases(self, result: Result) -> list[WorstCase]:
        """For each candidate, the largest error in a probability that no deviation excuses."""
        worst, kept = list[WorstCase](), self.runner.tally.quantities.rows
        for candidate in self.known:
            wanted = candidate.name, "reference", "predict_proba"
            rows = [
                row
                for row in result["quantities"]
                if (row["subject"], row["against"], row["quantity"]) == wanted and row["case"]
            ]
            if rows:
                row = max(rows, key=lambda row: row["largest_error"])
                entry = kept[candidate.name, "reference", row["model"], "predict_proba"].entry
                details = (
                    find_case(row["case"]),
                    "",
                    "predict_proba",
                    entry.position if entry else (),
                )
                worst.append({**row, "reproduction": reproduction.snippet(candidate, *details)})
        return worst

    def _write(self, report: Report) -> None:
        chosen, written = self.config.option, []
        if not chosen.no_report:
            folder = self.here / chosen.report_dir
            written = [report.save(folder / f"agreement.{kind}") for kind in ("json", "md", "html")]
            written.append(write(folder / "summary.md", report.summary()))
        if chosen.write_deviations:
            written.append(self.here / chosen.write_deviations)
            written[-1].parent.mkdir(parents=True, exist_ok=True)
            listed = draft(report.result, {test for _, test in self.runner.tally.passing})
            written[-1].write_text(listed, encoding="utf-8", errors="replace")
        self.summary = str(report).splitlines()
        self.summary += [f"Wrote {', '.join(map(reproduction.shown, written))}"] * bool(written)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in self.summary:
            terminalreporter.line(line)


def _listed(candidate: Candidate) -> tuple[Deviation, ...]:
    """Its deviations, in which a test's name may be pasted as pytest prints it."""
    if not (path := candidate.source.deviations):
        return ()
    listed = read_deviations(path, candidate.adapter.greeting.get("version"))
    return tuple(replace(e, cases=tuple(map(candidate.left_out_of, e.cases))) for e in listed)


def _described(candidate: Candidate) -> Described:
    subject, greeting, absent = (
        candidate.subject,
        candidate.adapter.greeting,
        candidate.absent_modes,
    )
    modes = [f"{mode} mode ({absent[mode][:80]})" for mode in MODES if mode in absent]
    return {
        "name": candidate.name,
        "implementation": candidate.implementation,
        "mode": subject.mode,
        "version": str(greeting["version"]) if greeting.get("version") else None,
        "path": reproduction.shown(greeting["path"]) if greeting.get("path") else None,
        "precision": subject.precision,
        "conventions": dict(subject.conventions),
        "models": list(subject.models),
        "lacks": modes,
    }
