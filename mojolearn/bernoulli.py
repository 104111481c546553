"""Bernoulli naive Bayes: p_cj = (N_cj + alpha) / (N_c + 2 alpha), and absent features count."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from mojolearn.discrete import TextNB, alpha_of
from mojolearn.inputs import parameters
from mojolearn.inputs.parameters import Parameters
from mojolearn.inputs.reading import Reading
from mojolearn.kernels.arithmetic import Array, log
from mojolearn.kernels.domains import is_binary, is_finite
from mojolearn.kernels.reading import as_presence
from mojolearn.kernels.subnormals import keeping_subnormals
from mojolearn.linear import ALL, Evidence
from mojolearn.state import Fitted
from mojolearn.statistics.base import Batch
from mojolearn.statistics.counts import Presence

WIDEST_WEIGHT_RATIO = 1e24  # a float64 sum and its residue tell no lighter row from nothing


class BernoulliNB(OneToOneFeatureMixin, TransformerMixin, TextNB):
    """Naive Bayes for features that are present or absent, such as the words of a short text.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        Added to every count. It must be greater than 0.
    force_alpha : bool, default=True
        Accepted as in scikit-learn; it has no effect.
    binarize : float or None, default=0.0
        A value strictly above it is present. None declares that X holds only 0 and 1.
    fit_prior : bool, default=True
        Whether to learn the priors; otherwise they are uniform.
    class_prior : array-like of shape (n_classes,), optional
        Non-negative priors, which override `fit_prior`.

    Examples
    --------
    >>> BernoulliNB().fit([[1], [1], [0], [0]], ["spam", "spam", "ham", "ham"]).predict_proba([[0]])
    array([[0.75, 0.25]])
    """

    _statistics = Presence

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.binarize = binarize

    def _checked_parameters(self, n_classes: int, n_features: int) -> Parameters:
        binarize = None if self.binarize is None else parameters.number(self.binarize, "binarize")
        return super()._checked_parameters(n_classes, n_features) | {"binarize": binarize}

    def _reading(self, chosen: Parameters) -> Reading:
        binarize = chosen["binarize"]
        accepts = is_binary if binarize is None else is_finite
        return Reading(type(self).__name__, accepts, as_presence, binarize or 0)

    def _evidence(self, fitted: Fitted[Presence]) -> Evidence:
        counts = fitted.statistics

        def log_share(count: Array, columns: slice) -> Array:
            alpha = alpha_of(fitted, columns)
            return log(count + alpha) - log(counts.class_count[:, None] + 2 * alpha)

        return Evidence(
            present=lambda columns: log_share(counts.feature_count[:, columns], columns),
            absent=lambda columns: log_share(counts.absent_count(columns), columns),
        )

    def _check_statistics(self, fitted: Fitted[Presence]) -> None:
        super()._check_statistics(fitted)
        if fitted.statistics.class_count.max() > _heaviest_allowed(fitted):
            raise ValueError(
                f"A class weighs over {WIDEST_WEIGHT_RATIO:g} times both alpha and the smallest "
                "sample_weight. That is the limit: raise alpha, or round tiny weights to 0."
            )

    def _may_pass_a_limit(self, fitted: Fitted[Presence], batch: Batch) -> bool:
        added = len(batch.labels) if batch.weights is None else batch.weights.sum()
        return bool(fitted.statistics.class_count.max() + added > _heaviest_allowed(fitted))

    def _score_terms(self, fitted: Fitted[Presence], row: NDArray[Any]) -> tuple[Array, Array]:
        present, absent = self._evidence(fitted)
        assert absent
        on = self._reading(fitted.parameters).binarize(row[None]) > 0
        return self._prior_score(fitted), np.where(on, present(ALL), absent(ALL))

    @keeping_subnormals
    def transform(self, X: Any) -> Any:
        """Return the 0/1 matrix that the model sees: float32, and sparse if X is."""
        fitted = self._require_fitted()
        return self._reading(fitted.parameters).binarize(self._query(fitted, X))

    def fit_transform(self, X: Any, y: ArrayLike | None = None, **fit_params: Any) -> Any:
        """Call `fit`, which needs y, and return `transform` of X."""
        return self.fit(X, y, **fit_params).transform(X)  # type: ignore[arg-type]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _heaviest_allowed(fitted: Fitted[Presence]) -> float:
    smallest = max(fitted.statistics.lightest, float(np.min(fitted.parameters["alpha"])))
    return WIDEST_WEIGHT_RATIO * smallest
