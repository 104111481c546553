"""Group failures by cause: the earliest stage that departs, and what the failing cases share."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from conformance.judging.checks import OUTCOMES
from conformance.matrix.cases import find_case
from conformance.models.descriptor import STAGES
from conformance.results.conditions import conditions, facts, size
from conformance.results.records import Cause, Failure, Totals
from conformance.specification import CLAUSES, PROFILES

Ran = Mapping[tuple[str, str], list[str]]  # (subject, model) -> the ids of the cases that it ran


def split_name(subject: str) -> tuple[str, str]:
    """The implementation and the mode."""
    implementation, _, mode = subject.rpartition(":")
    return (implementation, mode) if mode in ("identical", "fast") else (subject, "")


def _key(row: Failure) -> tuple[Any, ...]:
    """Modes share a group. Outside the matrix, so do all models and tests of one clause."""
    shared = split_name(row["subject"])[0], row["outcome"], row["deviation"], row["kind"]
    if not row["case"]:
        return *shared, row["clause"] or row["test"]
    # Exceptions part by their type, and what was not measured by its whole message.
    what = row["message"].split(":")[:2] if row["kind"] == "error" else ""
    what = what if row["stage"] else row["message"]
    return *shared, row["model"], row["stage"], row["clause"], row["layout"], str(what)


def group(failures: list[Failure], ran: Ran) -> list[Cause]:
    """The causes, likeliest root first. Each failure gets the number of its own, as "cause"."""
    groups: dict[tuple[Any, ...], list[Failure]] = defaultdict(list)
    for row in sorted(failures, key=lambda row: (row["subject"], row["test"])):
        groups[_key(row)].append(row)
    taken = {(row["subject"], row["case"]) for row in failures if row["stage"]}
    found = [(_cause(rows, ran, taken), rows) for rows in groups.values() if rows[0]["case"]]
    found.sort(key=lambda each: _precedence(each[0]))

    # A formula that is wrong in most cases fails every other test that measures it.
    sweeping = [(cause, rows) for cause, rows in found if 2 * cause["cases"] > cause["of"] > 0]
    for rows in (rows for rows in groups.values() if not rows[0]["case"]):
        left: list[Failure] = []
        for row in rows:
            next((own for cause, own in sweeping if _follows(row, cause)), left).append(row)
        if left:
            found.append((_cause(left, ran, taken), left))

    found = [({**cause, **_totals(rows)}, rows) for cause, rows in found]
    found.sort(key=lambda each: _precedence(each[0]))
    for number, (cause, rows) in enumerate(found, 1):
        cause["number"] = number
        for row in rows:
            row["cause"] = number
    return [cause for cause, _ in found]


def _follows(row: Failure, cause: Cause) -> bool:
    example = cause["example"]
    if not (row["stage"] and example["stage"]) or cause["conditions"]:
        return False
    is_alike = all(row[key] == example[key] for key in ("model", "outcome", "deviation", "kind"))
    is_later = STAGES.index(row["stage"]) >= STAGES.index(example["stage"])
    return is_alike and is_later and split_name(row["subject"])[0] == cause["implementation"]


def _precedence(cause: Cause) -> tuple[Any, ...]:
    return (
        OUTCOMES.index(cause["outcome"]),
        cause["kind"] not in ("crash", "timeout"),
        not cause["stage"] or not cause["cases"],
        PROFILES.index(cause["profiles"][0]),
        -cause["cases"],
        STAGES.index(cause["stage"]) if cause["stage"] else len(STAGES),
        cause["kind"] != "wrong",  # an exception is more often a side effect
        -cause["tests"],
    )


def _smallness(row: Failure) -> tuple[Any, ...]:
    """Ordinary before hard, plain before unusual, then by size."""
    rank = PROFILES.index(row["profiles"][0])
    if not row["case"]:
        return rank, row["test"].startswith("test_hard_case"), len(row["test"])  # names say more
    case = find_case(row["case"])
    return rank, case.n_unusual, math.prod(size(case)), len(case.id)


def _cause(rows: list[Failure], ran: Ran, taken: set[tuple[str, str]]) -> Cause:
    example = min(rows, key=_smallness)
    implementation, model = split_name(example["subject"])[0], example["model"]
    cause: Cause = {
        "outcome": example["outcome"],
        "kind": example["kind"],
        "stage": example["stage"],
        "clause": example["clause"],
        "deviation": example["deviation"],
        "implementation": implementation,
        "text": CLAUSES[example["clause"]].text if example["clause"] in CLAUSES else "",
        "conditions": [f"only {example['layout']}"] * bool(example["layout"]),
        "axes": {},
        "cases": len({row["case"] for row in rows} - {""}),
        "of": 0,
        "example": example,
        **_totals(rows),
        "number": 0,
        "reason": "",
    }
    if example["case"] and example["stage"]:
        cases = [
            (subject, case)
            for (subject, its_model), ids in ran.items()
            if (split_name(subject)[0], its_model) == (implementation, model)
            for case in ids
        ]
        failing = [facts(find_case(row["case"]), split_name(row["subject"])[1]) for row in rows]
        passing = [facts(find_case(c), split_name(s)[1]) for s, c in cases if (s, c) not in taken]
        shared = conditions(model, failing, passing)
        cause["conditions"] += [condition.text(model) for condition in shared]
        cause["axes"] = {each.axis: list(each.values) for each in shared if each.values}
        cause["of"] = len({case for _, case in cases})
    return cause


def _totals(rows: list[Failure]) -> Totals:
    errors: dict[str, float] = {}
    for row in rows:
        errors |= {clause: max(e, errors.get(clause, 0)) for clause, e in row["errors"].items()}
    profiles = {profile for row in rows for profile in row["profiles"]}
    return {
        "subjects": dict(Counter(row["subject"] for row in rows)),
        "models": sorted({row["model"] for row in rows} - {""}),
        "tests": len(rows),
        "other_tests": len({row["test"] for row in rows if not row["case"]}),
        "functions": sorted({row["test"].partition("[")[0] for row in rows if not row["case"]}),
        "variants": sorted({row["test"].partition("[")[2][:-1] for row in rows} - {""})[:6],
        "at_stake": sorted({clause for row in rows for clause in row["at_stake"]}),
        "kinds": sorted({kind for row in rows for kind in row["kinds"]}),
        "profiles": [profile for profile in PROFILES if profile in profiles],
        "errors": errors,
    }
