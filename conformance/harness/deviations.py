"""An implementer's list of known departures from the specification."""

import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet

from conformance.harness.spec import CLAUSES

KEYS = ("clause", "case", "reason", "versions")


@dataclass(frozen=True)
class Deviation:
    id: str  # the file's name and the entry's number
    clauses: tuple[str, ...]
    cases: tuple[str, ...]
    reason: str
    versions: str

    def covers(self, test: str, clauses: tuple[str, ...]) -> bool:
        """Whether it applies to `test_name[case]`, where one of these clauses is at stake."""
        if self.clauses and not any(clause in self.clauses for clause in clauses):
            return False
        function, _, case = test.removesuffix("]").partition("[")
        patterns = (pattern.replace("[", "[[]") for pattern in self.cases)
        return not self.cases or any(
            fnmatchcase(name, pattern) for pattern in patterns for name in (test, function, case)
        )


def read_deviations(path: Path, version: str | None) -> tuple[Deviation, ...]:
    """The entries that apply to this version of the implementation."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not TOML in UTF-8: {error}") from error
    entries = content.pop("deviation", [])
    if content or not isinstance(entries, list):
        raise ValueError(f"{path} may hold only [[deviation]] tables.")
    applicable = []
    for number, entry in enumerate(entries, 1):
        try:
            deviation = _checked(f"{path.name} #{number}", entry)
            if deviation.versions and version is None:
                raise ValueError("it has versions, but the implementation has no __version__")
            wanted = SpecifierSet(deviation.versions, prereleases=True)
            if not wanted or str(version) in wanted:
                applicable.append(deviation)
        except ValueError as error:
            raise ValueError(f"{path}, deviation {number}: {error}.") from error
    return tuple(applicable)


def _checked(name: str, entry: Any) -> Deviation:
    if not isinstance(entry, dict):
        raise ValueError("it must be a table")
    if unknown := sorted(set(entry) - set(KEYS)):
        raise ValueError(f"unknown key {unknown[0]!r}; the keys are {', '.join(KEYS)}")
    clauses, cases, reason, versions = (_strings(entry, key) for key in KEYS)
    if not clauses and not cases:
        raise ValueError("it needs a clause or a case")
    if not reason:
        raise ValueError("it needs a reason")
    if unknown := [clause for clause in clauses if clause not in CLAUSES]:
        raise ValueError(f"{unknown[0]!r} is not a clause of the specification")
    return Deviation(name, clauses, cases, " ".join(" ".join(reason).split()), ",".join(versions))


def _strings(entry: dict[str, Any], key: str) -> tuple[str, ...]:
    value = entry.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and text.strip() for text in values):
        raise ValueError(f"{key} must be a quoted, non-empty string, or a list of them")
    return tuple(text.strip() for text in values)
