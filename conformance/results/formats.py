"""The JSON result's frame, and how a result of an earlier format is read."""

import json
import platform
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, cast

from conformance.results.causes import group
from conformance.results.records import Failure, Result
from conformance.specification import FULL

FORMAT = 2
EDITION = 2  # of the case matrix, and of the rules by which it credits clauses
NOT_FINITE = 1e308  # JSON has no infinity
ORDINARY = "predict_proba, on ordinary data"  # one more quantity: that of the maths profile

Json = dict[str, Any]  # of format 1, whose keys have no types


def finite(value: float) -> float:
    return value if value < NOT_FINITE else NOT_FINITE


def new_result(title: str) -> Result:
    return {
        "format": FORMAT,
        "edition": EDITION,
        "title": title,
        "created": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "failed": False,
        "complete": True,
        "profile": FULL,
        "quick": False,
        "notes": [],
        "environment": environment(),
        "subjects": [],
        "causes": [],
        "quantities": [],
        "axes": [],
        "worst": [],
        "clauses": [],
        "deviations": [],
        "failures": [],
        "faults": None,
        "mutants": None,
        "baseline": None,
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


def new_failure(subject: str, test: str) -> Failure:
    """A failure with every key, so that no reader need ask which it has."""
    return Failure(
        subject=subject, test=test, outcome="failed", kind="wrong",
        model="", case="", stage="", quantity="", clause="", quantity_clause="", layout="",
        message="", deviation="", output="", reproduction="",
        at_stake=[], kinds=[], errors={}, profiles=[FULL], entry=None, cause=0,
    )  # fmt: skip


def read_result(path: Path) -> Result:
    try:
        return current(json.loads(path.read_text(encoding="utf-8-sig")))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not the JSON result of a run: {error}") from error


def current(result: Any) -> Result:
    """The result in today's format."""
    if result.get("format") not in (1, FORMAT):
        raise ValueError(f"The result has format {result.get('format')}, not 1 or {FORMAT}.")
    result = {"edition": 1, "mutants": None} | result
    return cast(Result, _from_format_1(result) if result["format"] == 1 else result)


def _from_format_1(old: Json) -> Json:
    """It knew one profile, kept 40 failures, and gave the bound and case of the worst ratio."""

    def measured(row: Json) -> Json:
        is_same_entry = row["error"] == row["largest_error"]
        located = {} if is_same_entry else {"bound": None, "case": ""}
        return row | {"inconclusive": 0, "excused_error": None, "ulps": None} | located

    def subject(row: Json) -> Json:
        implementation, _, mode = row["name"].partition(":")
        counts = row | {"inconclusive": 0}
        return counts | {
            "implementation": implementation,
            "mode": mode or None,
            "path": None,
            "conventions": {},
            "profiles": {FULL: counts},
            "models": {},
        }

    subjects = [subject(row) for row in old["subjects"]]
    failures = [
        new_failure("", "") | {"clause": next(iter(row["at_stake"]), "")} | row
        for row in old["failures"]
    ]
    is_cut = sum(row["failed"] for row in subjects) > len(failures)
    return (
        new_result(old["title"])
        | old
        | {
            "format": FORMAT,
            "notes": ["This result lists only its first failures."] * is_cut,
            "subjects": subjects,
            "causes": group(failures, {}),
            "failures": failures,
            "quantities": [measured(row) for row in old["quantities"]],
            "axes": [measured(row) for row in old["axes"]],
            "worst": [row | {"largest_error": row["error"]} for row in old["worst"]],
            "clauses": [row | {"profiles": {FULL: row["tests"]}} for row in old["clauses"]],
            "deviations": [
                {"kinds": [], "max_error": None, "profile": FULL, "errors": {}} | row
                for row in old["deviations"]
            ],
        }
    )
