"""What the five estimators with a twin in scikit-learn have in common."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.estimator import NaiveBayes
from mojolearn.core.explanation import top_features
from mojolearn.core.fitted_model import FittedModel, Group
from mojolearn.core.priors import Prior
from mojolearn.core.storage import fitted_model
from mojolearn.distributions.family import Distribution, WordDistribution
from mojolearn.engine import ALL, keeping_subnormals
from mojolearn.inputs import parameters
from mojolearn.inputs.arrays import FloatArray
from mojolearn.inputs.parameters import Parameters
from mojolearn.interop.exporting import exported
from mojolearn.statistics.additive import Statistics


class ClassicNB(NaiveBayes):
    """One distribution covers every column, and scikit-learn has an estimator of the same name."""

    @abstractmethod
    def _distribution(self, chosen: Parameters, statistics: Any) -> Distribution: ...

    def _groups(self, chosen: Parameters, statistics: Statistics) -> list[Group]:
        return [Group(ALL, self._distribution(chosen, statistics))]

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
