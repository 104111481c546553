"""An implementer's list of known departures from the specification."""

import fnmatch
import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet

from conformance.judging.checks import Check
from conformance.judging.comparison import KINDS
from conformance.specification import CLAUSES, FULL, PROFILES

KEYS = ("clause", "case", "kind", "max_error", "profile", "quick", "versions", "reason")
USUAL_KINDS = ("wrong", "error")  # a crash or a hang must be named to be excused


@dataclass(frozen=True)
class Deviation:
    id: str  # the file's name and the entry's number
    clauses: tuple[str, ...]
    cases: tuple[str, ...]
    reason: str
    versions: str
    kinds: tuple[str, ...] = ()
    max_error: float | Mapping[str, float] | None = None  # for all its clauses, or by clause
    profile: str = FULL  # the run that tells whether it is still needed
    quick: bool = False  # ... even if it is a quick one

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        globs = [case.replace("[", "[[]") for case in self.cases or ["*"]]
        return re.compile("|".join(map(fnmatch.translate, globs)))

    def to_row(self) -> dict[str, Any]:
        lists = {key: list(getattr(self, key)) for key in ("clauses", "cases", "kinds")}
        texts = {
            key: getattr(self, key)
            for key in ("id", "profile", "quick", "versions", "reason", "max_error")
        }
        return texts | lists

    def covers(self, test: str, clauses: Iterable[str]) -> bool:
        """Whether it applies to `test_name[case]`, where one of these clauses is at stake."""
        if self.clauses and set(self.clauses).isdisjoint(clauses):
            return False
        function, _, case = test.removesuffix("]").partition("[")
        return any(map(self._pattern.match, (case, function, test)))

    def excuses(self, test: str, check: Check, expects_a_crash: bool = False) -> bool:
        clauses, found = (*check.clauses, check.quantity_clause), check.found
        kinds = self.kinds or (*USUAL_KINDS, *["crash"] * expects_a_crash)
        if found.outcome not in kinds or not self.covers(test, clauses):
            return False
        cap = self.max_error
        if isinstance(cap, Mapping):
            cap = cap.get(check.quantity_clause or check.clauses[0])
        return cap is None or found.outcome != "wrong" or found.largest_error <= cap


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
    clauses, cases, kinds, versions, reason = (
        _strings(entry, k) for k in KEYS if k not in ("max_error", "profile", "quick")
    )
    if (profile := entry.get("profile", FULL)) not in PROFILES:
        raise ValueError(f"profile must be one of {', '.join(PROFILES)}")
    if not isinstance(quick := entry.get("quick", False), bool):
        raise ValueError("quick must be true or false")
    if not clauses and not cases:
        raise ValueError("it needs a clause or a case")
    if not reason:
        raise ValueError("it needs a reason")
    cap = entry.get("max_error")
    caps = cap if isinstance(cap, dict) else {}
    if unknown := [clause for clause in (*clauses, *caps) if clause not in CLAUSES]:
        raise ValueError(f"{unknown[0]!r} is not a clause of the specification")
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise ValueError(f"{unknown[0]!r} is not a kind of failure; they are {', '.join(KINDS)}")
    if cap is not None and not all(map(_is_cap, caps.values() or [cap])):
        raise ValueError("max_error must be a number from 0, or a table of such numbers by clause")
    text = " ".join(" ".join(reason).split())
    return Deviation(name, clauses, cases, text, ",".join(versions), kinds, cap, profile, quick)


def _is_cap(value: object) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf  # type: ignore[operator]


def _strings(entry: dict[str, Any], key: str) -> tuple[str, ...]:
    value = entry.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and text.strip() for text in values):
        raise ValueError(f"{key} must be a quoted, non-empty string, or a list of them")
    return tuple(text.strip() for text in values)
