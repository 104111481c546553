"""Measure each observed quantity against what is expected of it."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from conformance.adapters import driver
from conformance.adapters.driver import Observed, Problem
from conformance.arithmetic.bounds import Array, Bounded, Bounds
from conformance.arithmetic.ranking import MOST_AUC_CHANGE, areas
from conformance.judging.expectations import Expectation, expect
from conformance.matrix.datasets import sample
from conformance.models import MODELS

# The ways to fail: a wrong value or behaviour, an exception, the end of the process, a hang.
KINDS = ("wrong", "error", "crash", "timeout")
LABELS = ("classes_", "predict")


class Entry(NamedTuple):
    """One number of an array."""

    position: tuple[int, ...]
    got: float
    expected: float
    bound: float

    @property
    def error(self) -> float:
        if self.got == self.expected:
            return 0.0
        return np.inf if np.isnan(error := abs(self.got - self.expected)) else error


class Measurement(NamedTuple):
    """One quantity of one case, or the outcome of a test that measures none."""

    quantity: str
    outcome: str  # "passed", "inconclusive", "unsupported" or one of KINDS
    worst: Entry | None = None  # the largest error; among those out of bounds, if there are any
    largest_error: float = np.inf
    ratio: float = np.inf  # the largest of error / bound
    note: str = ""
    output: str = ""
    same_labels: int = 0
    labels: int = 0

    @property
    def failed(self) -> bool:
        return self.outcome in KINDS

    def __str__(self) -> str:
        if self.note or not self.worst:
            return f"{self.quantity}: {self.note}" if self.quantity else self.note
        position, got, expected, bound = self.worst
        entry = f"{self.quantity}{list(position) if position else ''}"
        digits = next((n for n in (6, 9, 12) if f"{got:.{n - 2}g}" != f"{expected:.{n - 2}g}"), 17)
        return f"{entry} is {got:.{digits}g}, expected {expected:.{digits}g} within {bound:.2g}"


def unmeasured(quantity: str, problem: Problem) -> Measurement:
    return Measurement(quantity, problem.kind, note=problem.message, output=problem.output)


def aligned(observed: Observed, expected: Expectation) -> Observed:
    """With labels as class indices, and classes in the reference's order whatever theirs."""
    index = {label: i for i, label in enumerate(expected.classes.tolist())}
    found = dict(observed)
    for name in LABELS:
        if isinstance(labels := found.get(name), np.ndarray):
            try:
                codes = [index[label] for label in labels.ravel().tolist()]
                found[name] = np.array(codes, dtype=int).reshape(labels.shape)
            except (KeyError, TypeError) as label:
                found[name] = Problem("wrong", f"it holds {label}, which is not one of the labels")
    order, ours = found.get("classes_"), list(range(len(index)))
    if isinstance(order, np.ndarray) and order.tolist() != ours == sorted(order.ravel().tolist()):
        for name in found.keys() & expected.quantities.keys():
            axis, value = MODELS[expected.model].quantities[name].class_axis, found[name]
            shape = np.shape(expected.quantities[name].value)
            if axis is not None and isinstance(value, np.ndarray) and value.shape == shape:
                found[name] = value.take(order.ravel().argsort(), axis)
    return found


def compare(
    observed: Observed, expected: Expectation, yardstick: Mapping[str, Bounded] | None = None
) -> list[Measurement]:
    """Measure aligned values against the reference or, given a yardstick, against its values.

    A yardstick has rounding errors of its own, so its bounds are added.
    """
    measurements = []
    for name, got in observed.items():
        if yardstick is not None and name not in yardstick:
            continue
        if isinstance(got, Problem):
            measurements.append(unmeasured(name, got))
            continue
        theirs = None if yardstick is None else yardstick[name]
        arrays = [got] if theirs is None else [got, theirs.value]
        judge = partial(_compare_one, name, got, expected, theirs)
        measurements.append(expected.once(name, arrays, judge))
    return measurements


def _compare_one(
    name: str, got: Array, expected: Expectation, yardstick: Bounded | None
) -> Measurement:
    value, bound = expected.quantities[name]
    if yardstick is not None:
        value, bound = yardstick.value, bound + yardstick.bound
    if got.dtype.kind not in "biuf":
        return Measurement(name, "wrong", note=f"it holds {got.dtype} values")
    if got.shape != np.shape(value) and not got.size == np.size(value) == 1:
        note = f"it has shape {got.shape}, expected {np.shape(value)}"
        return Measurement(name, "wrong", note=note)
    if name == "predict":
        return _compare_labels(got, value, expected)
    return _measure(name, got, Bounded(value, bound), expected)


