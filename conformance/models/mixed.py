"""Mixed: categorical, Gaussian and Poisson columns, with missing cells.

A case's X is numbers, so that any language can read it: NaN is a missing cell, and `distributions`
says which columns are categories. `test_tables.py` has the words and the frames.
"""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, ClassVar

import mpmath
import numpy as np

from conformance.arithmetic.bounds import Array, Bounded, Bounds, gamma, log
from conformance.arithmetic.exact import Number, Rows, Training, weight
from conformance.models.descriptor import (
    ALPHAS,
    PRIORS,
    Choices,
    Convention,
    Conventions,
    CountingModel,
    Parameters,
    Quantity,
    Setting,
    quantities,
)
from conformance.models.gaussian import Gaussian, exact_moments
from conformance.specification import FULL, MATHS

DISTRIBUTIONS: dict[str, str | dict[int, str] | None] = {
    "gaussian": None,
    "categorical": "categorical",
    "poisson": "poisson",
    "mixed": {0: "categorical", 1: "poisson", 3: "categorical"},
}


def family_of(distributions: Any, j: int) -> str:
    named = distributions.get(j) if isinstance(distributions, dict) else distributions
    return str(named or "gaussian")


class MixedBounds(Bounds):
    def own_attributes(self) -> dict[str, Bounded]:
        present = self.sum_over_rows(self.model.present_count_, self.whole_weights)
        return {"present_count_": present, "class_log_prior_": self.log_prior}

    @cached_property
    def estimates(self) -> dict[int, dict[str, Bounded]]:
        """For each column that has had a value, its share of the fitted attributes."""
        model = self.model
        return {
            j: getattr(self, f"_{model.distributions_[j]}")(j, column)
            for j, column in model.columns_.items()
        }

    @property
    def _smoothing_error(self) -> Any:
        """Relative: of a weighted average of two numbers, whose weights are sums over rows."""
        return 4 * gamma(self.n_rows + 4, self.statistics_u)

    def _categorical(self, j: int, column: Any) -> dict[str, Bounded]:
        counts = np.array([column.counts[category] for category in column.categories()]).T
        count, alpha = self.sum_over_rows(counts, self.whole_weights), self.model.alpha_
        total = self.total(count)
        bottom = Bounded(total.value + alpha * counts.shape[1], total.bound)
        bound = self.log_ratio(Bounded(counts + alpha, count.bound), bottom)
        return {"feature_log_prob_": Bounded(self.model.feature_log_prob_[j], bound)}

    def _gaussian(self, j: int, column: Any) -> dict[str, Bounded]:
        mean, variance = self.model.theta_[:, j], self.model.var_[:, j]
        share = column.weight / column.weight.sum()
        centre = share @ column.mean
        overall = self.moments(centre, share @ (column.variance + (column.mean - centre) ** 2))
        own, real = (
            self.moments(mean, column.variance),
            column.weight / (column.weight + self.model.alpha_),
        )
        imaginary = self.model.alpha_ / (column.weight + self.model.alpha_)
        passed = real * own[1] + imaginary * overall[1]
        return {
            "theta_": Bounded(mean, np.where(column.weight > 0, own[0], overall[0])),
            "var_": Bounded(variance, passed + (self._smoothing_error + 2 * self.u) * variance),
        }

    def _poisson(self, j: int, column: Any) -> dict[str, Bounded]:
        rate = self.model.rate_[:, j]
        return {"rate_": Bounded(rate, (self._smoothing_error + 2 * self.u) * rate)}

    def score_errors(self, X: Array) -> tuple[Array, Array]:
        passed, magnitude = np.zeros((2, len(X), len(self.model.classes_)))
        for j, found in self.estimates.items():
            present = ~np.isnan(X[:, j].astype(float))
            errors = self._cell_errors(j, found, X[present, j, None].astype(float))
            passed[present] += errors[0]
            magnitude[present] += errors[1]
        return passed, magnitude

    def _cell_errors(self, j: int, found: dict[str, Bounded], x: Array) -> tuple[Any, Any]:
        if "feature_log_prob_" in found:
            (log_p, bound), shows = found["feature_log_prob_"], x == self.model.categories_[j]
            return shows @ bound.T, shows @ abs(log_p.T)
        if "rate_" in found:
            rate, bound = found["rate_"]
            if not rate.any():
                return 0, 0
            # Each cell is two terms, and so meets twice as many roundings.
            return (x + rate) * bound / rate, 2 * (x * (abs(log(rate)) + 1) + rate)
        (mean, mean_bound), (variance, variance_bound) = found["theta_"], found["var_"]
        if not variance.any():
            return 0, 0
        shift = mean_bound + self.u * (abs(mean) + abs(x))
        z, dz = abs(x - mean) / np.sqrt(variance), shift / np.sqrt(variance)
        passed = dz * (z + dz / 2) + variance_bound / variance * (z**2 + 1) / 2
        if not self.arithmetic.strict:  # the square may be multiplied out
            z = (abs(x) + abs(mean)) / np.sqrt(variance)
        return passed, z**2 + abs(log(variance)) + 2


