"""Observe a fitted estimator, and measure each quantity against what is expected of it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from conformance.harness.data import Array
from conformance.harness.spec import QUANTITIES
from conformance.harness.tolerances import Bounded, Tolerances

Observed = dict[str, Any]  # quantity -> array, or the exception that it raised
LOG_METHODS = ("predict_log_proba", "predict_joint_log_proba")
IN_PRECISION = ("feature_log_prob_", "class_log_prior_", "predict_proba", *LOG_METHODS)


class Measurement(NamedTuple):
    """One quantity of one case. `error` and `bound` are those of the entry with the worst ratio."""

    quantity: str
    clause: str
    against: str
    ratio: float
    error: float = np.inf
    bound: float = 0.0
    largest_error: float = np.inf
    largest_ulps: float = np.inf
    note: str = ""
    same_labels: int = 0
    labels: int = 0

    @property
    def passed(self) -> bool:
        return self.ratio <= 1

    def __str__(self) -> str:
        detail = self.note or f"error {self.error:.3g}, bound {self.bound:.3g}"
        return f"{self.clause}: {self.quantity} against {self.against}: {detail}"


class Expectation(NamedTuple):
    model: str
    precision: str
    classes: Array
    quantities: dict[str, Bounded]
    label_slack: (
        Array  # (rows, classes): how far below the best a chosen class's probability may be
    )


def expect(tolerances: Tolerances, queries: Array, labels: Array | None = None) -> Expectation:
    quantities = tolerances.attributes | tolerances.predictions(queries)
    proba, bound = quantities["predict_proba"]
    winners = quantities["predict_joint_log_proba"].value.argmax(axis=1)
    slack = tolerances.capped(bound + bound[np.arange(len(proba)), winners, None])
    quantities["predict"] = Bounded(winners, 0)
    classes = tolerances.model.classes_
    if labels is not None:
        in_doubt = (proba.max(axis=1, keepdims=True) - proba <= slack).sum(axis=1) > 1
        accuracy = np.mean(classes[winners] == labels)
        quantities["score"] = Bounded(accuracy, in_doubt.mean() + 2 * tolerances.u)
    return Expectation(tolerances.name, tolerances.precision, classes, quantities, slack)


def observe(estimator: Any, expected: Expectation, queries: Any, labels: Any = None) -> Observed:
    """Every expected quantity, with labels as class indices and lists of tables side by side."""
    observed: Observed = {}
    index = {label: i for i, label in enumerate(expected.classes.tolist())}
    for name in expected.quantities:
        if name in LOG_METHODS and not hasattr(estimator, name):
            continue  # another test reports it as unsupported
        try:
            value = getattr(estimator, name)
            if not name.endswith("_"):
                value = value(queries, labels) if name == "score" else value(queries)
            if name in ("classes_", "predict"):
                value = np.array([index[label] for label in np.asarray(value).tolist()])
            observed[name] = np.hstack(value) if isinstance(value, list | tuple) else value
        except Exception as error:
            observed[name] = error
    return observed


def compare(
    observed: Observed,
    expected: Expectation,
    against: str = "reference",
    yardstick: Mapping[str, Bounded] | None = None,
) -> list[Measurement]:
    """Measure against the reference or, given a yardstick, against its values.

    A yardstick has rounding errors of its own, so its bounds are added.
    """
    measurements = []
    for name, got in observed.items():
        value, bound = expected.quantities[name]
        if yardstick is not None:
            if name not in yardstick:
                continue
            value, bound = yardstick[name].value, bound + yardstick[name].bound
        head = name, QUANTITIES[expected.model][name], against
        if isinstance(got, Exception):
            measurements.append(Measurement(*head, np.inf, note=describe(got)))
        elif np.shape(got) != np.shape(value):
            note = f"shape {np.shape(got)}, expected {np.shape(value)}"
            measurements.append(Measurement(*head, np.inf, note=note))
        elif name == "predict":
            measurements.append(_compare_labels(head, got, value, expected))
        else:
            precision = expected.precision if name in IN_PRECISION else "float64"
            measurements.append(Measurement(*head, *_worst(got, value, bound, precision)))
    return measurements


def _worst(
    got: Any, value: Any, bound: Any, precision: str
) -> tuple[float, float, float, float, float]:
    with np.errstate(all="ignore"):
        rounded = np.asarray(value, precision)
        error = np.abs(np.subtract(got, value, dtype=float)).ravel()
        if not error.max() < np.inf:  # equal infinities agree; NaN agrees with nothing
            error[np.isnan(error)] = np.inf
            error[np.ravel(np.isinf(got) & (got == rounded))] = 0
        if not error.any():
            return 0.0, 0.0, float(np.max(bound)), 0.0, 0.0
        bounds = np.ravel(bound) if np.size(bound) > 1 else np.full(len(error), np.max(bound))
        ratios = np.where(error > 0, error / bounds, 0)
        ulps = np.fmax.reduce(error / np.spacing(abs(rounded)).ravel(), initial=0)
    i = ratios.argmax()
    return float(ratios[i]), float(error[i]), float(bounds[i]), float(error.max()), float(ulps)


def _compare_labels(head: Any, got: Array, winners: Array, expected: Expectation) -> Measurement:
    """A different label's error is how much less probable the reference finds it."""
    proba, rows = expected.quantities["predict_proba"].value, np.arange(len(got))
    slack = np.maximum(expected.label_slack[rows, got], expected.label_slack[rows, winners])
    ratio, error, bound, largest, _ = _worst(
        proba[rows, got], proba[rows, winners], slack, "float64"
    )
    note = ""
    if ratio > 1:
        row = int((abs(proba[rows, got] - proba[rows, winners]) - slack).argmax())
        chosen, wanted = expected.classes[[got[row], winners[row]]].tolist()
        note = f"a row is labelled {chosen!r}, expected {wanted!r}"
    same = int(np.count_nonzero(got == winners))
    return Measurement(*head, ratio, error, bound, largest, 0.0, note, same, len(got))  # type: ignore[call-arg]


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"[:300]


class DisagreementError(AssertionError):
    """Some measurements lie outside their bounds."""

    def __init__(self, failed: list[Measurement]) -> None:
        super().__init__("\n".join(dict.fromkeys(map(str, failed))))
        self.failed = failed


def require(measurements: list[Measurement]) -> None:
    if failed := [measurement for measurement in measurements if not measurement.passed]:
        raise DisagreementError(failed)