def _measure(name: str, got: Array, wanted: Bounded, expected: Expectation | None) -> Measurement:
    """Without an expectation, no bound is too wide."""
    value, bound = np.asarray(wanted.value), np.asarray(wanted.bound)
    got = got.reshape(value.shape)
    bound = np.broadcast_to(bound, value.shape) if bound.shape != value.shape else bound
    with np.errstate(all="ignore"):
        error = np.abs(np.subtract(got.ravel(), value.ravel(), dtype=float))
        largest = error.item(i := error.argmax())
        if not largest < np.inf:  # equal infinities agree; NaN agrees with nothing
            rounded = value.astype(expected.precision if expected else float)
            error[np.isnan(error)] = np.inf
            error[np.ravel(np.isinf(got) & (got == rounded))] = 0
            largest = error.item(i := error.argmax())
        ratio = float(np.fmax.reduce(error / bound.ravel(), initial=0)) if largest else 0.0
    outcome = "passed"
    if ratio > 1 or largest == np.inf:
        outcome, i = "wrong", np.where(error >= bound.ravel(), error, 0).argmax()
    elif expected and largest > 1e-3 and np.any(error > np.ravel(expected.widest(name))):
        outcome = "inconclusive"
    position = tuple(map(int, np.unravel_index(i, value.shape))) if value.ndim else ()
    entry = Entry(position, float(got.item(i)), float(value.item(i)), float(bound.item(i)))
    return Measurement(name, outcome, entry, largest, ratio)


def _compare_labels(got: Array, winners: Array, expected: Expectation) -> Measurement:
    """A different label's error is how much less probable the reference finds it."""
    same = int(np.count_nonzero(got == winners))
    if same == got.size:
        return Measurement("predict", "passed", None, 0.0, 0.0, same_labels=same, labels=same)
    proba, rows = expected.quantities["predict_proba"].value, np.arange(len(got))
    slack = np.maximum(expected.label_slack[rows, got], expected.label_slack[rows, winners])
    found = _measure("predict", proba[rows, got], Bounded(proba[rows, winners], slack), expected)
    assert found.worst
    (row,) = found.worst.position
    chosen, wanted = expected.classes[[got[row], winners[row]]].tolist()
    note = f"row {row} is labelled {chosen!r}, expected {wanted!r}"
    return found._replace(note=note, same_labels=same, labels=len(got))


def compare_ranking(proba: Array, codes: Array, wanted: Bounded, classes: Array) -> Measurement:
    """How far each class's AUC has moved beyond its doubt. `codes` are the rows' true classes."""
    moved, (value, doubt) = areas(proba, codes), wanted
    nearest = np.clip(moved, value - doubt, value + doubt)
    found = _measure("ranking", moved, Bounded(nearest, MOST_AUC_CHANGE), None)
    if not found.failed or not found.worst:
        return found
    (c,) = found.worst.position
    got, expected = moved[c], value[c]
    flat = np.count_nonzero((proba[:, c] == 0) | (proba[:, c] == 1))
    note = (
        f"rounding moves the AUC of class {classes.tolist()[c]!r} from {expected:.4f} to {got:.4f};"
        f" {flat:,} of its {len(proba):,} probabilities are exactly 0 or 1 in {proba.dtype}"
    )
    return found._replace(note=note)


def observe(estimator: Any, expected: Expectation, queries: Any) -> Observed:
    """Every expected quantity of an estimator in this process.

    What its class never has is left out, since the plain case of the matrix charges that once.
    """
    names = [name for name in MODELS[expected.model].quantities if name in expected.quantities]
    observed = driver.observe(estimator, names, queries)
    if missing := [name for name in names if name not in observed]:
        plain = type(estimator)().fit(*sample(expected.model))
        gone = [name for name in missing if hasattr(plain, name)]
        observed |= dict.fromkeys(gone, Problem("error", "it is missing"))
    return aligned(observed, expected)


class DisagreementError(AssertionError):
    """Some measurements did not pass."""

    def __init__(self, measurements: list[Measurement]) -> None:
        super().__init__("\n".join(map(str, measurements)))
        self.measurements = measurements


def require(measurements: list[Measurement]) -> None:
    failed = [each for each in measurements if each.failed]
    if not_passed := failed or [each for each in measurements if each.outcome != "passed"]:
        raise DisagreementError(not_passed)


def require_agreement(estimator: Any, bounds: Bounds, X: Array, given: Any = None) -> None:
    """Hold every attribute, and every prediction for X (in the `given` form), to its bound."""
    expected = expect(bounds, X)
    require(compare(observe(estimator, expected, X if given is None else given), expected))


def require_within(quantity: str, got: Any, value: Any, bound: Any) -> None:
    """Hold one array to a bound on each entry's absolute error."""
    got, value = np.asarray(got), np.asarray(value, dtype=float)
    if got.shape != value.shape:
        raise AssertionError(f"{quantity} has shape {got.shape}, expected {value.shape}")
    if got.size:
        require([_measure(quantity, got, Bounded(value, bound), None)])
