"""Complement: multinomial's counts, scored by how badly a row fits the other classes."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import mpmath
import numpy as np

from conformance.arithmetic.bounds import Bounded, gamma, log
from conformance.arithmetic.exact import Number, Training
from conformance.models.descriptor import PRIORS, Choices, Quantity, Setting, quantities
from conformance.models.multinomial import Multinomial, MultinomialBounds, log_shares


class ComplementBounds(MultinomialBounds):
    @cached_property
    def table(self) -> Bounded:
        model, (count, bound) = self.model, self.counts
        alpha, (n_classes, n_features) = np.asarray(model.alpha), count.shape
        slack = 2 * bound.sum(axis=0) + 0 * bound  # may be found by subtraction from the total
        if not self.arithmetic.strict:  # ... and from a total that already holds alpha
            slack += gamma(n_classes + 2, self.u) * (count.sum(axis=0) + alpha)
        smoothed = Bounded((1 - np.eye(n_classes)) @ count + alpha, slack)
        total = self.total(smoothed)
        error = self.log_ratio(smoothed, total)
        if model.norm and n_features > 1:
            scale = (log(total.value) - log(smoothed.value)).sum(axis=1, keepdims=True)
            relative = error.sum(axis=1, keepdims=True) / scale + gamma(n_features + 1, self.u)
            error = error / scale + model.feature_log_prob_ * relative
        return Bounded(model.feature_log_prob_, error)

    def own_attributes(self) -> dict[str, Bounded]:
        total, bound = self.total(Bounded(self.counts.value.T, self.counts.bound.T))
        return super().own_attributes() | {"feature_all_": Bounded(total.ravel(), bound.ravel())}

    @property
    def prior_in_scores(self) -> Bounded:
        return Bounded(0, 0)


class Complement(Multinomial):
    name = "ComplementNB"
    defaults: ClassVar = {**Multinomial.defaults, "norm": False}
    traits = Multinomial.traits - {"priors"}
    bounds = ComplementBounds
    quantities = quantities(
        {
            "feature_count_": Quantity("COMP-1", "counts"),
            "feature_all_": Quantity("COMP-1", "counts", None),
            "class_log_prior_": Quantity("PRIOR-1", "tables"),
            "feature_log_prob_": Quantity("COMP-2", "tables"),
        },
        joint_clause="COMP-3",
    )
    axes: ClassVar = {
        "alpha": Multinomial.axes["alpha"],
        "norm": {"off": Setting({"norm": False}), "on": Setting({"norm": True})},
    }
    rotating_axes: ClassVar = {"priors": PRIORS}
    changed: ClassVar = {"alpha": 9.0, "norm": True}
    bad_parameters: ClassVar = [("norm", "no")]
    bad_values: ClassVar = [-1]

    def extra_cases(self, usual: list[Choices]) -> Iterator[tuple[str, Choices]]:
        yield "21x2x3", (("norm", "on"),)  # the fewest features whose weights can be scaled

    def exact_score(self, training: Training, x: list[Number]) -> Number:
        logs = log_shares(training.others, len(x), training)
        is_normed = training.parameters.get("norm") and len(x) > 1
        return mpmath.fdot(x, logs) / (mpmath.fsum(logs) if is_normed else -1)
