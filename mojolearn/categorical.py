"""Categorical naive Bayes: p_cjk = (N_cjk + alpha) / (N_c + K_j alpha)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mojolearn.discrete import DiscreteNB
from mojolearn.inputs import parameters
from mojolearn.inputs.parameters import Parameters
from mojolearn.inputs.reading import Reading
from mojolearn.kernels.arithmetic import Array, log
from mojolearn.kernels.domains import is_code
from mojolearn.kernels.reading import as_codes
from mojolearn.linear import ALL, Evidence
from mojolearn.state import Fitted, fitted_attribute
from mojolearn.statistics.categories import Categories


class CategoricalNB(DiscreteNB):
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
    class_prior : array-like of shape (n_classes,), optional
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
        class_prior: ArrayLike | None = None,
        min_categories: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.min_categories = min_categories

    def _checked_parameters(self, n_classes: int, n_features: int) -> Parameters:
        least = parameters.min_categories(self.min_categories, n_features)
        return super()._checked_parameters(n_classes, n_features) | {"min_categories": least}

    def _reading(self, chosen: Parameters) -> Reading:
        return Reading(type(self).__name__, is_code, as_codes)

    def _prepare(self, fitted: Fitted[Categories]) -> None:
        if fitted.parameters["min_categories"] is not None:
            fitted.statistics.reserve(fitted.parameters["min_categories"])

    def _evidence(self, fitted: Fitted[Categories]) -> Evidence:
        counts, alpha = fitted.statistics, fitted.parameters["alpha"]
        sizes = counts.n_categories.repeat(counts.n_categories)  # K_j, for each column

        def log_prob(columns: slice) -> Array:
            total = counts.class_count[:, None] + sizes[columns] * alpha
            return log(counts.feature_count[:, columns] + alpha) - log(total)

        return Evidence(log_prob)

    def _score_terms(self, fitted: Fitted[Categories], row: NDArray[Any]) -> tuple[Array, Array]:
        known = row < fitted.statistics.n_categories
        columns = fitted.statistics.offsets[:-1] + (row * known).astype(np.int64)
        return self._prior_score(fitted), self._evidence(fitted).present(ALL)[:, columns] * known

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.positive_only = True
        return tags

    @fitted_attribute
    def n_categories_(self, fitted: Fitted[Categories]) -> NDArray[np.int64]:
        """How many categories each feature has, over all batches and `min_categories`."""
        return fitted.statistics.n_categories

    @fitted_attribute
    def category_count_(self, fitted: Fitted[Categories]) -> list[Array]:
        """For each feature, the weighted counts: float64 of shape (n_classes, n_categories)."""
        return fitted.statistics.by_feature(fitted.statistics.feature_count)

    @fitted_attribute
    def feature_log_prob_(self, fitted: Fitted[Categories]) -> list[NDArray[np.float32]]:
        """For each feature, log P(code | c): float32 of shape (n_classes, n_categories)."""
        return fitted.statistics.by_feature(self._evidence(fitted).present(ALL).astype(np.float32))
