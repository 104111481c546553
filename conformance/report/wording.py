"""A result in words: its headline, its causes and its comparison with a baseline."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Final, NamedTuple

from conformance.report.formatting import number
from conformance.results.lacks import by_model, without_reason
from conformance.results.records import Cause, Result, Subject
from conformance.specification import DOCUMENTED, FULL, MATHS

OUTCOMES: Final = ("passed", "failed", "deviating", "inconclusive", "unsupported")
BREAKS = {
    MATHS: "wrong maths",
    DOCUMENTED: "against the documented interface",
    FULL: "against our additions only",
}
ENDINGS = {
    "error": "raises",
    "crash": "crashes",
    "timeout": "hangs",
    "inconclusive": "cannot be judged",
}
MOST_LINES, WIDTH = 68, 100  # with pytest's own, a run prints at most 80 lines

ON_DISTANCES = (
    "The largest differences, in the cases where scikit-learn itself lies within its bound of the "
    "reference. An AUC says how well a class's probabilities rank the queries. Float32 "
    "probabilities that round to 0 or 1 lose that order; only float64 ones are held to it."
)
ON_ERRORS = (
    "The worst probability error is against the float64 reference, fitted once on all the data. "
    "Errors that a deviation excuses are listed with it."
)
ON_PLOTS = (
    "Each mark is the largest error, and each bar its bound, which is computed from its case. "
    "Errors that a deviation excuses are left out."
)
ON_INCONCLUSIVE = "These errors are large, but within a bound so wide that it cannot judge them."
ON_QUANTITIES = "The ratio is an error over its bound, and passes up to 1."


class Told(NamedTuple):
    """One cause, as every view tells it."""

    number: int
    title: str
    extent: str
    clause: str
    text: str  # the clause's
    example: str
    message: str
    reproduction: str
    output: str  # a crashed process's last


def headline(result: Result) -> str:
    kinds = ["quick"] * result["quick"] + [result["profile"]] * (result["profile"] != FULL)
    run = " ".join([*kinds, "run"])
    if result["failed"]:
        if not result["complete"]:
            return f"FAILED, in a partial {run}."
        return f"FAILED, in a complete {run}." if kinds else "FAILED."
    if not result["complete"]:
        return f"PARTIAL {run.upper()}: nothing failed, but not every test ran."
    return f"PASSED: a complete {run} in which nothing failed."


def question(result: Result) -> str:
    has_modes = any(subject["mode"] for subject in result["subjects"])
    return f"How far is {'each numeric mode' if has_modes else 'it'} from scikit-learn?"


def notes(result: Result) -> list[str]:
    stale = [entry["id"] for entry in result["deviations"] if entry["stale"]]
    return [
        *result["notes"],
        *(
            f"Stale deviation {i}: it matches no test that fails. Delete stale entries."
            for i in stale
        ),
    ]


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def identity(subject: Subject) -> str:
    conventions = [f"{name}={value}" for name, value in subject["conventions"].items()]
    known = subject["version"], subject["precision"], subject["path"], *conventions
    return ", ".join(filter(None, known))


def lacks(subject: Subject) -> str:
    """With each model's name once."""
    return "; ".join(
        f"in {model}: " * bool(model) + ", ".join(features)
        for model, features in by_model(subject["lacks"]).items()
    )


def title(cause: Cause) -> str:
    return ", ".join([_what(cause), *cause["conditions"]])


def _what(cause: Cause) -> str:
    example, models = cause["example"], cause["models"]
    function, _, variant = example["test"].partition("[")
    where = ", ".join(models) if len(models) < 4 else count(len(models), "model")
    if cause["cases"] and not cause["stage"]:  # something that it lacks or declares
        return without_reason(example["message"])
    if not cause["stage"] or (variant and not cause["cases"]):
        more = len(cause["functions"]) - 1
        what = f"{ENDINGS.get(cause['kind'], 'fails')} in {function}" + f" and {more} more" * bool(
            more
        )
    elif cause["kind"] == "wrong":
        what = f"first wrong in its {cause['stage']}"
    else:  # a process that breaks down does not say in which step
        step = "" if cause["kind"] in ("crash", "timeout") else example["quantity"]
        what = f"{step} {ENDINGS[cause['kind']]}".strip()
    return f"{where}: {what}" if where else what


def _extent(cause: Cause) -> str:
    n_tests, variants = cause["other_tests"], cause["variants"]
    if not cause["cases"]:
        listed = ", ".join(variants + ["..."] * (n_tests > len(variants)))
        return count(n_tests, "test") + f" ({listed})" * (len(variants) > 1)
    cases = (
        f"{cause['cases']:,} of {count(cause['of'], 'case')}" if cause["of"] else "The plain case"
    )
    return cases + f" and {count(n_tests, 'other test')}" * bool(n_tests)


