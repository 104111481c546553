"""What the four models that count have in common: alpha, priors and linear scores."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mojolearn.estimator import NaiveBayes
from mojolearn.explanation import names_for, strongest_features
from mojolearn.inputs import parameters
from mojolearn.inputs.parameters import Parameters
from mojolearn.kernels.arithmetic import Array, log, row_sums
from mojolearn.kernels.predicting import Scorer
from mojolearn.kernels.reading import as_counts
from mojolearn.kernels.subnormals import keeping_subnormals
from mojolearn.linear import ALL, Evidence, build_scorer
from mojolearn.state import Fitted, fitted_attribute


class DiscreteNB(NaiveBayes):
    _prior_parameter = "class_prior"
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

    @abstractmethod
    def _evidence(self, fitted: Fitted[Any]) -> Evidence:
        """The model's formula."""

    def _checked_parameters(self, n_classes: int, n_features: int) -> Parameters:
        n_alphas = n_features if self._takes_alpha_per_feature else None
        return {
            "alpha": parameters.alpha(self.alpha, n_alphas),
            "force_alpha": parameters.flag(self.force_alpha, "force_alpha"),
            "fit_prior": parameters.flag(self.fit_prior, "fit_prior"),
            "class_prior": parameters.priors(self.class_prior, n_classes, "class_prior"),
        }

    def _log_prior(self, fitted: Fitted[Any]) -> Array:
        given, class_count = fitted.parameters["class_prior"], fitted.statistics.class_count
        if given is not None:
            return log(given)
        learns = fitted.parameters["fit_prior"] and class_count.any()
        shares = class_count if learns else np.ones(len(class_count))
        return log(shares) - log(row_sums(shares)[0])

    def _prior_score(self, fitted: Fitted[Any]) -> Array:
        return self._log_prior(fitted)

    def _scorer(self, fitted: Fitted[Any]) -> Scorer:
        width = fitted.statistics.feature_count.shape[1]
        has_values = self._reading(fitted.parameters).row_format is as_counts
        return build_scorer(self._evidence(fitted), self._prior_score(fitted), width, has_values)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # scikit-learn's checks use Gaussian blobs
        return tags

    @fitted_attribute
    def class_log_prior_(self, fitted: Fitted[Any]) -> NDArray[np.float32]:
        """log P(c): float32 of shape (n_classes,)."""
        return self._log_prior(fitted).astype(np.float32)


class TextNB(DiscreteNB):
    """A discrete model with one count per class and feature."""

    @keeping_subnormals
    def top_features(
        self, n: int = 10, feature_names: ArrayLike | None = None
    ) -> dict[Any, list[tuple[str, float]]]:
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
        fitted = self._require_fitted()
        with fitted.held():
            present, absent = self._evidence(fitted)
            weights = present(ALL) - absent(ALL) if absent else present(ALL)
            seen = fitted.statistics.class_count > 0
        names = names_for(fitted, feature_names)
        return strongest_features(weights[seen], fitted.classes[seen], names, n)

    @fitted_attribute
    def feature_count_(self, fitted: Fitted[Any]) -> Any:
        """The weighted count of each feature: float64 of shape (n_classes, n_features)."""
        return fitted.statistics.feature_count

    @fitted_attribute
    def feature_log_prob_(self, fitted: Fitted[Any]) -> NDArray[np.float32]:
        """What a present feature adds to a score: float32 of shape (n_classes, n_features)."""
        return self._evidence(fitted).present(ALL).astype(np.float32)


def alpha_of(fitted: Fitted[Any], columns: slice) -> float | Array:
    alpha: float | Array = fitted.parameters["alpha"]
    return alpha[columns] if isinstance(alpha, np.ndarray) else alpha
