"""What the five estimators with a twin in scikit-learn have in common."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.contributions import Contributions, contributions_of
from mojolearn.core.estimator import NaiveBayes
from mojolearn.core.explanation import top_features
from mojolearn.core.fitted_model import FittedModel, Group
from mojolearn.core.priors import Prior
from mojolearn.core.storage import fitted_model
from mojolearn.distributions.family import Distribution, WordDistribution
from mojolearn.engine import ALL, keeping_subnormals
from mojolearn.inputs import parameters
from mojolearn.inputs.arrays import FloatArray
from mojolearn.inputs.matrix import Data, Matrix, as_matrix
from mojolearn.inputs.parameters import Parameters
from mojolearn.inputs.sparse import CSC, is_worth_reading_by_column
from mojolearn.interop.exporting import exported
from mojolearn.statistics.additive import Statistics


class ClassicNB(NaiveBayes):
    """One distribution covers every column, and scikit-learn has an estimator of the same name."""

    @abstractmethod
    def _distribution(self, chosen: Parameters, statistics: Any) -> Distribution: ...

    def _groups(self, chosen: Parameters, statistics: Statistics) -> list[Group]:
        return [Group(ALL, self._distribution(chosen, statistics))]

    @keeping_subnormals
    def contributions(
        self,
        X: Data,
        classes: ArrayLike | None = None,
        feature_names: ArrayLike | None = None,
        *,
        absent_in_baseline: bool = False,
    ) -> Contributions:
        """Do what `explain` does for every row of X.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
        classes, feature_names
            As for `explain`. By default each row has its own pair of classes.
        absent_in_baseline : bool, default=False
            Bernoulli only: start from the log-odds of an empty row, so that only present features
            have terms.

        Returns
        -------
        Contributions
            Its terms are sparse if X is, and if a zero in X adds nothing.
        """
        model = fitted_model(self)
        return contributions_of(
            model, self._query(model, X), classes, feature_names, absent_in_baseline
        )

    @keeping_subnormals
    def to_sklearn(self) -> BaseEstimator:
        """Return scikit-learn's estimator of the same name, fitted with the same statistics.

        Raises ValueError where scikit-learn would refuse this model or score it wrongly.
        """
        return exported(fitted_model(self))


class SmoothedNB(ClassicNB):
    """It counts, and adds `alpha` to every count: all but the Gaussian."""

    _takes_alpha_per_feature = True

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _checked_parameters(self, n_classes: int, n_features: int) -> Parameters:
        n_alphas = n_features if self._takes_alpha_per_feature else None
        return {
            "alpha": parameters.alpha(self.alpha, n_alphas),
            "force_alpha": parameters.flag(self.force_alpha, "force_alpha"),
            "fit_prior": parameters.flag(self.fit_prior, "fit_prior"),
            "class_prior": parameters.priors(self.class_prior, n_classes, "class_prior"),
        }

    def _prior(self, chosen: Parameters) -> Prior:
        return Prior(chosen["class_prior"], is_learned=chosen["fit_prior"])

    @keeping_subnormals
    def forget(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Take back rows that were learned. A call that raises changes nothing.

        Parameters
        ----------
        X, y, sample_weight
            As they were passed to `fit` or `partial_fit`. Taking back more than was learned raises
            ValueError.

        Returns
        -------
        self
        """
        model = fitted_model(self)
        batch = self._later_batch(model, X, y, sample_weight)
        chosen = self._checked_parameters(len(model.classes), model.n_features)
        if parameters.differences(chosen, model.parameters) or not model.forget_in_place(batch):
            model = self._build(model.copy_of_learned(), chosen)
            model.forget(batch)
            self._fitted = model
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # scikit-learn's checks use Gaussian blobs
        return tags

    @fitted_attribute
    def class_log_prior_(self, model: FittedModel) -> NDArray[np.float32]:
        """log P(c): float32 of shape (n_classes,)."""
        return model.prior.logs(model.statistics.class_count).astype(np.float32)


class BagOfWordsNB(SmoothedNB):
    """It has one count for each class and feature: Bernoulli, multinomial and complement."""

    _takes_counts = True

    def _as_bulk_input(self, X: Data) -> Matrix:
        return X if type(X) in CSC and is_worth_reading_by_column(X) else as_matrix(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self._takes_counts
        return tags

    @keeping_subnormals
    def top_features(
        self, n: int = 10, feature_names: ArrayLike | None = None
    ) -> dict[Hashable, list[tuple[str, float]]]:
        """List the features that most set each class apart.

        Parameters
        ----------
        n : int, default=10
            How many to list for each class.
        feature_names : array-like of shape (n_features,), optional
            By default `feature_names_in_`, else x0, x1 and so on.

        Returns
        -------
        dict
            For each label, (name, strength) pairs, strongest first. The strength is what one
            occurrence adds to the log-odds of that class against the class that the feature
            favours most among the others. Classes without data are left out.
        """
        return top_features(fitted_model(self), n, feature_names)

    @fitted_attribute
    def feature_count_(self, model: FittedModel) -> FloatArray:
        """The weighted count of each feature: float64 of shape (n_classes, n_features)."""
        return model.distribution_as(WordDistribution).statistics.feature_count

    @fitted_attribute
    def feature_log_prob_(self, model: FittedModel) -> NDArray[np.float32]:
        """What a present feature adds to a score: float32 of shape (n_classes, n_features)."""
        return model.distribution_as(WordDistribution).formula().weights(ALL).astype(np.float32)
