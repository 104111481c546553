"""Complement naive Bayes: a feature weighs -log q_cj, its share among the *other* classes."""

import numpy as np
from numpy.typing import ArrayLike

from mojolearn.inputs import parameters
from mojolearn.inputs.parameters import Parameters
from mojolearn.kernels.arithmetic import Array, row_sums, sums_of_others
from mojolearn.linear import Evidence, for_slices
from mojolearn.multinomial import CountingNB
from mojolearn.state import Fitted, fitted_attribute
from mojolearn.statistics.counts import Counts


class ComplementNB(CountingNB):
    """Naive Bayes for counts that scores each class by how badly the other classes fit.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        Added to every count. It must be greater than 0.
    force_alpha : bool, default=True
        Accepted as in scikit-learn; it has no effect.
    fit_prior : bool, default=True
        Sets `class_log_prior_` only: the scores ignore the priors.
    class_prior : array-like of shape (n_classes,), optional
        Likewise.
    norm : bool, default=False
        Whether to scale each class's weights to sum to 1.

    Examples
    --------
    >>> ComplementNB().fit([[2, 0], [1, 1]], ["loaded", "fair"]).predict_proba([[0, 2]])
    array([[0.8, 0.2]])
    """

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        norm: bool = False,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.norm = norm

    def _checked_parameters(self, n_classes: int, n_features: int) -> Parameters:
        norm = parameters.flag(self.norm, "norm")
        return super()._checked_parameters(n_classes, n_features) | {"norm": norm}

    def _evidence(self, fitted: Fitted[Counts]) -> Evidence:
        counts = fitted.statistics.feature_count
        totals = sums_of_others(row_sums(counts))
        log_q = self._log_shares(fitted, lambda columns: sums_of_others(counts[:, columns]), totals)
        scale: Array | float = -1.0
        if fitted.parameters["norm"] and counts.shape[1] > 1:  # a lone feature has log q = 0
            scale = for_slices(lambda columns: row_sums(log_q(columns)), counts.shape)
        return Evidence(lambda columns: log_q(columns) / scale)

    def _prior_score(self, fitted: Fitted[Counts]) -> Array:
        return np.zeros(len(fitted.classes))

    @fitted_attribute
    def feature_all_(self, fitted: Fitted[Counts]) -> Array:
        """The weighted count of each feature in all classes: float64 of shape (n_features,)."""
        return row_sums(fitted.statistics.feature_count.T).ravel()
