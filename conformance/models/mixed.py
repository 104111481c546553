"""Mixed: categorical, Gaussian and Poisson columns, with missing cells.

A case's X is numbers, so that any language can read it: NaN is a missing cell, and `distributions`
says which columns are categories. `test_tables.py` has the words and the frames.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import mpmath
import numpy as np

from conformance.arithmetic.bounds import Array, Bounded, Bounds
from conformance.arithmetic.exact import Number, Training
from conformance.models.columns.family import ColumnFamily, Estimates
from conformance.models.columns.nominal import Nominal
from conformance.models.columns.normal import Normal
from conformance.models.columns.poisson import Poisson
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
from conformance.models.gaussian import Gaussian
from conformance.specification import FULL, MATHS

FAMILIES = {"categorical": Nominal(), "gaussian": Normal(), "poisson": Poisson()}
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

    def _family(self, j: int) -> ColumnFamily:
        return FAMILIES[self.model.distributions_[j]]

    @cached_property
    def estimates(self) -> dict[int, Estimates]:
        """For each column that has had a value, its share of the fitted attributes."""
        columns = self.model.columns_.items()
        return {j: self._family(j).estimates(self, j, column) for j, column in columns}

    def score_errors(self, X: Array) -> tuple[Array, Array]:
        passed, magnitude = np.zeros((2, len(X), len(self.model.classes_)))
        for j, found in self.estimates.items():
            present = ~np.isnan(X[:, j].astype(float))
            errors = self._family(j).cell_errors(self, j, found, X[present, j, None].astype(float))
            passed[present] += errors[0]
            magnitude[present] += errors[1]
        return passed, magnitude


class Mixed(CountingModel):
    name = "MixedNB"
    defaults: ClassVar = {
        "distributions": None,
        "alpha": 1.0,
        "fit_prior": True,
        "class_prior": None,
    }
    traits = frozenset({"kinds", "magnitudes", "measurements", "priors"})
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
    unsuited = frozenset({"wide", "bool"})  # bools are categories, which test_tables.py judges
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
                family = FAMILIES[family_of(training.parameters.get("distributions"), j)]
                score += family.exact_term(own, own + others, j, value, training.alpha(j))
        return score

    def draw(self, rng: np.random.Generator, tilt: Array) -> Array:
        return Gaussian().draw(rng, tilt)

    def adapt(self, dataset: str, X: Array, y: Array, n_training: int) -> Array:
        X[-1, :4] += 20  # a category that training never saw, or a far value
        return X + 10_000 if dataset == "offset" else X

    def for_choices(self, X: Array, dataset: str, choices: Choices) -> Array:
        chosen, row, column = dict(choices), np.arange(len(X))[:, None], np.arange(X.shape[1])
        distributions = DISTRIBUTIONS[chosen.get("distributions", "gaussian")]
        families = [FAMILIES[family_of(distributions, j)] for j in range(X.shape[1])]
        X = np.column_stack([family.values(X[:, j]) for j, family in enumerate(families)])
        if chosen.get("missing", "none") != "none":
            X[(row * (column + 2) + column) % 7 == 3] = np.nan
        if chosen.get("missing") == "extreme":
            X[:, 4], X[:, 1], X[2] = np.nan, 0, np.nan
            X[:, 2] = np.where(row[:, 0] % 50 == 4, X[:, 2], np.nan)
        return X

    def for_hashes(self, X: Array, y: Array) -> tuple[Array, Parameters]:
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
        for j, column in fitted.columns_.items():
            FAMILIES[fitted.distributions_[j]].follow(column, conventions)
        fitted._estimate()
        super().follow(fitted, conventions)

    def close_calls(self) -> tuple[Array, Array, Array]:
        """Queries far along a column in which both classes are alike."""
        rng, y = np.random.default_rng(0), np.arange(40) % 2
        X = self.draw(rng, rng.normal(size=(2, 5))[y] / 2)
        alike, far = np.arange(40) // 2 % 2, 1e3 + rng.random(40)
        return np.column_stack([X, alike]), y, np.column_stack([X, far])
