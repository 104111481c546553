"""The scoreboard's tables and sentences, built once for both HTML and Markdown."""

from conformance.arithmetic.bounds import PROMISE
from conformance.report.formatting import Cell, number
from conformance.report.wording import count
from conformance.scoreboard.entrants import Entrant, Tests
from conformance.scoreboard.findings import (
    ADDITION,
    CONVENTION,
    INCONCLUSIVE,
    INTERFACE,
    KINDS,
    UNSORTED,
    UNSUPPORTED,
    WRONG,
    Finding,
    Kind,
)
from conformance.specification import CLAUSES, MATHS, PROFILES, Clause

TITLE = "Which naive Bayes can you trust?"
METHOD = (
    "Each implementation is compared with the textbook formulas, computed in float64, on ordinary "
    "data. It may be off by its own rounding, and by conventions that it declares."
)
ON_STANDINGS = (
    '"Off by" is the largest error in a probability; up to '
    f"{number(PROMISE)}, it is slight. A cell shows the worst that any case showed, and how many "
    "cases depart. An empty one is a model that is not offered. Libraries run only the cases that "
    "their features and adapters allow, so a cell also says how many of the model's settings were "
    "measured: its data sets, parameter values, weights, batchings, labels, dtypes and lives. "
    "A quick run takes a subset with every setting."
)
ON_BIAS = (
    "This suite belongs to mojolearn-nb, whose own estimators were developed against it. No other "
    "library has promised to meet our additions. Speed is not judged."
)
ON_PROFILES = dict(
    zip(
        PROFILES,
        [
            "The formulas on ordinary data, which any textbook-correct code meets.",
            "mojolearn's documented BernoulliNB, and its worked examples.",
            "Everything above, with hard input, refusals and the Python interface.",
        ],
        strict=True,
    )
)


def _to(finding: Finding, text: str = "", style: str = "", detail: str = "") -> Cell:
    text = text or f"{finding.kind.mark}{finding.number}"
    return Cell(text, style or finding.kind.name, detail, f"finding-{finding.number}")


def headline(entrants: list[Entrant]) -> list[tuple[str, list[str]]]:
    """The answer in up to three sentences, as (opening, names)."""
    groups: dict[str, list[str]] = {
        "Right in every model that it offers": [_with_extent(e) for e in entrants if e.is_right],
        "Not always right": [_with_wrong_models(e) for e in entrants if e.n_wrong],
        "Not fully measured": [e.name for e in entrants if not (e.is_right or e.n_wrong)],
    }
    return [(opening, names) for opening, names in groups.items() if names]


def _with_extent(entrant: Entrant) -> str:
    settings = [count(entrant.n_settings, "setting")] * bool(entrant.coverage)
    return f"{entrant.name} ({', '.join([count(entrant.n_right, 'model'), *settings])})"


def _with_wrong_models(entrant: Entrant) -> str:
    wrong = [model.removesuffix("NB") for model, tests in entrant.models.items() if tests.departed]
    return f"{entrant.name} ({', '.join(wrong)})"


def models(entrants: list[Entrant]) -> list[str]:
    return sorted({model for entrant in entrants for model in entrant.models})


def standing(entrant: Entrant, model: str) -> Cell | None:
    """Whether this model's maths is right, and how much was measured. None if there is no model."""
    link = _verdict(entrant, model)
    if link and link.detail and model in entrant.coverage:
        measured, existing = entrant.coverage[model]
        return link._replace(detail=f"{link.detail}; {measured} of {existing} settings")
    return link


def _verdict(entrant: Entrant, model: str) -> Cell | None:
    if MATHS not in entrant.clauses:
        return Cell("not run", "plain", anchor=entrant.anchor)
    if (tests := entrant.models.get(model)) is None:
        return None
    cases = count(tests.measured, "case")
    if tests.departed:
        extent = f"in {tests.departed:,} of {cases}"
        if not (wrong := entrant.wrong(model)):
            return Cell(f"{WRONG.mark} wrong", WRONG.name, extent, entrant.anchor)
        effect, finding = wrong[0]
        if len(wrong) > 1:  # the worst effect is not that of every case
            extent = f"{len(wrong)} causes, in {tests.departed:,} of {tests.measured:,}"
        if effect.is_slight:
            return _to(finding, effect.text, "slight", extent)
        return _to(finding, f"{WRONG.mark} {effect.text}", detail=extent)
    if not tests.passed:
        return Cell("not measured", "plain", anchor=entrant.anchor)
    if tests.inconclusive:
        cases = f"{tests.passed:,} of {cases}, the rest unclear"
    if not entrant.is_complete:
        return Cell("right so far", "plain", cases, entrant.anchor)
    return Cell("✓ right", "right", cases, entrant.anchor)


