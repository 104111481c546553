"""One test's checks that did not pass, as rows of the result."""

from collections import defaultdict
from collections.abc import Iterator

from conformance.judging import comparison
from conformance.judging.checks import Check
from conformance.models import MODELS
from conformance.models.descriptor import STAGES
from conformance.results.formats import finite, new_failure
from conformance.results.records import Entry, Failure
from conformance.specification import PROFILES

OTHER_STAGES = {"training": "training", "inputs": "training", "ranking": "probabilities"}


def _stage(model: str, check: Check) -> str:
    quantities, name = MODELS[model].quantities if model else {}, check.found.quantity
    return quantities[name].stage if name in quantities else OTHER_STAGES.get(name, "")


def failures_of(subject: str, test: str, model: str, checks: list[Check]) -> Iterator[Failure]:
    """One row for what failed, one for what was inconclusive, and one for each deviation used.

    A row tells of its earliest check. What went wrong without being measured, such as a missing
    feature, has a cause of its own and so a row of its own.
    """

    def earliness(check: Check) -> tuple[int, int]:
        stage = _stage(model, check)
        return PROFILES.index(check.profiles[0]), STAGES.index(stage) if stage else 0

    parts: dict[tuple[str, str, str], list[Check]] = defaultdict(list)
    for check in checks:
        if check.outcome not in ("passed", "unsupported") and (
            check.found.quantity or check.found.note
        ):
            apart = "" if check.found.quantity else check.found.note
            parts[check.outcome, "".join(check.excused_by[:1]), apart].append(check)

    for (outcome, deviation, _), part in parts.items():
        if outcome == "inconclusive" and any(
            check.found.failed and check.found.quantity for check in checks
        ):
            continue  # it only follows from that failure
        first = min(part, key=earliness)
        found, errors = first.found, dict[str, float]()
        for check in part:
            if check.found.outcome in ("wrong", "inconclusive") and check.found.quantity:
                clause = check.quantity_clause or check.clauses[0]
                errors[clause] = max(errors.get(clause, 0), finite(check.found.largest_error))
        yield new_failure(subject, test) | {
            "model": model,
            "outcome": outcome,
            "deviation": deviation,
            "kind": found.outcome,
            "stage": _stage(model, first),
            "quantity": found.quantity,
            "clause": first.clauses[0],
            "quantity_clause": first.quantity_clause,
            "layout": first.layout,
            "message": str(found),
            "entry": _entry(found.worst) if found.worst else None,
            "output": found.output if outcome == "failed" else "",
            "at_stake": sorted({clause for check in part for clause in check.clauses}),
            "kinds": sorted({check.found.outcome for check in part}),
            "errors": errors,
            "profiles": [p for p in PROFILES if any(p in check.profiles for check in part)],
        }


def _entry(worst: comparison.Entry) -> Entry:
    numbers = worst.got, worst.expected, worst.bound
    got, expected, bound = (x if abs(x) < float("inf") else str(x) for x in numbers)
    return Entry(position=list(worst.position), got=got, expected=expected, bound=bound)
