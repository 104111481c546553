"""Put a candidate through one case of the matrix, and charge what departs to the right clause.

A quantity's own clause is held to what textbook code can reach at the candidate's precision. A
value that only misses our stricter bounds breaks the addition that asks for them. And a value that
is wrong only when sparse, in batches, with other labels or the like breaks the clause on that.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np
from sklearn import config_context, naive_bayes

from conformance.adapters.adapter import InProcess
from conformance.adapters.driver import Observed, Problem, Request
from conformance.adapters.subjects import Subject
from conformance.arithmetic.bounds import PROMISE, Arithmetic, Bounded, Bounds
from conformance.judging.candidates import Candidate, Source, load
from conformance.judging.checks import Check, Judgement
from conformance.judging.comparison import (
    Measurement,
    aligned,
    compare,
    compare_ranking,
    unmeasured,
)
from conformance.judging.credit import could_break
from conformance.judging.expectations import Expectation, expect, tolerances_for
from conformance.matrix.axes import axes
from conformance.matrix.cases import Case
from conformance.models import MODELS
from conformance.specification import CLAUSES, DOCUMENTED, FULL, MATHS, SUITE

SKLEARN = "sklearn.naive_bayes"
SPARSE, BATCHES, TRAINING, WEIGHTS = "IN-2", "TRAIN-2", "TRAIN-4", "TRAIN-1"
FLOAT64_STATISTICS, ACCURACY, RANKING, CONSTRUCTOR = "TRAIN-7", "ACC-1", "ACC-6", "API-1"
INPUTS_STAY = "IN-5"
OTHER_CLAUSES = {"training": TRAINING, "inputs": INPUTS_STAY}  # of what is no quantity
FEATURE_CLAUSES = {
    "forget": "FORGET-1",
    "steps": "STATE-8",
    "labels": "IN-4",
    "dtype": "IN-1",
    "sparse": SPARSE,
    "partial_fit": BATCHES,
    "sample_weight": WEIGHTS,
}
ADDITIONS = (FLOAT64_STATISTICS, ACCURACY, RANKING)
# The order of the classes, the names of the parameters, and an attribute that no formula reads.
NOT_MATHS = ("TRAIN-6", CONSTRUCTOR, "CAT-2")

Declared = tuple[tuple[str, str | float], ...]  # conventions, in a form that can be cached


@cache
def _measured_clauses(model: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.clause for each in MODELS[model].quantities.values()))


@cache
def clauses_at_stake(model: str) -> tuple[str, ...]:
    """Every clause that a case of this model can pass or fail."""
    others = SPARSE, INPUTS_STAY, CONSTRUCTOR, MODELS[model].stability_clause, *ADDITIONS
    of_settings = (s.clause for axis in axes(model).values() for s in axis.values() if s.clause)
    return tuple(dict.fromkeys([*_measured_clauses(model), *of_settings, *others]))


@cache
def _profiles(clause: str, of_case: tuple[str, ...]) -> tuple[str, ...]:
    asks = {MATHS: clause not in NOT_MATHS, DOCUMENTED: CLAUSES[clause].origin == "documented"}
    return tuple(profile for profile in of_case if asks.get(profile, True))


def expectation(subject: Subject, case: Case) -> Expectation:
    """Subjects with the same arithmetic share it, and so do all batchings that forget nothing."""
    conventions = tuple(subject.follows(case.model).items())
    return _expectation(subject.arithmetic, conventions, case if case.forgets else case.in_one_fit)


@lru_cache(maxsize=8)
def _expectation(arithmetic: Arithmetic, conventions: Declared, case: Case) -> Expectation:
    bounds = replace(_fitted(conventions, case.in_one_fit), arithmetic=arithmetic)
    if extra := case.forgotten:  # its rows are added and subtracted, and both steps round
        weights = np.ones(len(extra["y"])) if case.weights is None else extra["sample_weight"]
        passed_through = weights.sum() * max(1, extra["X"].max())
        bounds = replace(bounds, n_rows=bounds.n_rows + 2 * len(weights), forgotten=passed_through)
    return expect(bounds, case.queries, case.data.query_labels)


@lru_cache(maxsize=2)
def _fitted(conventions: Declared, case: Case) -> Bounds:
    subject, (X, y, _, _) = Subject("", "float64", conventions=dict(conventions)), case.data
    return tolerances_for(subject, case.model, X, y, case.weights, **case.parameters)


@lru_cache(maxsize=48)
def _observe(candidate: Candidate, case: Case, layout: str) -> Observed:
    lacks = candidate.lacks(case.model)
    observed = candidate.run(case, layout, without=lacks)
    if "training" in observed:
        return observed
    gone = Problem("error", "it is missing, though the plain case has it")
    names = [name for name in MODELS[case.model].quantities if name not in lacks]
    found = {name: observed.get(name, gone) for name in [*names, *observed.keys() & {"inputs"}]}
    return aligned(found, expectation(candidate.subject, case))


def _measure(subject: Subject, case: Case, observed: Observed) -> dict[str, Measurement]:
    if isinstance(problem := observed.get("training"), Problem):
        return {"training": unmeasured("training", problem)}
    return {each.quantity: each for each in compare(observed, expectation(subject, case))}


@lru_cache(maxsize=48)
def _measure_dense(candidate: Candidate, case: Case) -> dict[str, Measurement]:
    return _measure(candidate.subject, case, _observe(candidate, case, "dense"))


class _Unchecked(InProcess):
    """The cases are known to be valid, and scikit-learn's checks take longer than its sums."""

    def run(self, mode: str | None, request: Request) -> Observed:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return super().run(mode, request)