def caveat(entrant: Entrant) -> Cell | None:
    """The one thing to know: wrong maths, else a convention, else a hard case, else the rest."""
    for finding in entrant.findings:
        if finding.kind in (WRONG, UNSORTED, CONVENTION):
            return _to(finding, finding.summary, "plain")
    if hard := [finding for finding in entrant.findings if finding.effects]:
        worst = max(hard, key=lambda finding: finding.worst)
        return _to(worst, f"Beyond ordinary data: {worst.summary}", "plain")
    if others := [f for f in entrant.findings if f.kind in (INTERFACE, ADDITION)]:
        return _to(others[0], f"{count(len(others), 'departure')} beyond the maths.", "plain")
    return None


def clauses_met(entrant: Entrant, profile: str) -> str:
    if profile not in entrant.clauses:
        return "not run"
    measured = [tests for tests in entrant.clauses[profile].values() if tests.measured]
    met = sum(bool(tests.passed and not tests.departed) for tests in measured)
    return f"{met} of {len(measured)}" if measured else "none measured"


def by_clause(entrants: list[Entrant], profile: str) -> list[tuple[Clause, list[list[Cell]]]]:
    """A row for each clause that any entrant was asked. Another release may word it otherwise."""
    tests = [{c.id: each for c, each in e.clauses.get(profile, {}).items()} for e in entrants]
    asked = {c.id: c for entrant in entrants for c in entrant.clauses.get(profile, {})}
    order = [name for name in dict.fromkeys([*CLAUSES, *asked]) if name in asked]
    return [
        (
            asked[name],
            [
                _cell(e, profile, name, own.get(name))
                for e, own in zip(entrants, tests, strict=True)
            ],
        )
        for name in order
    ]


def _cell(entrant: Entrant, profile: str, clause: str, tests: Tests | None) -> list[Cell]:
    if tests is None:
        return []
    kinds = {CONVENTION, *[INCONCLUSIVE] * bool(tests.inconclusive)}
    kinds |= set(KINDS) - {INCONCLUSIVE} if tests.departed else set()
    causes = [f for f in entrant.findings if f.kind in kinds and clause in f.clauses[profile]]
    links = [_to(finding, detail=finding.summary) for finding in causes]
    if tests.departed:  # format 1 kept the causes of some failures only
        return links or [Cell(UNSORTED.mark, UNSORTED.name, anchor=entrant.anchor)]
    if tests.passed:
        return [Cell("✓", "right", detail=count(tests.passed, "test")), *links]
    return links or [Cell(UNSUPPORTED.mark, UNSUPPORTED.name, anchor=f"{entrant.anchor}-lacks")]


def by_kind(entrant: Entrant) -> list[tuple[Kind, list[Finding]]]:
    groups = [(kind, [f for f in entrant.findings if f.kind == kind]) for kind in KINDS]
    return [(kind, findings) for kind, findings in groups if findings]


def legend(entrants: list[Entrant]) -> list[Kind]:
    has_old = any(len(e.clauses) == 1 and PROFILES[-1] in e.clauses for e in entrants)
    return [kind for kind in KINDS if kind != UNSORTED or has_old]


def particulars(finding: Finding) -> str:
    """Its clauses, its extent and its worst effect."""
    clauses = ", ".join(finding.clauses[PROFILES[-1]])
    worst = finding.worst.text and f"at worst: {finding.worst.text}"
    unexplained = "" if finding.is_explained else "no reason is listed for it"
    return "; ".join(filter(None, [clauses, finding.extent, worst, unexplained]))