def tell(cause: Cause, result: Result) -> Told:
    example, heading, extent = cause["example"], title(cause), _extent(cause)
    if len({subject["implementation"] for subject in result["subjects"]}) > 1:
        heading = f"{cause['implementation'] or 'The suite'}, {heading}"
    if cause["outcome"] == "failed" and result["clauses"]:
        least = cause["profiles"][0]
        is_breakdown = least == MATHS and cause["kind"] != "wrong"
        extent += "; on ordinary data" if is_breakdown else f"; {BREAKS[least]}"
    is_traceback = "Traceback" in example["output"][:20] and cause["kind"] in ("wrong", "error")
    return Told(
        cause["number"],
        heading,
        extent,
        cause["clause"],
        cause["text"],
        example["case"] or example["test"],
        example["message"],
        example["reproduction"],
        "" if is_traceback else example["output"],
    )


def causes(result: Result, outcome: str = "failed") -> list[Told]:
    return [tell(cause, result) for cause in result["causes"] if cause["outcome"] == outcome]


def changes(result: Result, most: int) -> list[str]:
    """The comparison with the baseline, with this many lines of each sort."""
    if not (found := result["baseline"]):
        return []
    titles = {told.number: told.title for told in causes(result)}
    new = Counter(row["cause"] for row in found["new"])
    grown = sorted(found["grown"], key=lambda row: not row["is_regression"])
    sorts = {
        "Newly fails": [f"{count(n, 'test')} of cause {i}, {titles[i]}" for i, n in new.items()],
        "No longer measured": [f"{row['test']} of {row['subject']}" for row in found["lost"]],
        "Error grew": [
            f"{row['subject']} {row['test']}, from {number(row['before'])} to {number(row['now'])}"
            + ", within its bound" * (not row["is_regression"])
            for row in grown
        ],
        "Mended": [f"{row['subject']} {row['test']}" for row in found["mended"]],
    }
    lines = [
        f"{'REGRESSION' if found['regressed'] else 'No regression'} from the baseline of "
        f"{found['created']}: {len(found['new']):,} newly failing, "
        f"{len(found['mended']):,} mended, {count(len(grown), 'error')} grew."
    ]
    for sort, items in sorts.items():
        more = [f"and {len(items) - most:,} more"] * (len(items) > most)
        lines += [f"{sort}: {item}" for item in items[:most] + more]
    return lines


def _in_full(told: Told, with_reproduction: bool) -> Iterator[str]:
    yield ""
    yield f"{told.number}. {told.title}"
    yield f"   {told.extent}"
    indents = {"initial_indent": "   ", "subsequent_indent": "   ", "max_lines": 3}
    yield from textwrap.wrap(f"{told.clause} {told.text}", WIDTH, **indents)  # type: ignore[arg-type]
    yield f"   Smallest: {told.example}"
    yield from textwrap.wrap(told.message, WIDTH, **indents)  # type: ignore[arg-type]
    yield from (f"   | {line[:WIDTH]}" for line in last_words(told.output))
    if with_reproduction:
        yield from (f"     {line}" for line in told.reproduction.splitlines())


def last_words(output: str) -> list[str]:
    """The end of a process's output, or the lines around the start of Python's traceback."""
    lines = [line for line in output.splitlines() if line.strip()]
    start = next((i for i, line in enumerate(lines) if line.startswith("Fatal Python error")), None)
    return lines[-4:] if start is None else lines[max(0, start - 2) : start + 3]


def terminal(result: Result) -> list[str]:
    """The verdicts, then as many causes in full as there is room for, then a line for each."""
    lines = [headline(result), *notes(result)[:6]]
    for subject in result["subjects"]:
        counts = ", ".join(f"{subject[o]} {o}" for o in OUTCOMES if subject[o])
        lines.append(f"{subject['name']}: {subject['verdict']} ({counts or 'nothing ran'})")
        others = [
            f"{p}: {each['verdict']}"
            for p, each in subject["profiles"].items()
            if p != result["profile"]
        ]
        lines += [f"   {'; '.join([identity(subject), *others])}"] * bool(result["clauses"])
    lines += changes(result, most=3)

    waiting = causes(result)
    if result["baseline"]:  # what is new comes first
        new = {row["cause"] for row in result["baseline"]["new"]}
        waiting.sort(key=lambda told: told.number not in new)
    for i, told in enumerate(list(waiting)):
        block = list(_in_full(told, with_reproduction=i < 2))
        if len(lines) + len(block) + min(len(waiting), 12) > MOST_LINES:
            break
        lines += block
        del waiting[0]
    room = max(0, MOST_LINES - len(lines) - 2)
    lines += [""] * bool(waiting)
    lines += [f"{told.number}. {told.title} ({told.clause})" for told in waiting[:room]]
    return lines + [f"The report has {count(len(waiting) - room, 'more cause')}."] * (
        len(waiting) > room
    )
