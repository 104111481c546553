"""Draft a deviations file from a result: an entry a cause, its errors capped, ready for reasons."""

import json
import re
from collections import defaultdict
from functools import cache

from conformance.judging.deviations import Deviation
from conformance.results.formats import NOT_FINITE
from conformance.results.records import Failure, Result
from conformance.specification import FULL

HEADROOM = 2  # a cap is this many times the error seen, since rounding varies between machines


def draft(result: Result, passing: set[str]) -> str:
    """The entries that are listed and still hold, then one for each cause that failed."""
    entries: list[dict[str, object]] = [
        {"clause": list(row["clauses"]), "case": list(row["cases"]), "kind": list(row["kinds"])}
        | {key: row[key] for key in ("max_error", "profile", "quick", "versions", "reason")}
        for row in result["deviations"]
        if not row["stale"]
    ]
    by_cause: dict[int, list[Failure]] = defaultdict(list)
    for row in result["failures"]:
        by_cause[row["cause"]].append(row)
    for cause in result["causes"]:
        if rows := by_cause[cause["number"]]:
            seen = ", ".join([cause["example"]["message"], *cause["conditions"]])
            entries.append(
                {
                    "clause": cause["at_stake"],
                    "case": _patterns({row["test"] for row in rows}, passing),
                    "kind": cause["kinds"],
                }
                | {"max_error": _caps(cause["errors"])}
                | {"profile": result["profile"], "quick": result["quick"]}
                | {"reason": f"TODO: say why. Seen: {seen}"}
            )
    tables = [
        "[[deviation]]\n"
        + "".join(f"{k} = {_toml(v)}\n" for k, v in entry.items() if _is_said(k, v))
        for entry in entries
    ]
    return "\n".join(tables)


def _is_said(key: str, value: object) -> bool:
    """Whether it differs from what leaving the key out would mean."""
    return bool(value or value == 0) and (key, value) not in [("profile", FULL), ("quick", False)]


def _caps(errors: dict[str, float]) -> dict[str, float]:
    """A NaN or an infinity has no size, so its clause gets no cap."""
    return {c: float(f"{HEADROOM * e:.2g}") for c, e in errors.items() if e < NOT_FINITE / 4}


def _patterns(failing: set[str], passing: set[str]) -> list[str]:
    """Names are merged into the parts that they share, as long as that matches no test that passed.

    The first part, a test's function and its model, always stays.
    """
    passing = passing - failing  # in another numeric mode

    def pattern(parts: tuple[str, ...]) -> str:
        return f"{parts[0]}*" + "".join(f"{part}*" for part in parts[1:])

    @cache
    def is_narrow(parts: tuple[str, ...]) -> bool:
        entry = Deviation("", (), (pattern(parts),), "", "")
        return not any(entry.covers(test, ()) for test in passing if test.startswith(parts[0]))

    merged: dict[tuple[str, ...], str] = {}  # parts -> a lone test's name, or their pattern
    for test in sorted(failing):
        parts = tuple(re.split("-(?=.)", test.removesuffix("]")))
        for known in merged:
            shared = tuple(part for part in known if part in parts)
            if known[0] == parts[0] and is_narrow(shared) and _in_order(shared, parts):
                del merged[known]
                merged[shared] = pattern(shared)
                break
        else:
            merged[parts] = test
    return sorted(set(merged.values()))


def _in_order(some: tuple[str, ...], among: tuple[str, ...]) -> bool:
    rest = iter(among)
    return all(part in rest for part in some)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list):
        items = [_toml(each) for each in value]
        if len(", ".join(items)) > 90:
            return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
        return items[0] if len(items) == 1 else f"[{', '.join(items)}]"
    # JSON's strings, numbers and bools are TOML's, but for the delete character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "")