def _exact_term(family: str, own: Rows, everyone: Rows, j: int, x: Number, alpha: Number) -> Number:
    """The rows are those that have a value in column j."""
    if family == "categorical":
        seen = {values[j] for _, values in everyone}
        alike = weight([row for row in own if row[1][j] == x])
        return mpmath.log((alike + alpha) / (weight(own) + alpha * len(seen))) if x in seen else 0
    centre, spread = exact_moments(everyone, j)
    mean, variance = exact_moments(own, j) if own else (centre, 0)
    if family == "poisson":
        rate = (weight(own) * mean + alpha * centre) / (weight(own) + alpha)
        return x * mpmath.log(rate) - rate if centre else 0
    if len({values[j] for _, values in everyone}) == 1:
        return 0
    variance = (weight(own) * variance + alpha * spread) / (weight(own) + alpha)
    return -(mpmath.log(2 * mpmath.pi * variance) + (x - mean) ** 2 / variance) / 2


def _unsmoothed_curves(column: Any, alpha: float) -> tuple[Array, Array]:
    return column.mean, column.variance


def _rate_with_counts(column: Any, adds_alpha: bool, alpha: float) -> Array:
    return np.asarray((column.total + alpha * adds_alpha) / column.weight)


class Mixed(CountingModel):
    name = "MixedNB"
    defaults: ClassVar = {
        "distributions": None,
        "alpha": 1.0,
        "fit_prior": True,
        "class_prior": None,
    }
    traits = frozenset({"kinds", "magnitudes", "priors"})
    stability_clause = "MIX-7"
    bounds = MixedBounds
    quantities = quantities(
        {
            "present_count_": Quantity("MIX-1", "counts"),
            "class_log_prior_": Quantity("PRIOR-1", "tables"),
        },
        joint_clause="MIX-5",
    )
    conventions: ClassVar = CountingModel.conventions | {
        "variance": Convention("MIX-3", ("N", "N-1")),
        # Where alpha goes in a numeric column: imaginary rows, a Poisson sum only, or nowhere.
        "smoothing": Convention("MIX-3", ("rows", "counts", "categories")),
    }
    axes: ClassVar = {
        "distributions": {
            name: Setting({"distributions": value}) for name, value in DISTRIBUTIONS.items()
        },
        "missing": {"none": Setting(), "cells": Setting()},
    }
    rotating_axes: ClassVar = {"alpha": ALPHAS, "priors": PRIORS}
    # An empty row, an empty column, a constant one, and one with two values in all.
    extra_settings: ClassVar = {"missing": {"extreme": Setting(least_profile=FULL)}}
    datasets: ClassVar = {"iris": MATHS}
    widest_shape = 33  # the reference works a column at a time
    changed: ClassVar = {"alpha": 30.0, "fit_prior": False}
    bad_parameters: ClassVar = [
        ("distributions", "uniform"),
        ("distributions", {99: "poisson"}),
        ("distributions", ["gaussian"]),
        ("alpha", [1.0, 2.0]),
        ("alpha", np.nan),
    ]

    def exact_score(self, training: Training, x: list[Number]) -> Number:
        score = training.log_prior
        for j, value in enumerate(x):
            own, others = ([r for r in rows if not mpmath.isnan(r[1][j])] for rows in training[:2])
            if own + others and not mpmath.isnan(value):
                family = family_of(training.parameters.get("distributions"), j)
                score += _exact_term(family, own, own + others, j, value, training.alpha(j))
        return score

    def draw(self, rng: np.random.Generator, tilt: Array) -> Array:
        return Gaussian().draw(rng, tilt)

    def adapt(self, dataset: str, X: Array, y: Array, n_training: int) -> Array:
        X[-1, :4] += 20  # a category that training never saw, or a far value
        return X + 10_000 if dataset == "offset" else X

    def for_choices(self, X: Array, dataset: str, choices: Choices) -> Array:
        chosen, row, column = dict(choices), np.arange(len(X))[:, None], np.arange(X.shape[1])
        distributions = DISTRIBUTIONS[chosen.get("distributions", "gaussian")]
        families = np.array([family_of(distributions, j) for j in range(X.shape[1])])
        X = np.where(families == "categorical", 7 * X.round() - 14, X)  # values, and no codes
        X = np.where(families == "poisson", np.floor(2 * abs(X)), X)
        if chosen.get("missing", "none") != "none":
            X[(row * (column + 2) + column) % 7 == 3] = np.nan
        if chosen.get("missing") == "extreme":
            X[:, 4], X[:, 1], X[2] = np.nan, 0, np.nan
            X[:, 2] = np.where(row[:, 0] % 50 == 4, X[:, 2], np.nan)
        return X

    def for_hashes(self, X: Array) -> tuple[Array, Parameters]:
        """A third of the columns follow each distribution, and some cells are missing."""
        X = X[:, :30]
        row, column = np.arange(len(X))[:, None], np.arange(X.shape[1])
        X = np.where(column % 3 == 0, np.floor(X) % 5, X)
        X[(row + 3 * column) % 11 == 0] = np.nan
        names = ["categorical", "gaussian", "poisson"]
        return X, {"distributions": {j: names[j % 3] for j in range(X.shape[1])}}

    def extra_cases(self, usual: list[Choices]) -> Iterator[tuple[str, Choices]]:
        plain: Choices = (("alpha", "one"), ("priors", "learned"))
        for turn, choices in enumerate(usual):
            family = list(DISTRIBUTIONS)[turn % len(DISTRIBUTIONS)]
            yield "generated", (*plain, ("distributions", family), ("missing", "extreme"), *choices)
        for choices in usual[:5]:
            yield "offset", (*plain, ("distributions", "mixed"), ("missing", "cells"), *choices)
        for family in DISTRIBUTIONS:
            for missing in ("none", "cells"):
                settings = (*plain, ("distributions", family), ("missing", missing), *usual[0])
                yield "generated", settings
            for shape in ("65x9x2", "21x33x3", "70x13x17"):
                yield shape, settings

    def follow(self, fitted: Any, conventions: Conventions) -> None:
        smoothing = conventions.get("smoothing", "rows")
        for j, column in fitted.columns_.items():
            family = fitted.distributions_[j]
            if family == "gaussian" and conventions.get("variance") == "N-1":
                if column.weight.min() <= 1:
                    raise ValueError("A class of weight 1 or less has no variance over N - 1.")
                column.variance = column.variance * (column.weight / (column.weight - 1))
            if family == "gaussian" and smoothing != "rows":
                if not column.variance.all():
                    raise ValueError("A class has no variance.")
                column.curves = partial(_unsmoothed_curves, column)
            if family == "poisson" and smoothing != "rows":
                if not (column.weight.all() and column.total.all()):
                    raise ValueError("A class has no rate.")
                column.rate = partial(_rate_with_counts, column, smoothing == "counts")
        fitted._estimate()
        super().follow(fitted, conventions)

    def close_calls(self) -> tuple[Array, Array, Array]:
        """Queries far along a column in which both classes are alike."""
        rng, y = np.random.default_rng(0), np.arange(40) % 2
        X = self.draw(rng, rng.normal(size=(2, 5))[y] / 2)
        alike, far = np.arange(40) // 2 % 2, 1e3 + rng.random(40)
        return np.column_stack([X, alike]), y, np.column_stack([X, far])
