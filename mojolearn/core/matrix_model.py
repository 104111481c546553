"""A fitted model whose X is a matrix, with one distribution for all of its columns."""

import copy
from collections.abc import Callable

import numpy as np

from mojolearn.core.fitted_model import FittedModel, Learned, overdrawn
from mojolearn.core.priors import Prior
from mojolearn.distributions.family import CountDistribution, Distribution
from mojolearn.distributions.gaussian import ZeroVarianceError
from mojolearn.engine import (
    Batch,
    Formula,
    Linear,
    NarrowPredictor,
    Predictor,
    Result,
    predictors_for,
)
from mojolearn.inputs.arrays import AnyArray
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.parameters import Parameters
from mojolearn.statistics.forgetting import OverdrawnError


class MatrixModel[Family: Distribution](FittedModel):
    def __init__(
        self, learned: Learned, parameters: Parameters, prior: Prior, distribution: Family
    ) -> None:
        super().__init__(learned, parameters, prior)
        self._distribution = distribution
        self._idle: list[NarrowPredictor] = []

    @property
    def distribution(self) -> Family:
        return self._distribution

    def copy_of_learned(self) -> Learned:
        return self.learned._replace(statistics=copy.deepcopy(self.statistics))

    def check(self) -> None:
        super().check()
        self._distribution.check()

    def name_of(self, feature: int) -> str:
        names = self.feature_names
        return f"{feature}" if names is None else f"{feature} ({names[feature]})"

    def formula(self) -> Formula:
        """A linear one reads the statistics, so use it while they are held."""
        return self.derived("formula", MatrixModel._build_formula)

    def _build_formula(self) -> Formula:
        self.require_data()
        try:
            return self._distribution.formula(self.prior_scores() > -np.inf)
        except ZeroVarianceError as error:
            c, j = error.args
            raise ValueError(
                f"Feature {self.name_of(j)} has zero variance in class {self.classes[c]}, or one "
                "too small for float64. Use a positive var_smoothing, or scale X up."
            ) from None

    def predictors(self) -> list[Predictor]:
        return self.derived("predictors", MatrixModel._build_predictors)

    def _build_predictors(self) -> list[Predictor]:
        group = self._distribution.query_encoding(), self.formula()
        return predictors_for([group], self.prior_scores(), self.mode)

    def _predict_narrowly(self, X: Matrix, result: Result) -> AnyArray | None:
        """Do without full tables, until that has cost as much as they would."""
        if not isinstance(formula := self.formula(), Linear):
            return None
        try:
            narrow = self._idle.pop()
        except IndexError:
            narrow = NarrowPredictor(self._distribution.query_encoding(), self.mode)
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
        return predictors[0](X, result)


def trained[Family: Distribution](
    start: Callable[[], MatrixModel[Family]], batch: Batch
) -> MatrixModel[Family]:
    """A new model that has learned the batch too."""
    unused = [start()]

    def attempt(X: Matrix) -> MatrixModel[Family]:
        model = unused.pop() if unused else start()  # a refused attempt leaves rows half added
        with np.errstate(over="ignore", invalid="ignore"):
            model.distribution.learn(batch._replace(X=X))
        model.check()
        return model

    return unused[0].distribution.encoding().apply(attempt, batch.X)


def take_back(model: MatrixModel[CountDistribution], batch: Batch) -> bool:
    """Forget all of the batch and return True, or raise and change nothing."""
    distribution = model.distribution
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            distribution.forget(batch._replace(X=distribution.encoding().checked(batch.X)))
    except OverdrawnError as error:
        c, j = error.args
        what = "weight" if j is None else f"feature {model.name_of(j)}"
        raise overdrawn(model.classes[c], what) from None
    return True
