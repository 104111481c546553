"""Multinomial: each row counts the faces of its class's die."""

from functools import cached_property
from typing import ClassVar

import mpmath
import numpy as np

from conformance.arithmetic.bounds import Array, Bounded, Bounds
from conformance.arithmetic.exact import Number, Rows, Training
from conformance.models.descriptor import (
    ALPHAS,
    PRIORS,
    Axis,
    CountingModel,
    Parameters,
    Quantity,
    Setting,
    quantities,
)
from conformance.specification import FULL

PER_FEATURE = Setting({"alpha": lambda n_features, _: 0.25 + np.arange(n_features) % 4}, FULL)


class MultinomialBounds(Bounds):
    @cached_property
    def counts(self) -> Bounded:
        whole = self.whole_weights and self.whole_values
        return self.sum_over_rows(self.model.feature_count_, whole)

    @cached_property
    def table(self) -> Bounded:
        smoothed = Bounded(self.counts.value + np.asarray(self.model.alpha), self.counts.bound)
        return Bounded(self.model.feature_log_prob_, self.log_ratio(smoothed, self.total(smoothed)))

    def own_attributes(self) -> dict[str, Bounded]:
        tables = {"class_log_prior_": self.log_prior, "feature_log_prob_": self.table}
        return {"feature_count_": self.counts, **tables}

    def score_errors(self, X: Array) -> tuple[Array, Array]:
        sizes = abs(X.astype(float))
        return sizes @ self.table.bound.T, sizes @ abs(self.table.value).T


def log_shares(rows: Rows, n_features: int, training: Training) -> list[Number]:
    counts = [
        mpmath.fsum(w * values[j] for w, values in rows) + training.alpha(j)
        for j in range(n_features)
    ]
    return [mpmath.log(count / mpmath.fsum(counts)) for count in counts]


class Multinomial(CountingModel):
    name = "MultinomialNB"
    defaults: ClassVar[Parameters] = {
        "alpha": 1.0,
        "force_alpha": True,
        "fit_prior": True,
        "class_prior": None,
    }
    traits = frozenset({"scikit-learn", "counts", "linear", "magnitudes", "priors", "forgets"})
    bounds: ClassVar[type[Bounds]] = MultinomialBounds
    quantities = quantities(
        {
            "feature_count_": Quantity("MULT-1", "counts"),
            "class_log_prior_": Quantity("PRIOR-1", "tables"),
            "feature_log_prob_": Quantity("MULT-2", "tables"),
        },
        joint_clause="MULT-3",
    )
    axes: ClassVar[dict[str, Axis]] = {
        "alpha": ALPHAS | {"per_feature": PER_FEATURE},
        "priors": PRIORS,
    }
    changed: ClassVar[Parameters] = {"alpha": 9.0, "class_prior": [0.1, 0.1, 0.8]}
    bad_parameters: ClassVar = [
        ("alpha", np.inf),
        ("alpha", "1"),
        ("alpha", [1, 2]),
        ("fit_prior", "no"),
    ]
    bad_values: ClassVar = [-1, -1e-60]

    def exact_score(self, training: Training, x: list[Number]) -> Number:
        return training.log_prior + mpmath.fdot(x, log_shares(training.own, len(x), training))

    def adapt(self, dataset: str, X: Array, y: Array, n_training: int) -> Array:
        X = super().adapt(dataset, X, y, n_training)
        if dataset == "generated":
            X[:, 2:6] /= 4  # fractions, as from tf-idf
        return X

    def between(self, dataset: str, X: Array, y: Array, first: Array, second: Array) -> Array:
        mixed = super().between(dataset, X, y, first, second)
        return mixed // 8 if dataset == "digits" else mixed  # hundreds of rolls leave no doubt

    def close_calls(self) -> tuple[Array, Array, Array]:
        """Up to a million rolls of each face, of which the last few decide."""
        rng, X = np.random.default_rng(0), np.array([[30.0, 20, 10, 20], [10, 20, 30, 20]] * 2)
        queries = 10.0 ** rng.integers(3, 7, (30, 1)) + rng.integers(3, size=(30, 4))
        return X, np.array([0, 1, 0, 1]), queries
