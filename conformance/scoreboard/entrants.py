"""An entrant is one subject of one result, reduced to what the scoreboard shows of it.

Nothing that can name a path is kept: a result's paths, commands and tracebacks stay behind.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from conformance.results.formats import read_result
from conformance.results.lacks import by_model, without_reason
from conformance.results.records import Result, Subject
from conformance.scoreboard.findings import WRONG, Effect, Finding, findings_of
from conformance.specification import FULL, MATHS, Clause


class Tests(NamedTuple):
    """How many ended each way. A listed deviation has departed like any other failure."""

    passed: int = 0
    departed: int = 0
    inconclusive: int = 0
    unsupported: int = 0

    @classmethod
    def of(cls, counts: Mapping[str, Any]) -> Tests:
        n = defaultdict(int, counts)
        departed = int(n["failed"]) + int(n["deviating"])
        return cls(int(n["passed"]), departed, int(n["inconclusive"]), int(n["unsupported"]))

    @property
    def measured(self) -> int:
        return self.passed + self.departed + self.inconclusive


@dataclass
class Entrant:
    name: str
    version: str
    precision: str
    run: str  # "quick maths run", "partial run" and the like; empty for a whole one
    created: str
    notes: list[str]
    is_complete: bool
    models: dict[str, Tests]  # in the maths profile
    clauses: dict[str, dict[Clause, Tests]]  # by profile, for those that ran
    findings: list[Finding]
    lacks: list[str]
    coverage: dict[str, tuple[int, int]]  # by model: the settings measured, and all that there are
    anchor: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()

    def wrong(self, model: str) -> list[tuple[Effect, Finding]]:
        """What is wrong in this model's maths, the worst first."""
        found = [
            (f.effects[model], f) for f in self.findings if f.kind == WRONG and model in f.effects
        ]
        return sorted(found, key=lambda each: each[0], reverse=True)

    @property
    def n_settings(self) -> int:
        return sum(measured for measured, _ in self.coverage.values())

    @property
    def n_right(self) -> int:
        """The number of models in which everything that was measured is right."""
        return sum(bool(tests.passed and not tests.departed) for tests in self.models.values())

    @property
    def n_wrong(self) -> int:
        return sum(bool(tests.departed) for tests in self.models.values())

    @property
    def is_right(self) -> bool:
        return self.is_complete and self.n_right > 0 == self.n_wrong


def read_entrants(paths: Iterable[Path]) -> list[Entrant]:
    """In the page's order: right in every model first, then by how much was measured."""
    entrants = [entrant for path in paths for entrant in _read(path)]
    entrants.sort(key=lambda e: (not e.is_right, -e.n_settings, -e.n_right, e.name.lower()))
    numbers, seen = count(1), Counter[str]()
    for place, entrant in enumerate(entrants, 1):
        entrant.anchor = f"implementation-{place}"
        seen[entrant.title] += 1
        if seen[entrant.title] > 1:
            entrant.name += f" ({seen[entrant.title]})"
        for finding in entrant.findings:
            finding.number = next(numbers)
    return entrants


def _read(path: Path) -> list[Entrant]:
    result = read_result(path)
    try:
        entrants = [_entrant(subject, result) for subject in result["subjects"]]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not the JSON result of a run: {cause}") from error
    if not entrants or not result["clauses"]:
        raise ValueError(f"{path} judges no clause. Give the result of `python -m conformance`.")
    return entrants


def _entrant(subject: Subject, result: Result) -> Entrant:
    name, mode = str(subject["implementation"]), subject["mode"]
    clauses: dict[str, dict[Clause, Tests]] = {profile: {} for profile in subject["profiles"]}
    for row in result["clauses"]:
        clause = Clause(str(row["id"]), str(row["origin"]), str(row["text"]))
        for profile, by_subject in row["profiles"].items():
            if subject["name"] in by_subject:
                clauses[profile][clause] = Tests.of(by_subject[subject["name"]])
    run = ["partial"] * (not result["complete"]) + ["quick"] * bool(result["quick"])
    run += [str(result["profile"])] * (result["profile"] != FULL)
    return Entrant(
        f"{name}, {mode} mode" if mode else name,
        str(subject["version"] or ""),
        str(subject["precision"]),
        " ".join([*run, "run"]) if run else "",
        str(result["created"]),
        [str(note) for note in result["notes"]],
        bool(result["complete"]),
        {
            str(m): Tests.of(own[MATHS])
            for m, own in sorted(subject["models"].items())
            if MATHS in own
        },
        clauses,
        findings_of(subject, result),
        _lacks(subject["lacks"]),
        {str(m): (int(n), int(of)) for m, (n, of) in subject.get("coverage", {}).items()},
    )


def _lacks(lacks: list[str]) -> list[str]:
    """One line for each model. The reasons may hold paths."""
    found = by_model(map(without_reason, lacks))
    return found.pop("", []) + [f"in {model}, {', '.join(each)}" for model, each in found.items()]
