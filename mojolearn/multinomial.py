"""Multinomial naive Bayes: p_cj = (N_cj + alpha) / sum over k of (N_ck + alpha)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mojolearn.discrete import TextNB, alpha_of
from mojolearn.inputs.parameters import Parameters
from mojolearn.inputs.reading import Reading
from mojolearn.kernels.arithmetic import Array, log, row_sums
from mojolearn.kernels.domains import is_count, is_finite
from mojolearn.kernels.reading import as_counts
from mojolearn.linear import ALL, Columns, Evidence
from mojolearn.state import Fitted
from mojolearn.statistics.counts import Counts


class CountingNB(TextNB):
    """A text model that reads X as counts."""

    _statistics = Counts

    def _reading(self, chosen: Parameters) -> Reading:
        return Reading(type(self).__name__, is_count, as_counts)

    def _query_reading(self, chosen: Parameters) -> Reading:
        # A score is linear in X, and a scaler puts some held-out values below 0.
        return Reading(type(self).__name__, is_finite, as_counts)

    def _log_shares(self, fitted: Fitted[Counts], counts: Columns, totals: Array) -> Columns:
        """The log of each smoothed count's share of its row, given the rows' unsmoothed totals."""
        alphas = np.full(fitted.statistics.n_features, fitted.parameters["alpha"])
        with np.errstate(over="ignore"):  # reported when the tables are packed
            log_total = log(totals + row_sums(alphas))
        return lambda columns: log(counts(columns) + alpha_of(fitted, columns)) - log_total

    def _score_terms(self, fitted: Fitted[Counts], row: NDArray[Any]) -> tuple[Array, Array]:
        return self._prior_score(fitted), row.astype(float) * self._evidence(fitted).present(ALL)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


class MultinomialNB(CountingNB):
    """Naive Bayes for counts, such as how often each word occurs. Fractions (tf-idf) work too.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        Added to every count. It must be greater than 0.
    force_alpha : bool, default=True
        Accepted as in scikit-learn; it has no effect.
    fit_prior : bool, default=True
        Whether to learn the priors; otherwise they are uniform.
    class_prior : array-like of shape (n_classes,), optional
        Non-negative priors, which override `fit_prior`.

    Examples
    --------
    >>> MultinomialNB().fit([[2, 0], [1, 1]], ["loaded", "fair"]).predict_proba([[0, 2]])
    array([[0.8, 0.2]])
    """

    def _evidence(self, fitted: Fitted[Counts]) -> Evidence:
        counts = fitted.statistics.feature_count
        return Evidence(
            self._log_shares(fitted, lambda columns: counts[:, columns], row_sums(counts))
        )
