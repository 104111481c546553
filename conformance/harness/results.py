"""Everything that one process has learned in a run, and the JSON result that it becomes."""

import platform
from collections import Counter
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from conformance.harness.cases import Case, find_case
from conformance.harness.comparison import Measurement
from conformance.harness.judging import reproduction
from conformance.harness.ledger import Ledger, Row, by_quantity
from conformance.harness.spec import CLAUSES
from conformance.harness.subjects import MODES, Subject, version_of

FORMAT = 1
OUTCOMES = ("passed", "failed", "deviating", "unsupported")
MOST_FAILURES = 40


class Results:
    def __init__(self, subjects: list[Subject]) -> None:
        self.subjects = subjects
        self.quantities = Ledger("subject", "against", "model", "quantity")
        self.axes = Ledger("subject", "axis", "value")
        self.tests: Counter[tuple[str, str]] = Counter()  # (subject, outcome)
        self.clauses: Counter[tuple[str, str, str]] = Counter()  # (clause, subject, outcome)
        self.unsupported: dict[str, set[str]] = {subject.name: set() for subject in subjects}
        self.failures: list[Row] = []
        self.in_scope: dict[str, int] = {}  # deviation -> the tests that it could excuse
        self.tried: Counter[str] = Counter()  # ... those of them that ran
        self.excused: Counter[str] = Counter()  # ... and those that it did excuse

    def add_measurements(
        self, subject: str, case: Case, measurements: list[Measurement], excused: bool
    ) -> None:
        for (against, quantity), found in by_quantity(measurements).items():
            key = subject, against, case.model, quantity
            if excused and not all(measurement.passed for measurement in found):
                self.quantities.add_deviation(key)
                continue
            self.quantities.add(key, case.id, found)
            if (against, quantity) == ("reference", "predict_proba"):
                for axis, value in case.choices:
                    self.axes.add((subject, axis, value), case.id, found)

    def add_test(self, record: Row) -> None:
        subject, outcome = record["subject"], record["outcome"]
        self.tests[subject, outcome] += 1
        for clause in record["clauses"]:
            held = outcome in ("failed", "deviating") and clause not in record["at_stake"]
            self.clauses[clause, subject, "passed" if held else outcome] += 1
        self.tried.update(record["in_scope"])
        self.excused.update(record["excused"])
        if outcome == "unsupported" and subject in self.unsupported:
            self.unsupported[subject].add(record["message"])
        if outcome == "failed" and len(self.failures) < MOST_FAILURES:
            keys = "subject", "test", "at_stake", "message", "reproduction"
            self.failures.append({key: record[key] for key in keys})

    def to_json(self, complete: bool, failed: bool, knows_all_tests: bool) -> Row:
        deviations = self._deviations(knows_all_tests)
        stale = {row["implementation"] for row in deviations if row["stale"]}
        return new_result("Conformance report", failed or bool(stale), complete) | {
            "subjects": [self._verdict(s, complete, s.module_name in stale) for s in self.subjects],
            "quantities": self.quantities.to_rows(),
            "axes": self.axes.to_rows(),
            "worst": self._worst_cases(),
            "failures": self.failures,
            "clauses": [self._coverage(clause) for clause in CLAUSES],
            "deviations": deviations,
        }

    def _verdict(self, subject: Subject, complete: bool, stale: bool) -> Row:
        counts = {outcome: self.tests[subject.name, outcome] for outcome in OUTCOMES}
        if counts["failed"] or stale:
            verdict = "fails"
        elif not complete:
            verdict = "incomplete"
        else:
            verdict = "conforms, with listed deviations" if counts["deviating"] else "conforms"
        modes = {s.mode for s in self.subjects if s.module_name == subject.module_name}
        missing = [] if subject.is_reference else [f"{m} mode" for m in MODES if m not in modes]
        return counts | {
            "name": subject.name,
            "version": version_of(subject.module_name),
            "precision": subject.precision,
            "verdict": verdict,
            "lacks": sorted({*self.unsupported[subject.name], *missing}),
        }

    def _coverage(self, clause: str) -> Row:
        counts = {
            name: {o: n for o in OUTCOMES if (n := self.clauses[clause, name, o])}
            for name in [*(subject.name for subject in self.subjects), ""]  # "" is the suite itself
        }
        return CLAUSES[clause]._asdict() | {"tests": {k: v for k, v in counts.items() if v}}

    def _deviations(self, knows_all_tests: bool) -> list[Row]:
        """An entry is stale once every test that it could excuse has run without needing it."""
        rows = {}
        for subject in self.subjects:
            for entry in subject.deviations:
                all_ran = knows_all_tests and self.tried[entry.id] == self.in_scope.get(entry.id)
                rows[entry.id] = vars(entry) | {
                    "implementation": subject.module_name,
                    "tests": self.excused[entry.id],
                    "stale": all_ran and not self.excused[entry.id],
                }
        return list(rows.values())

    def _worst_cases(self) -> list[Row]:
        """For each subject, the probability with the largest ratio of error to bound."""
        worst = []
        for subject in self.subjects:
            rows = [
                row
                for row in self.quantities.to_rows()
                if (row["subject"], row["quantity"]) == (subject.name, "predict_proba")
                and row["case"]
                and row["against"] == ("scikit-learn" if subject.is_reference else "reference")
            ]
            if rows:
                row = max(rows, key=lambda row: row["ratio"])
                code = reproduction(subject, find_case(row["case"]), row["quantity"])
                worst.append(row | {"reproduction": code})
        return worst


def new_result(title: str, failed: bool, complete: bool = True) -> dict[str, Any]:
    sections = "subjects", "quantities", "axes", "worst", "failures", "clauses", "deviations"
    return {
        "format": FORMAT,
        "title": title,
        "created": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "failed": failed,
        "complete": complete,
        "environment": environment(),
        **{section: [] for section in sections},
        "faults": None,
    }


def environment() -> dict[str, str]:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "CPU": names[0] if names else platform.processor(),
        "Platform": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        **{name: metadata.version(name) for name in ("numpy", "scipy", "numba", "scikit-learn")},
    }
