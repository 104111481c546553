"""Weighted: a smoothed histogram for each column, a table for some pairs, and a weight for each.

A case's X is numbers, as in `mixed.py`. `test_weighted.py` has the words, and judges the recipe
step by step.
"""

from functools import cached_property
from typing import ClassVar

import numpy as np

from conformance.arithmetic.bounds import Array, Bounded, Bounds
from conformance.models.descriptor import (
    Choices,
    Model,
    Parameters,
    Quantity,
    Setting,
    priors_with_zero,
    quantities,
    rising_priors,
)
from conformance.models.gaussian import Gaussian
from conformance.specification import MATHS

FEW_ROWS = 1000


def allowed_excess(least_loss: float, n_rows: int) -> float:
    """How far above its minimum WEIGHT-3 lets the loss lie."""
    return max(least_loss, 1) * (1e-12 if n_rows <= FEW_ROWS else 1e-5)


class WeightedBounds(Bounds):
    @cached_property
    def reach(self) -> Array:
        """How far each weight and offset alone can lie from the best. The loss rises at least as
        fast as its penalties' squares do."""
        weighing = self.model.weighing_
        excess = allowed_excess(weighing.loss(weighing.point), self.n_rows)
        return np.asarray(np.sqrt(2 * excess / weighing.pull))

    @cached_property
    def class_count(self) -> Bounded:
        is_whole = self.whole_weights and self.model.class_weight is None
        return self.sum_over_rows(self.model.class_count_, is_whole)

    def own_attributes(self) -> dict[str, Bounded]:
        model = self.model
        weights, offsets = self.reach[: model.n_features_in_], self.reach[-len(model.classes_) :]
        return {
            "class_log_prior_": self.log_prior,
            "feature_weights_": Bounded(model.feature_weights_, weights),
            "class_offset_": Bounded(model.class_offset_, offsets),
        }

    def score_errors(self, X: Array) -> tuple[Array, Array]:
        slopes = self.model._slopes_of(self.model._read(self.model._matrix(X, None)))
        magnitude = abs(slopes) @ abs(self.model.point_)
        rounding = (slopes.shape[2] + 4) * self.u * magnitude
        return np.linalg.norm(slopes * self.reach, axis=2) + rounding, magnitude


class Weighted(Model):
    name = "WeightedNB"
    defaults: ClassVar = {
        "distributions": None,
        "class_weight": None,
        "class_prior": None,
        "max_pairs": 96,
    }
    traits = frozenset({"kinds", "measurements", "one fit", "priors"})
    priors, stability_clause = "class_prior", "WEIGHT-3"
    bounds = WeightedBounds
    quantities = quantities(
        {
            "class_log_prior_": Quantity("PRIOR-1", "tables"),
            "feature_weights_": Quantity("WEIGHT-3", "tables", None),
            "class_offset_": Quantity("WEIGHT-3", "tables"),
        },
        joint_clause="WEIGHT-2",
    )
    axes: ClassVar = {
        "pairs": {
            "found": Setting(clause="WEIGHT-6"),
            "none": Setting({"max_pairs": 0}),
        },
        "missing": {"none": Setting(), "cells": Setting()},
    }
    rotating_axes: ClassVar = {
        "distributions": {
            "histogram": Setting(),
            "mixed": Setting({"distributions": {1: "categorical"}}),
        },
        "priors": {
            "learned": Setting(),
            "given": Setting({"class_prior": rising_priors}),
            "balanced": Setting({"class_weight": "balanced"}),
            "with_zero": Setting({"class_prior": priors_with_zero}),
        },
    }
    datasets: ClassVar = {"generated": MATHS, "iris": MATHS}
    widest_shape = 13  # the reference tries every pair of columns
    # The reference would take minutes over the first three.
    unsuited = frozenset({"wide", "tall", "many_classes", "bool", "continued"})
    changed: ClassVar = {"class_weight": {0: 3.0}}
    bad_parameters: ClassVar = [
        ("distributions", "gaussian"),
        ("class_weight", "even"),
        ("class_weight", {0: -1}),
        ("max_pairs", -1),
        ("max_pairs", 1.5),
    ]

    def draw(self, rng: np.random.Generator, tilt: Array) -> Array:
        return Gaussian().draw(rng, tilt)

    def adapt(self, dataset: str, X: Array, y: Array, n_training: int) -> Array:
        if dataset == "generated":  # two columns say something only together
            X[:, 2] = abs(X[:, 2]) * np.sign(X[:, 3] - np.median(X[:, 3])) * (-1) ** y
        return X

    def for_choices(self, X: Array, dataset: str, choices: Choices) -> Array:
        chosen, X = dict(choices), X.copy()
        if chosen.get("distributions") == "mixed":
            X[:, 1] = np.floor(X[:, 1])
        if chosen.get("missing") == "cells":  # in column 0, more often in some classes
            row, column = np.arange(len(X))[:, None], np.arange(X.shape[1])
            X[(row * (column + 2) + column) % 7 == 3] = np.nan
            X[X[:, 0] > np.nanquantile(X[:, 0], 0.7), 0] = np.nan
        return X

    def for_hashes(self, X: Array, y: Array) -> tuple[Array, Parameters]:
        """Categories and numbers that tell of the class, alone, in a pair and by being missing."""
        row, column, label = np.arange(len(X))[:, None], np.arange(12), y[:, None]
        X = X[:, :12] + np.where(column % 3, row * column % 97 / 31 + label / 4, label % 2)
        X[:, 3] = (X[:, 0] + y + row[:, 0] % 2) % 4
        X[(row + 3 * column) % 11 == 0] = np.nan
        X[(y == 1) & (row[:, 0] % 3 > 0), 1] = np.nan
        return X, {"distributions": dict.fromkeys(range(0, 12, 3), "categorical")}

    def close_calls(self) -> tuple[Array, Array, Array]:
        """Its terms are small, so plain float32 does no harm. These are merely uncertain."""
        rng, y = np.random.default_rng(0), np.arange(40) % 2
        X = self.draw(rng, rng.normal(size=(2, 5))[y] / 2)
        return X, y, self.between("", X, y, X, X[::-1])
