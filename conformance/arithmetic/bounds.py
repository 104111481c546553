"""Forward error bounds, computed from the case. docs/tolerances.md derives each rule.

These are the rules that models share. Each file in `models/` puts them together for its own
formula. Every bound includes the reference's own rounding.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

U64 = 2.0**-53
UNIT_ROUNDOFF = {"float32": 2.0**-24, "float64": U64}
PROMISE = 1e-4


class Bounded(NamedTuple):
    value: Any  # an array or a number
    bound: Any


class Arithmetic(NamedTuple):
    """What an implementation's rounding is allowed to do."""

    precision: str  # of tables, scores and probabilities
    strict: bool = True  # statistics are float64, and no formula cancels; else textbook code
    promises_accuracy: bool = False  # then 1e-4 caps the bound on probabilities


def gamma(n: Any, u: float) -> Any:
    """The relative error that n roundings can build up."""
    return np.expm1(n * u)


def log(values: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.log(values)


def is_whole(values: Any) -> bool:
    return values is None or not np.any(np.asarray(values, dtype=float) % 1)


@dataclass(frozen=True)
class Bounds(ABC):
    """The bounds around one fitted reference model."""

    model: Any
    n_rows: int  # in training
    whole_weights: bool
    whole_values: bool
    arithmetic: Arithmetic
    forgotten: float = 0.0  # the most that rows since forgotten can have added to one count

    @abstractmethod
    def own_attributes(self) -> dict[str, Bounded]:
        """The fitted attributes, but for those that every model has."""

    @abstractmethod
    def score_errors(self, X: Array) -> tuple[Array, Array]:
        """What the tables pass on to each score, and the sum of its terms' magnitudes."""

    @property
    def u(self) -> float:
        return UNIT_ROUNDOFF[self.arithmetic.precision] + U64

    @property
    def statistics_u(self) -> float:
        return U64 if self.arithmetic.strict else UNIT_ROUNDOFF[self.arithmetic.precision]

    @cached_property
    def attributes(self) -> dict[str, Bounded]:
        return {
            "classes_": Bounded(np.arange(len(self.model.classes_)), 0),
            "n_features_in_": Bounded(self.model.n_features_in_, 0),
            "class_count_": self.class_count,
            **self.own_attributes(),
        }

    # Rule 1: sums

    def sum_over_rows(self, total: Array, whole: bool) -> Bounded:
        exact = whole and np.max(total) + self.forgotten < 1 / self.statistics_u
        relative = 0 if exact else 2 * gamma(self.n_rows + 1, self.statistics_u)
        return Bounded(total, (total + self.forgotten) * relative)

    def total(self, terms: Bounded) -> Bounded:
        """The sum along the last axis."""
        total = terms.value.sum(axis=-1, keepdims=True)
        rounding = 2 * gamma(terms.value.shape[-1], self.statistics_u) * total
        return Bounded(total, terms.bound.sum(axis=-1, keepdims=True) + rounding)

    @cached_property
    def class_count(self) -> Bounded:
        return self.sum_over_rows(self.model.class_count_, self.whole_weights)

    # Rule 2: logs of ratios

    def log_ratio(self, top: Bounded, bottom: Bounded) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            inherited = sum(-np.log1p(-np.minimum(b / v, 1 - U64)) for v, b in (top, bottom))
            rounding = 4 * self.u * (1 + abs(log(top.value)) + abs(log(bottom.value)))
        return np.where(top.value > 0, inherited + rounding, 0.0)

    def share_of_class(self, count: Bounded, outcomes: Any) -> Array:
        """The bound on log((count + alpha) / (N_c + outcomes * alpha))."""
        alpha, (total, bound) = np.asarray(self.model.alpha), self.class_count
        bottom = Bounded(total[:, None] + outcomes * alpha, bound[:, None])
        return self.log_ratio(Bounded(count.value + alpha, count.bound), bottom)

    @cached_property
    def log_prior(self) -> Bounded:
        """Whether learned, uniform or given."""
        value = self.model.class_log_prior_
        learned = self.log_ratio(self.class_count, self.total(self.class_count))
        given = 4 * self.u * (1 + np.nan_to_num(abs(value), posinf=0))
        return Bounded(value, np.maximum(learned, given))

    # Rule 3: means and variances

    def moments(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        relative = 2 * gamma(self.n_rows + 4, self.statistics_u)
        mean_error = relative * np.hypot(mean, np.sqrt(variance))
        if not self.arithmetic.strict:  # the mean square less the squared mean
            return mean_error, 3 * relative * (mean**2 + variance)
        return mean_error, relative * variance + mean_error * (2 * np.sqrt(variance) + mean_error)

    # Rule 4: scores

    @property
    def prior_in_scores(self) -> Bounded:
        return self.log_prior

    def joint(self, X: Array) -> Bounded:
        joint = self.model.predict_joint_log_proba(X)
        (passed, magnitude), (prior, prior_error) = self.score_errors(X), self.prior_in_scores
        bound = passed + prior_error + gamma(X.shape[1] + 6, self.u) * (magnitude + abs(prior))
        return Bounded(joint, np.where(np.isfinite(joint), bound, 0.0))

    # Rule 5: normalising

    def posterior(self, X: Array) -> Posterior:
        return Posterior(self.joint(X), self.model.predict_log_proba(X), self.arithmetic)

    def predictions(self, X: Array) -> dict[str, Bounded]:
        return self.posterior(X).quantities()


@dataclass(frozen=True)
class Posterior:
    """How far the scores' errors, and then normalising, can move each probability."""

    joint: Bounded
    logs: Array  # the reference's log probabilities
    arithmetic: Arithmetic

    @cached_property
    def _extremes(self) -> tuple[Array, Array]:
        joint, error = self.joint
        with np.errstate(invalid="ignore"):
            lowest = -np.logaddexp(0, _log_sum_of_others(joint + error) - (joint - error))
            highest = -np.logaddexp(0, _log_sum_of_others(joint - error) - (joint + error))
        return lowest, np.minimum(highest, 0)

    def log_range(self, precision: str) -> tuple[Array, Array]:
        """The least and greatest log probabilities, when normalising is done in this precision."""
        joint, (lowest, highest) = self.joint.value, self._extremes
        steps = 4 * abs(joint.max(axis=1, keepdims=True)) + 2 * abs(self.logs) + joint.shape[1] + 8
        rounding = np.where(np.isfinite(self.logs), steps, 0) * (UNIT_ROUNDOFF[precision] + U64)
        return lowest - rounding, highest + rounding

    def quantities(self) -> dict[str, Bounded]:
        logs, proba, precision = self.logs, np.exp(self.logs), self.arithmetic.precision
        lowest, highest = self.log_range(precision)
        with np.errstate(invalid="ignore"):
            log_bound = np.where(np.isfinite(logs), np.maximum(highest - logs, logs - lowest), 0)
            bound = np.maximum(np.exp(np.minimum(highest, 1)) - proba, proba - np.exp(lowest))
        bound = np.where(np.isfinite(logs), bound + np.finfo(precision).tiny, 0)
        return {
            "predict_joint_log_proba": self.joint,
            "predict_log_proba": Bounded(logs, log_bound),
            "predict_proba": Bounded(proba, self.capped(bound)),
        }

    def capped(self, bound: Array) -> Array:
        return np.minimum(bound, PROMISE) if self.arithmetic.promises_accuracy else bound


def _log_sum_of_others(scores: Array) -> Array:
    """For each column, the log of the sum of exp over the other columns."""
    padded = np.pad(scores, [(0, 0), (1, 1)], constant_values=-np.inf)
    before = np.logaddexp.accumulate(padded, axis=1)[:, :-2]
    after = np.logaddexp.accumulate(padded[:, ::-1], axis=1)[:, ::-1][:, 2:]
    others: Array = np.logaddexp(before, after)
    return others
