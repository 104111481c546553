"""A fitted model: a prior, and a distribution for each group of columns.

Training builds a new one and swaps it in whole, so a failed call changes nothing. Only a small
batch is added in place, and only while nobody is reading the statistics.
"""

import copy
import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from mojolearn.core.priors import Prior
from mojolearn.distributions.family import CountDistribution, Distribution
from mojolearn.distributions.gaussian import ZeroVarianceError
from mojolearn.engine import (
    ALL,
    Batch,
    Formula,
    Linear,
    NarrowPredictor,
    Predictor,
    RefusedError,
    Result,
    predict_in_groups,
    predictors_for,
)
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.parameters import Parameters
from mojolearn.statistics.additive import Statistics
from mojolearn.statistics.forgetting import OverdrawnError

# Held while a batch is added in place, which takes milliseconds at most. One lock serves all
# models, so that a fork can wait for it and no child inherits half a batch.
_in_place = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_in_place.acquire,
        after_in_parent=_in_place.release,
        after_in_child=_in_place.release,
    )


class _Readers(list[None]):
    def __enter__(self) -> None:
        with _in_place:
            self.append(None)

    def __exit__(self, *error: object) -> None:
        self.pop()


class Learned(NamedTuple):
    """All that a model takes from its training, whatever its parameters."""

    classes: Labels
    feature_names: AnyArray | None
    mode: str
    statistics: Statistics


class Group(NamedTuple):
    columns: slice | IntArray
    distribution: Distribution

    def part_of(self, X: Matrix) -> Matrix:
        return X if self.columns is ALL else X[:, self.columns]


class FittedModel:
    def __init__(
        self, learned: Learned, parameters: Parameters, prior: Prior, groups: list[Group]
    ) -> None:
        self.learned = learned
        self.classes, self.feature_names, self.mode, self.statistics = learned
        self.n_features = self.statistics.n_features
        self.parameters = parameters  # as they were at the last training call
        self.prior, self.groups = prior, groups
        self._derived: dict[str, Any] = {}
        self._readers = _Readers()
        self._idle: list[NarrowPredictor] = []

    @property
    def distribution(self) -> Distribution:
        """That of a model with one group."""
        (group,) = self.groups
        return group.distribution

    def distribution_as[Family: Distribution](self, family: type[Family]) -> Family:
        distribution = self.distribution
        assert isinstance(distribution, family)
        return distribution

    # Reading while another thread trains

    def held(self) -> _Readers:
        """In a `with` block, keep the statistics as they are. Training then works on a copy."""
        return self._readers

    def derived[Derived](self, name: str, derive: Callable[[Self], Derived]) -> Derived:
        """derive(self), kept until the statistics change."""
        value: Derived | None = self._derived.get(name)
        if value is None:
            with self._readers:
                value = self._derived[name] = derive(self)
        return value

    # Training

    def learn(self, batch: Batch) -> None:
        """Add rows to a model that nobody else can see yet. If it raises, discard the model."""
        with np.errstate(over="ignore", invalid="ignore"):
            for group in self.groups:
                group.distribution.learn(batch._replace(X=group.part_of(batch.X)))
        self.check()

    def copy_of_learned(self) -> Learned:
        return self.learned._replace(statistics=copy.deepcopy(self.statistics))

    def check(self) -> None:
        for group in self.groups:
            group.distribution.check()

    def learn_in_place(self, batch: Batch) -> bool:
        """Add the batch if it is small and nobody is reading. Return whether it was."""
        (_, distribution), *others = self.groups
        with _in_place:
            if others or self._readers or not distribution.can_learn_in_place(batch):
                return False
            self._derived.clear()
            try:
                distribution.learn_in_place(batch)
            except RefusedError:
                mended = batch._replace(X=distribution.encoding().checked(batch.X))
                return self.learn_in_place(mended)
        return True

    def forget(self, batch: Batch) -> None:
        """Take rows back from a model that nobody else can see, or raise and change nothing."""
        distribution = self.distribution_as(CountDistribution)
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                distribution.forget(batch._replace(X=distribution.encoding().checked(batch.X)))
        except OverdrawnError as error:
            c, j = error.args
            what = "weight" if j is None else f"feature {self._name_of(j)}"
            raise ValueError(
                f"Cannot forget more than was learned: these rows do not fit the counts of class "
                f"{self.classes[c]} in {what}. Pass rows, labels and weights as they were learned."
            ) from None

    def forget_in_place(self, batch: Batch) -> bool:
        """Take the batch back if it is small and nobody is reading. Return whether it was."""
        with _in_place:
            if self._readers or not self.distribution.can_learn_in_place(batch):
                return False
            self._derived.clear()
            self.forget(batch)
        return True

    def _name_of(self, feature: int) -> str:
        return f"{feature}" + (
            "" if self.feature_names is None else f" ({self.feature_names[feature]})"
        )

    # Prediction

    def prior_scores(self) -> FloatArray:
        return self.derived("prior", lambda _: self.prior.scores(self.statistics.class_count))

    def formulas(self) -> list[Formula]:
        """One for each group. A linear one reads the statistics, so use it while they are held."""
        return self.derived("formulas", FittedModel._build_formulas)

    def _build_formulas(self) -> list[Formula]:
        if not np.count_nonzero(self.statistics.class_count):
            raise ValueError(
                "The model has no data: every row had a sample_weight of zero, or was forgotten."
            )
        possible = self.prior_scores() > -np.inf
        try:
            return [group.distribution.formula(possible) for group in self.groups]
        except ZeroVarianceError as error:
            c, j = error.args
            raise ValueError(
                f"Feature {self._name_of(j)} has zero variance in class {self.classes[c]}, or one "
                "too small for float64. Use a positive var_smoothing, or scale X up."
            ) from None

    def predictors(self) -> list[Predictor]:
        return self.derived("predictors", FittedModel._build_predictors)

    def _build_predictors(self) -> list[Predictor]:
        encodings = [group.distribution.query_encoding() for group in self.groups]
        groups = list(zip(encodings, self.formulas(), strict=True))
        return predictors_for(groups, self.prior_scores(), self.mode)

    def _predict_narrowly(self, X: Matrix, result: Result) -> AnyArray | None:
        """Do without full tables, until that has cost as much as they would."""
        formula, *others = self.formulas()
        if others or not isinstance(formula, Linear):
            return None
        try:
            narrow = self._idle.pop()
        except IndexError:
            narrow = NarrowPredictor(self.distribution.query_encoding(), self.mode)
        spent = self._derived["spent"] = self._derived.get("spent", 0) + narrow.cost(X, formula)
        if spent > 1:
            return None
        found = narrow(X, result, formula, self.prior_scores())
        self._idle.append(narrow)
        return found

    def predict(self, X: Matrix, result: Result) -> AnyArray:
        predictors = self._derived.get("predictors")
        if predictors is None:
            with self.held():
                if (found := self._predict_narrowly(X, result)) is not None:
                    return found
                predictors = self.predictors()
        if len(predictors) == 1:
            return predictors[0](self.groups[0].part_of(X), result)
        return predict_in_groups(predictors, [group.part_of(X) for group in self.groups], result)


def trained(start: Callable[[], FittedModel], batch: Batch) -> FittedModel:
    """A new model that has learned the batch too."""
    model = start()
    try:
        model.learn(batch)
        return model
    except RefusedError:
        pass
    batch = batch._replace(X=model.distribution.encoding().checked(batch.X))
    model = start()  # the first attempt left its rows half added
    model.learn(batch)
    return model
