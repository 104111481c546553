"""From a run's tally to its JSON result, with a verdict for each subject and profile."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from conformance.matrix import subsets
from conformance.matrix.cases import find_case
from conformance.results.causes import group
from conformance.results.formats import new_result
from conformance.results.lacks import without_reason
from conformance.results.records import (
    ByClause,
    ByQuantity,
    Cause,
    Described,
    Listed,
    Result,
    Subject,
    Verdict,
)
from conformance.results.tally import Tally
from conformance.specification import CLAUSES, FULL, MATHS, PROFILES

# Elsewhere a value may be all but 0, and right to 1e-30 though trillions of ULPs off.
IN_ULPS = ("feature_log_prob_", "class_log_prior_", "predict_joint_log_proba")


class Run(NamedTuple):
    title: str = "Conformance report"
    profile: str = FULL
    quick: bool = False
    complete: bool = True  # every test of the profile ran, or of its quick subset

    @property
    def profiles(self) -> tuple[str, ...]:
        """A full run holds the other two."""
        return PROFILES if self.profile == FULL else (self.profile,)


def verdict(counts: Counter[str], profile: str, complete: bool, stale: bool = False) -> str:
    if counts["failed"] or stale:
        return "fails"
    if not counts["passed"] and not counts["deviating"]:
        return "not measured"
    if not complete:
        return "incomplete"
    if counts["deviating"]:
        return "conforms, with listed deviations"
    is_partial = counts["inconclusive"] or (counts["unsupported"] and profile != MATHS)
    return "conforms where measured" if is_partial else "conforms"


def to_result(
    tally: Tally, run: Run, subjects: list[Described], deviations: list[Listed]
) -> Result:
    """`subjects` and `deviations` hold what was known of each before the run."""
    counts: dict[tuple[str, str, str, str], Counter[str]] = defaultdict(Counter)
    for profile in run.profiles:
        for subject, model, clause, outcome, n in tally.outcomes(profile):
            counts[profile, subject, "", clause][outcome] += n
            if model and not clause:
                counts[profile, subject, model, ""][outcome] += n
    stale = {row["implementation"] for row in deviations if row["stale"]}

    def judged(subject: Described, profile: str, model: str = "") -> Verdict:
        own = counts[profile, subject["name"], model, ""]
        is_stale = subject["implementation"] in stale and profile == run.profile and not model
        return {
            "verdict": verdict(own, profile, run.complete, is_stale),
            "failed": own["failed"],
            "deviating": own["deviating"],
            "inconclusive": own["inconclusive"],
            "passed": own["passed"],
            "unsupported": own["unsupported"],
        }

    def with_verdicts(subject: Described) -> Subject:
        lacks = {what for name, what in tally.lacks if name == subject["name"] and what}
        lacks -= set(map(without_reason, subject["lacks"]))  # those have their reasons
        return {
            **subject,
            **judged(subject, run.profile),
            "lacks": sorted({*subject["lacks"], *lacks}),
            "profiles": {profile: judged(subject, profile) for profile in run.profiles},
            "coverage": {
                model: subsets.coverage(model, map(find_case, ran))
                for (name, model), ran in sorted(tally.cases.items())
                if name == subject["name"]
            },
            "models": {
                model: {profile: judged(subject, profile, model) for profile in run.profiles}
                for model in subject["models"]
            },
        }

    def coverage(clause: str) -> ByClause:
        names = [*(subject["name"] for subject in subjects), ""]  # "" is the suite itself
        by_profile = {
            profile: {
                name: dict(own) for name in names if (own := counts[profile, name, "", clause])
            }
            for profile in run.profiles
        }
        origin, text, tests = CLAUSES[clause].origin, CLAUSES[clause].text, by_profile[run.profile]
        return ByClause(id=clause, origin=origin, text=text, tests=tests, profiles=by_profile)

    causes, reasons = group(tally.failures, tally.cases), {d["id"]: d["reason"] for d in deviations}
    failures = [row for row in tally.failures if row["outcome"] == "failed"]
    judged_subjects = [with_verdicts(subject) for subject in subjects]
    unmeasured = [row["name"] for row in judged_subjects if row["verdict"] == "not measured"]
    notes = sorted(tally.notes)
    if run.complete or not (len(unmeasured) < len(subjects) or counts[run.profile, "", "", ""]):
        notes += [f"Nothing was measured of {name}." for name in unmeasured]
    precisions = {subject["name"]: subject["precision"] for subject in subjects}
    return new_result(run.title) | {
        "failed": bool(failures or stale or notes),
        "complete": run.complete,
        "profile": run.profile,
        "quick": run.quick,
        "notes": notes,
        "subjects": judged_subjects,
        "causes": [cause | {"reason": reasons.get(cause["deviation"], "")} for cause in causes],
        "failures": sorted(failures, key=lambda row: (row["cause"], row["subject"], row["test"])),
        "quantities": list(_by_quantity(tally, precisions)),
        "axes": [
            {"subject": subject, "axis": axis, "value": value, **kept.figures()}
            for (subject, axis, value), kept in sorted(tally.axes.rows.items())
        ],
        "clauses": [coverage(clause) for clause in CLAUSES],
        "deviations": [row | {"errors": _excused_errors(row["id"], causes)} for row in deviations],
    }


def _by_quantity(tally: Tally, precisions: dict[str, str]) -> Iterator[ByQuantity]:
    for (subject, against, model, name), kept in sorted(tally.quantities.rows.items()):
        figures = kept.figures(precisions[subject] if name in IN_ULPS else None)
        yield {"subject": subject, "against": against, "model": model, "quantity": name, **figures}


def _excused_errors(deviation: str, causes: list[Cause]) -> dict[str, float]:
    pairs = [each for c in causes if c["deviation"] == deviation for each in c["errors"].items()]
    return dict(sorted(pairs))  # each clause's largest comes last, and stays
