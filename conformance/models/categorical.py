"""Categorical: each feature holds a code. The features' tables are compared side by side."""

from functools import cached_property
from typing import ClassVar

import mpmath
import numpy as np

from conformance.arithmetic.bounds import Array, Bounded, Bounds
from conformance.arithmetic.exact import Number, Training, weight
from conformance.models.bernoulli import Bernoulli
from conformance.models.descriptor import (
    ALPHAS,
    PRIORS,
    CountingModel,
    Quantity,
    Setting,
    quantities,
)


class CategoricalBounds(Bounds):
    @cached_property
    def counts(self) -> Bounded:
        return self.sum_over_rows(np.hstack(self.model.category_count_), self.whole_weights)

    @cached_property
    def table(self) -> Bounded:
        sizes = self.model.n_categories_.repeat(self.model.n_categories_)
        table = np.hstack(self.model.feature_log_prob_)
        return Bounded(table, self.share_of_class(self.counts, sizes))

    def own_attributes(self) -> dict[str, Bounded]:
        return {
            "n_categories_": Bounded(self.model.n_categories_, 0),
            "category_count_": self.counts,
            "class_log_prior_": self.log_prior,
            "feature_log_prob_": self.table,
        }

    def score_errors(self, X: Array) -> tuple[Array, Array]:
        sizes, (table, error) = self.model.n_categories_, self.table
        known = X < sizes
        columns = sizes.cumsum() - sizes + (X * known).astype(int)
        passed, magnitude = ((t[:, columns] * known).sum(axis=2).T for t in (error, abs(table)))
        return passed, magnitude


class Categorical(CountingModel):
    name = "CategoricalNB"
    defaults: ClassVar = {
        "alpha": 1.0,
        "force_alpha": True,
        "fit_prior": True,
        "class_prior": None,
        "min_categories": None,
    }
    traits = frozenset({"scikit-learn", "counts", "codes", "priors", "forgets"})
    bounds = CategoricalBounds
    quantities = quantities(
        {
            "category_count_": Quantity("CAT-1", "counts"),
            "n_categories_": Quantity("CAT-2", "counts", None),
            "class_log_prior_": Quantity("PRIOR-1", "tables"),
            "feature_log_prob_": Quantity("CAT-3", "tables"),
        },
        joint_clause="CAT-4",
    )
    axes: ClassVar = {
        "alpha": {size: ALPHAS[size] for size in ("tiny", "one", "large")},
        "min_categories": {
            "none": Setting({"min_categories": None}),
            "scalar": Setting({"min_categories": 6}),
            "per_feature": Setting({"min_categories": lambda n, _: 1 + np.arange(n) % 8}),
        },
    }
    rotating_axes: ClassVar = {"priors": PRIORS}
    unsuited = frozenset({"wide"})  # each feature has a table of its own; it gets many codes
    changed: ClassVar = {"alpha": 9.0, "min_categories": 7}
    bad_parameters: ClassVar = [("alpha", [1]), ("min_categories", 0), ("min_categories", 2.5)]
    bad_values: ClassVar = [-1, 0.5]

    def exact_score(self, training: Training, x: list[Number]) -> Number:
        own, least = training.own, training.parameters.get("min_categories")
        least = np.broadcast_to(1 if least is None else least, len(x)).tolist()
        score = training.log_prior
        for j, code in enumerate(x):
            size = max(least[j], *(values[j] + 1 for _, values in own + training.others))
            if code < size:
                count, alpha = weight([row for row in own if row[1][j] == code]), training.alpha(j)
                score += mpmath.log((count + alpha) / (weight(own) + size * alpha))
        return score

    def draw(self, rng: np.random.Generator, tilt: Array) -> Array:
        X = super().draw(rng, tilt)
        X[0] = 3  # every feature's largest code occurs
        return X

    def adapt(self, dataset: str, X: Array, y: Array, n_training: int) -> Array:
        X = super().adapt(dataset, X, y, n_training)
        if dataset == "digits":
            X = X[:, 24:40] // 4  # the two middle lines of pixels, in five shades
        return np.asarray(np.minimum(X, X[:n_training].max(axis=0)))  # CAT-5 has its own test

    def close_calls(self) -> tuple[Array, Array, Array]:
        X, y, queries = Bernoulli().close_calls()
        return X[:, ::10], y, queries[:, ::10]
