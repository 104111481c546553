"""Forward error bounds, computed from the case. docs/tolerances.md derives each rule.

Statistics are float64 in every implementation. Tables, scores and probabilities get the unit
roundoff of the implementation's precision. Each bound includes the reference's own rounding.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from conformance.harness.data import Array
from reference.bayes import log, log_posterior
from reference.bernoulli import binarize

U64 = 2.0**-53
UNIT_ROUNDOFF = {"float32": 2.0**-24, "float64": U64}
PROMISE = 1e-4


class Bounded(NamedTuple):
    value: Any
    bound: Any


def gamma(n: Any, u: float) -> Any:
    """The relative error that n roundings can build up."""
    return np.expm1(n * u)


def is_whole(values: Any) -> bool:
    return values is None or not np.any(np.asarray(values, dtype=float) % 1)


@dataclass(frozen=True)
class Tolerances:
    """The bounds around one fitted reference model."""

    model: Any
    n_rows: int  # in training
    whole_weights: bool
    whole_values: bool
    precision: str
    promises_accuracy: bool  # then 1e-4 caps the bound on probabilities

    @property
    def name(self) -> str:
        return type(self.model).__name__

    @property
    def u(self) -> float:
        return UNIT_ROUNDOFF[self.precision] + U64

    # Rule 1: sums

    def _sum(self, total: Array, whole: bool) -> Bounded:
        exact = whole and np.max(total) < 2**53
        return Bounded(total, total * (0 if exact else 2 * gamma(self.n_rows + 1, U64)))

    @cached_property
    def class_count(self) -> Bounded:
        return self._sum(self.model.class_count_, self.whole_weights)

    @cached_property
    def counts(self) -> Bounded:
        if self.name == "CategoricalNB":
            return self._sum(np.hstack(self.model.category_count_), self.whole_weights)
        whole = self.whole_weights and (self.whole_values or self.name == "BernoulliNB")
        return self._sum(self.model.feature_count_, whole)

    # Rule 2: logs of ratios

    def _log_ratio(self, top: Bounded, bottom: Bounded) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            inherited = sum(-np.log1p(-np.minimum(b / v, 1 - U64)) for v, b in (top, bottom))
            rounding = 4 * self.u * (1 + abs(log(top.value)) + abs(log(bottom.value)))
        return np.where(top.value > 0, inherited + rounding, 0.0)

    @cached_property
    def prior(self) -> Array:
        """The bound on the log prior, whether learned, uniform or given."""
        learned = self._log_ratio(self.class_count, _total(self.class_count))
        logged = np.nan_to_num(abs(self.model.class_log_prior_), posinf=0)
        return np.asarray(np.maximum(learned, 4 * self.u * (1 + logged)))

    def _share_of_class(self, count: Bounded, outcomes: Any) -> Array:
        """log((count + alpha) / (N_c + outcomes * alpha))."""
        alpha, (total, bound) = np.asarray(self.model.alpha), self.class_count
        bottom = Bounded(total[:, None] + outcomes * alpha, bound[:, None])
        return self._log_ratio(Bounded(count.value + alpha, count.bound), bottom)

    @cached_property
    def table(self) -> Bounded:
        model, (count, bound) = self.model, self.counts
        if self.name == "BernoulliNB":
            return Bounded(model.feature_log_prob_, self._share_of_class(self.counts, 2))
        if self.name == "CategoricalNB":
            sizes = model.n_categories_.repeat(model.n_categories_)
            table = np.hstack(model.feature_log_prob_)
            return Bounded(table, self._share_of_class(self.counts, sizes))
        if self.name == "ComplementNB":  # may be found by subtraction from the total
            count, bound = (1 - np.eye(len(count))) @ count, 2 * bound.sum(axis=0) + 0 * bound
        smoothed = Bounded(count + np.asarray(model.alpha), bound)
        total = _total(smoothed)
        error = self._log_ratio(smoothed, total)
        if getattr(model, "norm", False) and count.shape[1] > 1:
            scale = (log(total.value) - log(smoothed.value)).sum(axis=1, keepdims=True)
            slack = error.sum(axis=1, keepdims=True) / scale + gamma(count.shape[1] + 1, self.u)
            error = error / scale + model.feature_log_prob_ * slack
        return Bounded(model.feature_log_prob_, error)

    # Rule 3: means and variances

    def _moments(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        relative = 2 * gamma(self.n_rows + 4, U64)
        mean_error = relative * np.hypot(mean, np.sqrt(variance))
        return mean_error, relative * variance + mean_error * (2 * np.sqrt(variance) + mean_error)

    @cached_property
    def gaussian(self) -> dict[str, Bounded]:
        model = self.model
        mean_error, variance_error = self._moments(model.theta_, model.raw_var_)
        share = model.class_count_ / model.class_count_.sum()
        mean = share @ model.theta_
        overall = share @ (model.raw_var_ + (model.theta_ - mean) ** 2)
        epsilon_error = model.var_smoothing * self._moments(mean, overall)[1].max()
        return {
            "class_prior_": Bounded(
                model.class_prior_, model.class_prior_ * gamma(4 * self.n_rows + 4, U64)
            ),
            "theta_": Bounded(model.theta_, mean_error),
            "var_": Bounded(model.var_, variance_error + epsilon_error + 2 * U64 * model.var_),
            "epsilon_": Bounded(model.epsilon_, epsilon_error),
        }

    @cached_property
    def attributes(self) -> dict[str, Bounded]:
        model = self.model
        found = {
            "classes_": Bounded(np.arange(len(model.classes_)), 0),
            "n_features_in_": Bounded(model.n_features_in_, 0),
            "class_count_": self.class_count,
        }
        if self.name == "GaussianNB":
            return found | self.gaussian
        found["class_log_prior_"] = Bounded(model.class_log_prior_, self.prior)
        found["feature_log_prob_"] = self.table
        if self.name == "CategoricalNB":
            sizes = Bounded(model.n_categories_, 0)
            return found | {"category_count_": self.counts, "n_categories_": sizes}
        if self.name == "ComplementNB":
            total, bound = _total(Bounded(self.counts.value.T, self.counts.bound.T))
            found["feature_all_"] = Bounded(total.ravel(), bound.ravel())
        return found | {"feature_count_": self.counts}

    # Rule 4: scores

    def _score_errors(self, X: Array) -> tuple[Array, Array]:
        """What the tables pass on to each score, and the sum of its terms' magnitudes."""
        model = self.model
        if self.name == "GaussianNB":
            return self._gaussian_score_errors(X.astype(float))
        table, error = self.table
        if self.name == "BernoulliNB":
            on, absent = binarize(X, model.threshold_), abs(model.absent_log_prob_)
            slack = self.counts.bound + self.class_count.bound[:, None]  # N_c - N_cj
            absent_error = self._share_of_class(Bounded(model.absent_count_, slack), 2)
            magnitude = on @ (abs(table) + absent).T + absent.sum(axis=1)
            return on @ error.T + (1 - on) @ absent_error.T, magnitude
        if self.name == "CategoricalNB":
            known = X < model.n_categories_
            columns = model.n_categories_.cumsum() - model.n_categories_ + (X * known).astype(int)
            passed, magnitude = ((t[:, columns] * known).sum(axis=2).T for t in (error, abs(table)))
            return passed, magnitude
        return X @ error.T, X @ abs(table).T

    def _gaussian_score_errors(self, X: Array) -> tuple[Array, Array]:
        model = self.model
        passed, magnitude = np.zeros((2, len(X), len(model.classes_)))
        for c in np.flatnonzero(np.isfinite(model.class_log_prior_) & (not model.no_evidence_)):
            mean, variance = model.theta_[c], model.var_[c]
            shift = self.gaussian["theta_"].bound[c] + self.u * (abs(mean) + abs(X))
            z, dz = abs(X - mean) / np.sqrt(variance), shift / np.sqrt(variance)
            stretch = self.gaussian["var_"].bound[c] / variance
            passed[:, c] = (dz * (z + dz / 2) + stretch * (z**2 + 1) / 2).sum(axis=1)
            magnitude[:, c] = (z**2 + abs(log(variance)) + 2).sum(axis=1) / 2
        return passed, magnitude

    def joint(self, X: Array) -> Bounded:
        joint = self.model.predict_joint_log_proba(X)
        passed, magnitude = self._score_errors(X)
        if self.name != "ComplementNB":
            passed, magnitude = passed + self.prior, magnitude + abs(self.model.class_log_prior_)
        bound = passed + gamma(X.shape[1] + 6, self.u) * magnitude
        return Bounded(joint, np.where(np.isfinite(joint), bound, 0.0))

    # Rule 5: normalising

    def predictions(self, X: Array) -> dict[str, Bounded]:
        joint, error = self.joint(X)
        logs = log_posterior(joint)
        with np.errstate(invalid="ignore"):
            highest = -np.logaddexp(0, _log_sum_of_others(joint - error) - (joint + error))
            lowest = -np.logaddexp(0, _log_sum_of_others(joint + error) - (joint - error))
            steps = 4 * abs(joint.max(axis=1, keepdims=True)) + 2 * abs(logs) + joint.shape[1] + 8
            highest, lowest = np.minimum(highest, 0) + self.u * steps, lowest - self.u * steps
            log_bound = np.where(np.isfinite(logs), np.maximum(highest - logs, logs - lowest), 0)
            proba = np.exp(logs)
            bound = np.maximum(np.exp(np.minimum(highest, 1)) - proba, proba - np.exp(lowest))
        bound = np.where(np.isfinite(logs), bound + np.finfo(self.precision).tiny, 0)
        return {
            "predict_joint_log_proba": Bounded(joint, error),
            "predict_log_proba": Bounded(logs, log_bound),
            "predict_proba": Bounded(proba, self.capped(bound)),
        }

    def capped(self, bound: Array) -> Array:
        return np.minimum(bound, PROMISE) if self.promises_accuracy else bound


def _total(terms: Bounded) -> Bounded:
    """The sum along the last axis."""
    total = terms.value.sum(axis=-1, keepdims=True)
    rounding = 2 * gamma(terms.value.shape[-1], U64) * total
    return Bounded(total, terms.bound.sum(axis=-1, keepdims=True) + rounding)


def _log_sum_of_others(scores: Array) -> Array:
    """For each column, the log of the sum of exp over the other columns."""
    padded = np.pad(scores, [(0, 0), (1, 1)], constant_values=-np.inf)
    before = np.logaddexp.accumulate(padded, axis=1)[:, :-2]
    after = np.logaddexp.accumulate(padded[:, ::-1], axis=1)[:, ::-1][:, 2:]
    others: Array = np.logaddexp(before, after)
    return others
