"""Compare a result with an earlier one: what newly fails, what was mended, which errors grew."""

from collections import defaultdict
from collections.abc import Iterator

from conformance.judging.credit import CONDITIONS
from conformance.results.records import (
    ByQuantity,
    Changes,
    Failure,
    Growth,
    Named,
    NewFailure,
    Result,
)

# A wrong formula repeats its error, where rounding varies from one machine to the next.
GROWTH_OUT_OF_BOUNDS, GROWTH_WITHIN_BOUNDS = 1.1, 2.0

Test = tuple[str, str]  # (subject, name)


def require_comparable(earlier: Result, names: list[str]) -> None:
    known = [subject["name"] for subject in earlier["subjects"]]
    if set(known).isdisjoint(names):
        raise ValueError(f"The baseline judged {', '.join(known)}, and not {', '.join(names)}.")


def compare(result: Result, earlier: Result, passing: set[Test]) -> Changes:
    """`passing` holds the tests that pass now, so that one that did not run is not "mended"."""
    before: dict[Test, list[Failure]] = defaultdict(list)
    for row in earlier["failures"]:
        before[row["subject"], row["test"]].append(row)
    mended = [Named(subject=s, test=test) for s, test in sorted(before.keys() & passing)]
    unlisted = _unlisted_failures(result, earlier)

    # Other cases find other errors, and credit other clauses. Single tests still compare.
    is_alike = result["edition"] == earlier["edition"]
    new, grown = [], list(_grown_quantities(result, earlier)) if is_alike else []
    for row in result["failures"]:
        known, named = before.get((row["subject"], row["test"])), _named(row)
        if not known:
            new += [named] * (row["subject"] not in unlisted)
        elif _is_worse_kind(row, known):
            new.append(named)
        elif growth := _growth(row, known):
            grown.append(growth)
    lost = [
        row
        for row in _no_longer_measured(result, earlier)
        if is_alike or row["test"] not in CONDITIONS
    ]
    return {
        "created": earlier["created"],
        "regressed": bool(new or lost or any(row["is_regression"] for row in grown)),
        "new": new,
        "mended": mended,
        "grown": grown,
        "lost": lost,
    }


def _named(row: Failure) -> NewFailure:
    subject, test = row["subject"], row["test"]
    return NewFailure(subject=subject, test=test, clause=row["clause"], cause=row["cause"])


def _is_worse_kind(row: Failure, known: list[Failure]) -> bool:
    """Whether it breaks another clause now, or in another way. Format 1 recorded no kinds."""
    clauses, kinds = ({each for old in known for each in old[key]} for key in ("at_stake", "kinds"))
    return bool(kinds) and not (clauses >= set(row["at_stake"]) and kinds >= set(row["kinds"]))


def _growth(row: Failure, known: list[Failure]) -> Growth | None:
    for clause, now in row["errors"].items():
        before = max(
            (old["errors"][clause] for old in known if clause in old["errors"]), default=now
        )
        if now > GROWTH_OUT_OF_BOUNDS * before:
            named = _named(row) | {"clause": clause}
            return {**named, "before": before, "now": now, "is_regression": True}
    return None


def _unlisted_failures(result: Result, earlier: Result) -> set[str]:
    """Subjects whose failures a format 1 result only counted, and of which no more fail now."""
    listed = [row["subject"] for row in earlier["failures"]]
    now = {subject["name"]: subject["failed"] for subject in result["subjects"]}
    return {
        old["name"]
        for old in earlier["subjects"]
        if listed.count(old["name"]) < old["failed"] >= now.get(old["name"], 0)
    }


def _grown_quantities(result: Result, earlier: Result) -> Iterator[Growth]:
    """An excused error that grows is a regression. One within its bound is only listed."""
    before = {_place(row): row for row in earlier["quantities"]}
    for row in result["quantities"]:
        old = before.get(_place(row))
        if not old or row["against"] != "reference":
            continue
        if row["cases"] + row["deviating"] > 1.1 * (old["cases"] + old["deviating"]):
            continue  # many more cases find a larger error by themselves
        subject, test = row["subject"], f"{row['model']} {row['quantity']}"
        sizes = [(old["excused_error"], row["excused_error"], GROWTH_OUT_OF_BOUNDS, True)]
        if row["ratio"] <= 1:  # a failure is listed by its test
            is_worse = row["inconclusive"] > old["inconclusive"]
            sizes += [(old["largest_error"], row["largest_error"], GROWTH_WITHIN_BOUNDS, is_worse)]
        for was, now, factor, is_bad in sizes:
            if was is not None and now and now > factor * was:
                yield Growth(subject=subject, test=test, before=was, now=now, is_regression=is_bad)


def _place(row: ByQuantity) -> tuple[str, ...]:
    return row["subject"], row["against"], row["model"], row["quantity"]


def _no_longer_measured(result: Result, earlier: Result) -> Iterator[Named]:
    """A clause that passed and is now unsupported throughout, as when a feature stops working."""
    before = {row["id"]: row["profiles"].get(result["profile"], {}) for row in earlier["clauses"]}
    for clause in result["clauses"]:
        for subject, counts in clause["tests"].items():
            was_passing = before.get(clause["id"], {}).get(subject, {}).get("passed")
            if was_passing and set(counts) == {"unsupported"} and result["complete"]:
                yield {"subject": subject, "test": clause["id"]}
