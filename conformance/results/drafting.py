"""Draft a deviations file from a result: an entry a cause, its errors capped, ready for reasons."""

import json
import math
from collections import defaultdict
from fnmatch import fnmatchcase
from itertools import product

from conformance.matrix.cases import axes
from conformance.results.formats import NOT_FINITE, Result, Row
from conformance.specification import FULL

HEADROOM = 2  # a cap is this many times the error seen, since rounding varies between machines
MOST_PATTERNS = 8


def draft(result: Result) -> str:
    """The entries that are listed and still hold, then one for each cause that failed."""
    entries = [
        {"clause": list(row["clauses"]), "case": list(row["cases"]), "kind": list(row["kinds"])}
        | {key: row[key] for key in ("max_error", "profile", "versions", "reason")}
        for row in result["deviations"]
        if not row["stale"]
    ]
    by_cause: dict[int, list[Row]] = defaultdict(list)
    for row in result["failures"]:
        by_cause[row["cause"]].append(row)
    for cause in result["causes"]:
        if rows := by_cause[cause["number"]]:
            seen = ", ".join([cause["example"]["message"], *cause["conditions"]])
            entries.append(
                {
                    "clause": cause["at_stake"],
                    "case": _patterns(cause, rows),
                    "kind": cause["kinds"],
                }
                | {"max_error": _caps(cause["errors"])}
                | {"profile": result["profile"], "reason": f"TODO: say why. Seen: {seen}"}
            )
    tables = [
        "[[deviation]]\n"
        + "".join(f"{k} = {_toml(v)}\n" for k, v in entry.items() if _is_said(k, v))
        for entry in entries
    ]
    return "\n".join(tables)


def _is_said(key: str, value: object) -> bool:
    """Whether it differs from what leaving the key out would mean."""
    return bool(value or value == 0) and (key, value) != ("profile", FULL)


def _caps(errors: dict[str, float]) -> dict[str, float]:
    """A NaN or an infinity has no size, so its clause gets no cap."""
    return {c: float(f"{HEADROOM * e:.2g}") for c, e in errors.items() if e < NOT_FINITE / 4}


def _patterns(cause: Row, rows: list[Row]) -> list[str]:
    """As narrow as the cause's conditions, with a name for each test that they leave out."""
    patterns = _by_conditions(cause) if cause["cases"] > MOST_PATTERNS else []
    left: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        function, _, case = row["test"].removesuffix("]").partition("[")
        if not any(fnmatchcase(case, pattern) for pattern in patterns):
            left[function].add(row["case"] or row["test"])
    for function, names in sorted(left.items()):
        models = sorted({row["model"] for row in rows if row["test"].startswith(f"{function}[")})
        if len(names) <= (MOST_PATTERNS if cause["cases"] else 3):
            patterns += sorted(names)
        elif function == cause["example"]["test"].partition("[")[0] and cause["cases"]:
            patterns.append(
                f"{models[0]}-*x*x*"
                if all(n.split("-")[1][0].isdigit() for n in names)
                else f"{models[0]}-*"
            )
        elif len(models) == 1 and all(name.startswith(f"{function}[{models[0]}") for name in names):
            patterns.append(f"{function}[{models[0]}*")
        else:
            patterns.append(function)
    return patterns


def _by_conditions(cause: Row) -> list[str]:
    model, shared = cause["example"]["model"], dict(cause["axes"])
    while math.prod(map(len, shared.values())) > MOST_PATTERNS:
        shared.popitem()
    in_id = [axis for axis in axes(model) if axis in shared]
    if not in_id and "data" not in shared:
        return [f"{model}*"]
    return [
        f"{model}-{data}*" + "".join(f"{axis}:{v}*" for axis, v in zip(in_id, values, strict=True))
        for data, *values in product(shared.get("data", [""]), *(shared[axis] for axis in in_id))
    ]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list):
        items = [_toml(each) for each in value]
        if len(", ".join(items)) > 90:
            return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
        return items[0] if len(items) == 1 else f"[{', '.join(items)}]"
    # A JSON string is a TOML one, but for the delete character.
    is_text = isinstance(value, str)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "") if is_text else repr(value)
