"""Bernoulli: each feature is on or off."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import mpmath
import numpy as np

from conformance.arithmetic.bounds import U64, Array, Bounded, Bounds
from conformance.arithmetic.exact import Number, Training, weight
from conformance.models.descriptor import (
    ALPHAS,
    PRIORS,
    Choices,
    Conventions,
    CountingModel,
    Parameters,
    Quantity,
    Setting,
    quantities,
)
from conformance.oracle import reference

# Given as 0s and 1s, so that an implementation without `binarize` can run them.
BINARY = ("plain", "many_classes", "tall", "one_query", "many_queries")


def is_binary(X: Array) -> bool:
    return bool(np.all((X == 0) | (X == 1)))


class BernoulliBounds(Bounds):
    @cached_property
    def counts(self) -> Bounded:
        return self.sum_over_rows(self.model.feature_count_, self.whole_weights)

    @cached_property
    def table(self) -> Bounded:
        return Bounded(self.model.feature_log_prob_, self.share_of_class(self.counts, 2))

    def own_attributes(self) -> dict[str, Bounded]:
        tables = {"class_log_prior_": self.log_prior, "feature_log_prob_": self.table}
        return {"feature_count_": self.counts, **tables}

    def score_errors(self, X: Array) -> tuple[Array, Array]:
        model, (table, error) = self.model, self.table
        on, absent = reference.bernoulli.binarize(X, model.threshold_), abs(model.absent_log_prob_)
        slack = self.counts.bound + self.class_count.bound[:, None]  # N_c - N_cj
        absent_error = self.share_of_class(Bounded(model.absent_count_, slack), 2)
        if not self.arithmetic.strict:  # 1 - p from p, which magnifies p's error by the odds
            odds = np.exp(table + absent)
            absent_error -= np.log1p(-np.minimum(odds * np.expm1(error), 1 - U64))
        magnitude = on @ (abs(table) + absent).T + absent.sum(axis=1)
        return on @ error.T + (1 - on) @ absent_error.T, magnitude


class Bernoulli(CountingModel):
    name = "BernoulliNB"
    defaults: ClassVar = {
        "alpha": 1.0,
        "force_alpha": True,
        "binarize": 0.0,
        "fit_prior": True,
        "class_prior": None,
    }
    traits = frozenset(
        {"documented", "scikit-learn", "counts", "linear", "measurements", "priors", "forgets"}
    )
    bounds = BernoulliBounds
    quantities = quantities(
        {
            "feature_count_": Quantity("BERN-1", "counts"),
            "class_log_prior_": Quantity("PRIOR-1", "tables"),
            "feature_log_prob_": Quantity("BERN-2", "tables"),
        },
        joint_clause="BERN-3",
    )
    axes: ClassVar = {
        "alpha": ALPHAS,
        "binarize": {
            "none": Setting({"binarize": None}),
            "zero": Setting({"binarize": 0.0}),
            "two": Setting({"binarize": 2.0}),  # some values equal 2 exactly
        },
        "priors": PRIORS,
    }
    extra_settings: ClassVar = {"binarize": {"fraction": Setting({"binarize": 0.375})}}
    changed: ClassVar = {"alpha": 9.0, "binarize": 1.0, "fit_prior": False}
    bad_parameters: ClassVar = [("alpha", np.nan), ("binarize", np.nan), ("binarize", "0.5")]
    bad_values: ClassVar = [-1, 2, 0.5]
    bad_value_parameters: ClassVar = {"binarize": None}

    def exact_score(self, training: Training, x: list[Number]) -> Number:
        threshold, score = training.parameters.get("binarize") or 0, training.log_prior
        for j, value in enumerate(x):
            alike = [row for row in training.own if (row[1][j] > threshold) == (value > threshold)]
            alpha = training.alpha(j)
            score += mpmath.log((weight(alike) + alpha) / (weight(training.own) + 2 * alpha))
        return score

    def for_choices(self, X: Array, dataset: str, choices: Choices) -> Array:
        is_cut = dataset in BINARY or ("binarize", "none") in choices
        return (X > 1).astype(float) if is_cut else X

    def extra_cases(self, usual: list[Choices]) -> Iterator[tuple[str, Choices]]:
        yield "measurements", (("binarize", "fraction"),)
        for shape in ("21x1x3", "65x9x2", "21x261x3", "70x13x17"):  # for those without `binarize`
            yield shape, (("binarize", "none"),)

    def needs(self, parameters: Parameters, X: Array, conventions: Conventions) -> set[str]:
        """Without `binarize`, an implementation is given 0s and 1s only."""
        needed = super().needs(parameters, X, conventions) - {"binarize"}
        return needed if is_binary(X) else needed | {"binarize"}

    def close_calls(self) -> tuple[Array, Array, Array]:
        """Two classes that mirror each other, and long rows that nearly mirror themselves."""
        rng, n = np.random.default_rng(0), 10_000
        half, queries = rng.random((30, n)) < rng.random(n), rng.random((30, n)) < 0.5
        near = queries ^ (np.arange(n) == rng.integers(n, size=(30, 1)))
        X = np.block([[half, ~half], [~half, half]]).astype(float)
        return X, np.repeat([0, 1], 30), np.hstack([queries, near]).astype(float)
