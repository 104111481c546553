"""Gaussian: each feature follows a bell curve."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import mpmath
import numpy as np

from conformance.arithmetic.bounds import Array, Bounded, Bounds, gamma, log
from conformance.arithmetic.exact import Number, Rows, Training, weight
from conformance.models.descriptor import (
    Choices,
    Convention,
    Conventions,
    Model,
    Parameters,
    Quantity,
    Setting,
    priors_with_zero,
    quantities,
    rising_priors,
)
from conformance.specification import DOCUMENTED, FULL, MATHS


class GaussianBounds(Bounds):
    @cached_property
    def curves(self) -> dict[str, Bounded]:
        model, u = self.model, self.statistics_u
        mean_error, variance_error = self.moments(model.theta_, model.raw_var_)
        share = model.class_count_ / model.class_count_.sum()
        mean = share @ model.theta_
        overall = share @ (model.raw_var_ + (model.theta_ - mean) ** 2)
        epsilon_error = model.var_smoothing * self.moments(mean, overall)[1].max()
        if not self.arithmetic.strict:  # a declared epsilon rounds too
            epsilon_error += u * model.epsilon_
        return {
            "theta_": Bounded(model.theta_, mean_error),
            "var_": Bounded(model.var_, variance_error + epsilon_error + 2 * u * model.var_),
            "epsilon_": Bounded(model.epsilon_, epsilon_error),
        }

    def own_attributes(self) -> dict[str, Bounded]:
        prior, relative = self.model.class_prior_, gamma(4 * self.n_rows + 4, self.statistics_u)
        return self.curves | {"class_prior_": Bounded(prior, prior * relative)}

    def score_errors(self, X: Array) -> tuple[Array, Array]:
        model, X = self.model, X.astype(float)
        passed, magnitude = np.zeros((2, len(X), len(model.classes_)))
        for c in np.flatnonzero(np.isfinite(model.class_log_prior_) & (not model.no_evidence_)):
            mean, variance = model.theta_[c], model.var_[c]
            shift = self.curves["theta_"].bound[c] + self.u * (abs(mean) + abs(X))
            z, dz = abs(X - mean) / np.sqrt(variance), shift / np.sqrt(variance)
            stretch = self.curves["var_"].bound[c] / variance
            passed[:, c] = (dz * (z + dz / 2) + stretch * (z**2 + 1) / 2).sum(axis=1)
            if not self.arithmetic.strict:  # the square may be multiplied out
                z = (abs(X) + abs(mean)) / np.sqrt(variance)
            magnitude[:, c] = (z**2 + abs(log(variance)) + 2).sum(axis=1) / 2
        return passed, magnitude


def exact_moments(rows: Rows, j: int) -> tuple[Number, Number]:
    mean = mpmath.fsum(w * values[j] for w, values in rows) / weight(rows)
    return mean, mpmath.fsum(w * (values[j] - mean) ** 2 for w, values in rows) / weight(rows)


class Gaussian(Model):
    name = "GaussianNB"
    defaults: ClassVar = {"priors": None, "var_smoothing": 1e-9}
    traits = frozenset({"scikit-learn", "magnitudes", "measurements", "priors"})
    smoothing, priors, stability_clause = "var_smoothing", "priors", "GAUSS-7"
    bounds = GaussianBounds
    quantities = quantities(
        {
            "theta_": Quantity("GAUSS-1", "counts"),
            "class_prior_": Quantity("PRIOR-1", "tables"),
            "epsilon_": Quantity("GAUSS-2", "tables", None),
            "var_": Quantity("GAUSS-2", "tables"),
        },
        joint_clause="GAUSS-3",
    )
    conventions: ClassVar = {
        "variance": Convention("GAUSS-2", ("N", "N-1")),
        "epsilon": Convention("GAUSS-2", ("relative",), takes_a_number=True),
        "prior": Convention("PRIOR-1", ("plain", "add-one")),  # it has no alpha to add
    }
    axes: ClassVar = {
        "var_smoothing": {
            "default": Setting({"var_smoothing": 1e-9}),
            "large": Setting({"var_smoothing": 0.1}),
        },
        "priors": {
            "learned": Setting(),
            "given": Setting({"priors": rising_priors}),
            "with_zero": Setting({"priors": priors_with_zero}, DOCUMENTED),
        },
    }
    extra_settings: ClassVar = {"var_smoothing": {"zero": Setting({"var_smoothing": 0.0})}}
    datasets: ClassVar = {
        "generated": MATHS,
        "offset": FULL,
        "digits": FULL,  # its constant pixels have no variance but epsilon
        "iris": MATHS,
        "wine": MATHS,
        "breast_cancer": MATHS,
    }
    changed: ClassVar = {"var_smoothing": 0.5, "priors": [0.1, 0.1, 0.8]}
    bad_parameters: ClassVar = [
        ("var_smoothing", -1),
        ("var_smoothing", np.inf),
        ("priors", [0.5, 0.6]),
    ]

    def exact_score(self, training: Training, x: list[Number]) -> Number:
        if not training.own:
            return -mpmath.inf
        largest = max(exact_moments(training.own + training.others, j)[1] for j in range(len(x)))
        score = training.log_prior
        for j, value in enumerate(x if largest else []):  # alike rows leave only the prior
            mean, variance = exact_moments(training.own, j)
            variance += training.parameters.get("var_smoothing", 1e-9) * largest
            score -= (mpmath.log(2 * mpmath.pi * variance) + (value - mean) ** 2 / variance) / 2
        return score

    def draw(self, rng: np.random.Generator, tilt: Array) -> Array:
        return (tilt + rng.normal(size=tilt.shape)).astype(np.float32).astype(float)

    def adapt(self, dataset: str, X: Array, y: Array, n_training: int) -> Array:
        return X + 10_000 if dataset == "offset" else X

    def between(self, dataset: str, X: Array, y: Array, first: Array, second: Array) -> Array:
        """Bisect each pair of rows until it is a close call: real rows leave this model certain."""
        model, near, far = self.reference().fit(X, y), first, second
        label, middle = model.predict(near), near
        for _ in range(40):
            undecided = model.predict_proba(middle).max(axis=1, keepdims=True) < 0.9
            middle = np.where(undecided, middle, (near + far) / 2)
            same = (model.predict(middle) == label)[:, None]
            near, far = np.where(same, middle, near), np.where(same, far, middle)
        return middle

    # No textbook says what epsilon is with weights or in batches. So the maths profile judges
    # those with no epsilon at all.

    for_weights_and_batches = (("var_smoothing", "zero"),)

    def extra_cases(self, usual: list[Choices]) -> Iterator[tuple[str, Choices]]:
        for dataset in ("generated", "iris"):
            for choices in usual:
                yield dataset, (("var_smoothing", "zero"), ("priors", "learned"), *choices)

    def least_profile(self, choices: Choices) -> str:
        chosen = dict(choices)
        is_simple = (chosen.get("weights", "none"), chosen.get("batching", "fit")) == (
            "none",
            "fit",
        )
        return MATHS if is_simple or chosen.get("var_smoothing") == "zero" else FULL

    def needs(self, parameters: Parameters, X: Array, conventions: Conventions) -> set[str]:
        """A fixed epsilon stands in for `var_smoothing`, unless the case is about that."""
        needed = super().needs(parameters, X, conventions)
        is_fixed = conventions.get("epsilon", "relative") != "relative"
        return (
            needed - {"var_smoothing"}
            if is_fixed and not parameters.get("var_smoothing")
            else needed
        )

    def follow(self, fitted: Any, conventions: Conventions) -> None:
        if conventions.get("variance") == "N-1":
            n = fitted.class_count_[:, None]
            if n.min() <= 1:
                raise ValueError("A class of weight 1 or less has no variance over N - 1.")
            fitted.raw_var_ = fitted.raw_var_ * (n / (n - 1))
        if (epsilon := conventions.get("epsilon", "relative")) != "relative":
            fitted.epsilon_ = epsilon
        fitted.var_ = fitted.raw_var_ + fitted.epsilon_
        if conventions.get("prior") == "add-one" and fitted.priors is None:
            fitted.class_prior_ = (fitted.class_count_ + 1) / (fitted.class_count_ + 1).sum()
            fitted.class_log_prior_ = log(fitted.class_prior_)

    def close_calls(self) -> tuple[Array, Array, Array]:
        """Queries far off a constant column, whose huge terms hide the others."""
        rng, y = np.random.default_rng(0), np.arange(40) % 2
        X = self.draw(rng, rng.normal(size=(2, 5))[y] / 2)
        return np.column_stack([X, np.ones(40)]), y, np.column_stack([X, 1 + rng.random(40)])
