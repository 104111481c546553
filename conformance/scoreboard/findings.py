"""An implementation's causes as findings: one for each reason, sorted into kinds."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from conformance.arithmetic.bounds import PROMISE
from conformance.models import MODELS
from conformance.report.wording import ENDINGS, count, title
from conformance.results.formats import NOT_FINITE
from conformance.results.records import Cause, Result, Subject
from conformance.specification import DOCUMENTED, FULL, MATHS, PROFILES

PROBABILITIES, LABELS = "PRED-1", "PRED-3"


class Kind(NamedTuple):
    name: str
    mark: str
    title: str
    meaning: str


KINDS = WRONG, UNSORTED, INTERFACE, ADDITION, CONVENTION, INCONCLUSIVE, UNSUPPORTED = (
    Kind("wrong", "✗", "Wrong maths", "on ordinary data, it misses the formula or gives no answer"),
    Kind("unsorted", "!", "Departure", "its result is too old to say whether the maths is wrong"),
    Kind(
        "interface",
        "△",
        "Not as mojolearn documents",
        "no other library has promised to follow that interface",
    ),
    Kind(
        "addition",
        "◇",
        "Declines an addition",
        "this project asks more than the textbook does, on hard input, bad input or the interface",
    ),
    Kind("convention", "≈", "Convention", "a choice on which libraries differ; it is held to it"),
    Kind("inconclusive", "?", "Inconclusive", "a large error, in a bound too wide to judge it"),
    Kind(
        "unsupported", "∅", "Unsupported", "it lacks the feature, or its adapter does not reach it"
    ),
)

CONVENTIONS: dict[tuple[str, object], str] = {
    ("variance", "N-1"): "variance over N - 1",
    ("epsilon", 0): "no epsilon added to variances",
    ("prior", "add-alpha"): "priors smoothed by alpha",
    ("prior", "add-one"): "priors smoothed by 1",
    ("smoothing", "categories"): "no smoothing of a table's numeric columns",
    ("smoothing", "counts"): "no smoothing of a table's Gaussian columns",
}


class Effect(NamedTuple):
    """The worst that a user would see. A greater one is worse."""

    gravity: int
    size: float
    text: str

    @property
    def is_slight(self) -> bool:
        return self.gravity == 0


def effect(cause: Cause) -> Effect:
    error = cause["errors"].get(PROBABILITIES)
    if error == NOT_FINITE:
        return Effect(3, 0, "NaN or infinity")
    if LABELS in cause["errors"]:
        return Effect(4, 0, "wrong labels")
    if cause["kind"] in ENDINGS:
        return Effect(2, 0, ENDINGS[cause["kind"]])
    if error is None:
        return Effect(1, 0, f"wrong {cause['stage'] or 'behaviour'}")
    return Effect(int(error > PROMISE), error, f"off by {error:.1g}")


@dataclass
class Finding:
    kind: Kind
    text: str  # the listed reason, or else what was seen
    is_explained: bool
    clauses: dict[str, list[str]]  # by profile
    effects: dict[str, Effect]  # by model, for the causes of this kind in the case matrix
    extent: str = ""
    example: str = ""
    message: str = ""
    number: int = 0  # on the page

    @property
    def summary(self) -> str:
        return re.split(r"(?<=\.) (?=[A-Z])", self.text)[0].replace("`", "")

    @property
    def worst(self) -> Effect:
        return max(self.effects.values(), default=Effect(-1, 0, ""))


def findings_of(subject: Subject, result: Result) -> list[Finding]:
    """The gravest first. Listing a failure as a deviation explains it, and excuses nothing."""
    groups: dict[object, list[tuple[Kind, Cause]]] = defaultdict(list)
    for cause in result["causes"]:
        if subject["name"] in cause["subjects"]:
            kind = _kind(cause, subject)
            is_pooled = kind in (CONVENTION, INCONCLUSIVE, UNSUPPORTED)
            groups[kind if is_pooled else cause["deviation"] or cause["number"]].append(
                (kind, cause)
            )
    declared = [cause for _, cause in groups.pop(CONVENTION, [])]
    found = [_finding(group, subject) for group in groups.values()]
    found += [_conventions(subject, declared)] if subject["conventions"] else []
    found.sort(key=lambda finding: finding.worst, reverse=True)
    return sorted(found, key=lambda finding: KINDS.index(finding.kind))


def _kind(cause: Cause, subject: Subject) -> Kind:
    if cause["outcome"] == "inconclusive":
        return INCONCLUSIVE
    if list(subject["profiles"]) == [FULL]:  # format 1
        return UNSORTED
    if cause["cases"] and not cause["stage"]:  # charged to the plain case, with nothing measured
        return CONVENTION if cause["kind"] == "wrong" else UNSUPPORTED
    return {MATHS: WRONG, DOCUMENTED: INTERFACE, FULL: ADDITION}[cause["profiles"][0]]


def _reasons(causes: list[Cause]) -> str:
    return " ".join(dict.fromkeys(filter(None, (cause["reason"] for cause in causes))))


def _finding(group: list[tuple[Kind, Cause]], subject: Subject) -> Finding:
    kind, first = min(group, key=lambda each: KINDS.index(each[0]))
    causes, effects = [cause for _, cause in group], dict[str, Effect]()
    for cause in (cause for own, cause in group if own == kind != INCONCLUSIVE):
        if cause["stage"] and cause["cases"]:
            model, seen = cause["example"]["model"], effect(cause)
            effects[model] = max(seen, effects.get(model, seen))
    return Finding(
        kind,
        _reasons(causes) or f"{title(first)}.",
        bool(_reasons(causes)) or kind in (INCONCLUSIVE, UNSUPPORTED),
        {
            profile: sorted({c for x in causes if profile in x["profiles"] for c in x["at_stake"]})
            for profile in PROFILES
        },
        effects,
        count(sum(cause["subjects"][subject["name"]] for cause in causes), "test"),
        first["example"]["case"] or first["example"]["test"],
        first["example"]["message"],
    )


def _conventions(subject: Subject, causes: list[Cause]) -> Finding:
    """They hold in every profile, though only a run beyond the maths lists a cause for them."""
    declared = subject["conventions"]
    words = []
    for key, value in declared.items():
        model, _, name = key.rpartition(".")
        words.append(
            CONVENTIONS.get((name, value), f"{name} = {value}") + f" in {model}" * bool(model)
        )
    clauses = {
        convention.clause
        for model in MODELS.values()
        for name, convention in model.conventions.items()
        if name in model.followed(declared)
    }
    text = f"By convention, {'; '.join(words)}. {_reasons(causes)}".strip()
    return Finding(CONVENTION, text, True, dict.fromkeys(PROFILES, sorted(clauses)), {})