@cache
def scikit_learn(strict: bool) -> Candidate:
    """The yardstick, which the built-in run judges too."""
    known = SUITE / "peers" / "scikit-learn.toml"
    source = Source(SKLEARN, in_process=True, precision="float64", deviations=known)
    (candidate,) = load(source, strict)
    return replace(candidate, adapter=_Unchecked(naive_bayes))


@lru_cache(maxsize=2)
def _yardstick(theirs: Candidate, case: Case) -> dict[str, Bounded]:
    """scikit-learn's values where it conforms. Where it departs, the reference alone judges."""
    observed, expected = _observe(theirs, case, "dense"), expectation(theirs.subject, case)
    return {
        name: Bounded(observed[name], expected.quantities[name].bound)
        for name, found in _measure_dense(theirs, case).items()
        if found.outcome == "passed"
    }


def judge(candidate: Candidate, case: Case) -> Judgement:
    subject = candidate.subject
    if reason := _why_unsupported(candidate, case):
        found = Measurement("", "unsupported", note=reason)
        clauses = _measured_clauses(case.model)
        return Judgement([Check((c,), found, _profiles(c, case.profiles)) for c in clauses], {})

    dense, found_dense = _observe(candidate, case, "dense"), _measure_dense(candidate, case)
    runs = [("dense", dense, found_dense)]
    # scikit-learn's checks on sparse batches would take most of a run.
    is_yardstick = candidate is scikit_learn(subject.strict)
    spares_sparse = is_yardstick and case != case.in_one_fit
    if not ("sparse" in candidate.lacks(case.model) or "training" in dense or spares_sparse):
        sparse = _observe(candidate, case, "sparse")
        new = {name: value for name, value in sparse.items() if not _same(value, dense.get(name))}
        runs.append(("sparse", new, _measure(subject, case, new)))

    checks = list(_charge(candidate, case, runs))
    measured = {"reference": [each for _, _, found in runs for each in found.values()]}
    checks += _rank(subject, case, runs, measured["reference"])
    checks += _lacking(candidate, case)
    has_twin = "scikit-learn" in MODELS[case.model].traits and not subject.follows(case.model)
    if has_twin and not is_yardstick and "training" not in dense:
        measured["scikit-learn"] = list(_against_yardstick(subject, case, runs))
    return Judgement(checks, measured)


Run = tuple[str, Observed, dict[str, Measurement]]  # a layout, and the values that were new in it


def _same(first: object, second: object) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return first.shape == second.shape and first.tobytes() == second.tobytes()
    return isinstance(first, Problem) and isinstance(second, Problem) and first == second


def _why_unsupported(candidate: Candidate, case: Case) -> str:
    subject = candidate.subject
    if case.model not in subject.models:
        return case.model
    if missing := candidate.missing(case):
        return f"{case.model}: {missing[0]}"
    if subject.follows(case.model):
        try:
            expectation(subject, case)
        except ValueError:
            return "cases that its conventions leave undefined"
    return ""


def _charge(candidate: Candidate, case: Case, runs: list[Run]) -> Iterator[Check]:
    subject, quantities = candidate.subject, MODELS[case.model].quantities
    textbook, is_clean, has_wrong_formula = replace(subject, strict=False), True, False
    circumstances = {axis: each.clause for axis, each in case.settings.items() if each.clause}
    for layout, observed, measurements in runs:
        for name, found in measurements.items():
            own = OTHER_CLAUSES.get(name) or quantities[name].clause
            profiles = _profiles(own, case.profiles)
            if not found.failed:
                yield _credit(own, found, profiles, case)
                continue
            is_clean, only, clause, loosely = False, _only_layout(name, layout, runs), own, found
            if only == "sparse" and own != INPUTS_STAY:
                clause = SPARSE
            elif own != INPUTS_STAY:
                blamed = (a for a in circumstances if _passes(candidate, case.without(a), name))
                clause = circumstances.get(next(blamed, ""), own)
            if found.outcome == "wrong" and subject.strict:
                loosely = _measure(textbook, case, {name: observed[name]})[name]
            if loosely.failed:
                has_wrong_formula |= own not in (*NOT_MATHS, INPUTS_STAY)
                yield Check((clause,), loosely, _profiles(clause, profiles), own, only)
                continue
            # After an earlier stage has gone wrong, this is its echo and no lack of accuracy.
            broken = (clause,) if has_wrong_formula else _addition(subject, case, found, runs[0][2])
            yield Check(broken, found, (FULL,), own, only)
            credited = tuple(p for p in profiles if p != FULL or not has_wrong_formula)
            yield _credit(own, loosely, credited, case)

    # These are measured by every quantity together, so a failure elsewhere leaves them open.
    if is_clean:
        outcomes = {found.outcome for _, _, each in runs for found in each.values()}
        overall = Measurement(
            "", min(outcomes, key=("unsupported", "inconclusive", "passed").index)
        )
        sees_inputs = not candidate.source.command
        others = [SPARSE] * (len(runs) > 1) + [INPUTS_STAY] * sees_inputs
        for clause in dict.fromkeys([*circumstances.values(), *others]):
            yield Check((clause,), overall, _profiles(clause, case.profiles))


