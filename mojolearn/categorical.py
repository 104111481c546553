"""Categorical naive Bayes: p_cjk = (N_cjk + alpha) / (N_c + K_j alpha)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from mojolearn.classic import SmoothedNB
from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.matrix_model import MatrixModel
from mojolearn.distributions.categorical import Categorical
from mojolearn.engine import ALL
from mojolearn.inputs import parameters
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.parameters import Parameters, Priors
from mojolearn.statistics.categories import Categories


class CategoricalNB(SmoothedNB[Categorical]):
    """Naive Bayes for categories, coded 0, 1, 2 and so on, as by ``OrdinalEncoder``.

    At prediction, a code at or above ``n_categories_[j]`` leaves feature j out of that row.

    Parameters
    ----------
    alpha : float, default=1.0
        Added to every count. It must be greater than 0.
    force_alpha : bool, default=True
        Accepted as in scikit-learn; it has no effect.
    fit_prior : bool, default=True
        Whether to learn the priors; otherwise they are uniform.
    class_prior : array-like of shape (n_classes,), or dict or Series by label, optional
        Non-negative priors, which override `fit_prior`.
    min_categories : int or array-like of shape (n_features,), optional
        Reserves codes that the training data may lack.

    Examples
    --------
    >>> CategoricalNB().fit([[0], [0], [1], [2]], ["a", "a", "b", "b"]).predict_proba([[0]])
    array([[0.75, 0.25]])
    """

    _statistics = Categories
    _takes_alpha_per_feature = False

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Priors = None,
        min_categories: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.min_categories = min_categories

    def _checked_parameters(self, classes: Labels, n_features: int) -> Parameters:
        least = parameters.min_categories(self.min_categories, n_features)
        return super()._checked_parameters(classes, n_features) | {"min_categories": least}

    def _distribution(self, chosen: Parameters, statistics: Categories) -> Categorical:
        return Categorical(statistics, chosen["alpha"], chosen["min_categories"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.positive_only = True
        return tags

    @fitted_attribute
    def n_categories_(self, model: MatrixModel[Categorical]) -> IntArray:
        """How many categories each feature has, over all batches and `min_categories`."""
        return model.distribution.statistics.n_categories

    @fitted_attribute
    def category_count_(self, model: MatrixModel[Categorical]) -> list[FloatArray]:
        """For each feature, the weighted counts: float64 of shape (n_classes, n_categories)."""
        counts = model.distribution.statistics
        return counts.by_feature(counts.feature_count)

    @fitted_attribute
    def feature_log_prob_(self, model: MatrixModel[Categorical]) -> list[NDArray[np.float32]]:
        """For each feature, log P(code | c): float32 of shape (n_classes, n_categories)."""
        categorical = model.distribution
        log_p = categorical.formula().weights(ALL)
        return categorical.statistics.by_feature(log_p.astype(np.float32))