def _credit(clause: str, found: Measurement, profiles: tuple[str, ...], case: Case) -> Check:
    """A right value passes its test, but credits its clause only if the case could break it."""
    is_idle = found.outcome == "passed" and not could_break(clause, case)
    return Check(() if is_idle else (clause,), found, profiles, clause)


def _only_layout(name: str, layout: str, runs: list[Run]) -> str:
    """This layout, if the quantity was right in the other."""
    if len(runs) == 1:
        return ""
    other = runs[layout == "dense"][2].get(name)
    if layout == "sparse":
        return "" if other and other.failed else layout
    return layout if other and not other.failed else ""


def _passes(candidate: Candidate, case: Case, name: str) -> bool:
    found = _measure_dense(candidate, case)
    return "training" not in found and not (name in found and found[name].failed)


def _addition(
    subject: Subject, case: Case, found: Measurement, dense: dict[str, Measurement]
) -> tuple[str, ...]:
    """The addition that a value breaks by being only as accurate as textbook code's."""
    own = MODELS[case.model]
    counts = [
        dense[n] for n, each in own.quantities.items() if n in dense and each.stage == "counts"
    ]
    if subject.precision == "float32" and any(each.failed for each in counts):
        return (FLOAT64_STATISTICS,)
    if found.worst and found.worst.bound == PROMISE:
        return (ACCURACY,)
    is_unclear = subject.precision == "float32" and len(counts) < 2
    return (own.stability_clause, FLOAT64_STATISTICS) if is_unclear else (own.stability_clause,)


def _rank(
    subject: Subject, case: Case, runs: list[Run], measured: list[Measurement]
) -> list[Check]:
    """Ranking is always measured, but float32 probabilities are not held to it."""
    expected, checks = expectation(subject, case), []
    assert expected.labels is not None
    assert expected.ranking
    for _, observed, found in runs:
        proba = observed.get("predict_proba")
        if isinstance(proba, np.ndarray) and found["predict_proba"].outcome == "passed":
            rank = partial(
                compare_ranking, proba, expected.labels, expected.ranking, expected.classes
            )
            ranking = expected.once("ranking", [proba], rank)
            if subject.mode == "fast" or subject.precision == proba.dtype.name == "float64":
                checks.append(Check((RANKING,), ranking, (FULL,), RANKING))
            measured.append(ranking if checks else ranking._replace(outcome="passed", ratio=0.0))
    return checks


def _against_yardstick(subject: Subject, case: Case, runs: list[Run]) -> Iterator[Measurement]:
    """Shown and never charged: two values within their bounds are within the sum of each other."""
    expected, yardstick = expectation(subject, case), _yardstick(scikit_learn(subject.strict), case)
    for _, observed, _ in runs:
        if "training" not in observed:
            yield from compare(observed, expected, yardstick)


def _lacking(candidate: Candidate, case: Case) -> Iterator[Check]:
    """What it lacks is unsupported. Beyond the maths it also fails, once, in the plain case."""
    own, is_plain = MODELS[case.model], case == Case(case.model, "plain")
    beyond_maths = tuple(profile for profile in case.profiles if profile != MATHS)
    for name, lack in candidate.lacks(case.model).items():
        clause = (
            own.quantities[name].clause if name in own.quantities else FEATURE_CLAUSES.get(name)
        )
        if candidate.subject.is_reference:  # it is the maths alone, and claims no more
            continue
        if is_plain and not lack.is_allowed:
            found = Measurement("", "error", note=f"{case.model} lacks {name} ({lack.reason})")
            charged = clause or CONSTRUCTOR
            yield Check((charged,), found, _profiles(charged, beyond_maths))
        if clause and (is_plain or name in own.quantities or name == "sparse"):
            found = Measurement("", "unsupported", note=f"{case.model}: {name}")
            yield Check((clause,), found, _profiles(clause, case.profiles))
    for name, value in candidate.subject.follows(case.model).items() if is_plain else ():
        clause, (ours, *_), _ = own.conventions[name]
        note = f"it declares the convention {name}={value}, where ours is {ours}"
        yield Check((clause,), Measurement("", "wrong", note=note), _profiles(clause, beyond_maths))
