"""Categorical naive Bayes: each feature is a die of its own, rolled once.

Assumption: given the class c, feature j shows category k with probability p_cjk.

    p_cjk    = (N_cjk + alpha) / (N_c + K_j alpha)     K_j: how many categories feature j has
    P(x | c) = product over j of p_cjk, where k = x_j

Categories are coded 0 to K_j - 1. A larger code tells us nothing, so that feature is left out.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import checks
from reference.bayes import Array, log
from reference.counting import DiscreteNaiveBayes


class CategoricalNB(DiscreteNaiveBayes):
    """Naive Bayes for category codes. ``min_categories`` reserves codes not yet seen.

    alpha and the priors are as in `DiscreteNaiveBayes`.

    >>> model = CategoricalNB().fit([[0], [0], [1], [2]], ["a", "a", "b", "b"])
    >>> np.exp(model.feature_log_prob_[0])  # a [2 + 1, 1, 1] / 5, b [1, 1 + 1, 1 + 1] / 5
    array([[0.6, 0.2, 0.2],
           [0.2, 0.4, 0.4]])
    >>> model.predict_proba([[0], [7]])  # 3/5 against 1/5; an unknown code leaves the priors
    array([[0.75, 0.25],
           [0.5 , 0.5 ]])
    """

    def __init__(self, *, min_categories: ArrayLike | None = None, **shared: Any) -> None:
        super().__init__(**shared)
        self.min_categories = min_categories

    def _start(self, C: int, D: int) -> None:
        self.n_categories_ = np.ones(D, dtype=np.int64)  # K_j
        self.category_count_ = [np.zeros((C, 1)) for _ in range(D)]  # D arrays of (C, K_j)

    def _count(self, X: NDArray[Any], W: Array) -> None:
        codes = checks.codes(X)  # (N, D)
        seen = codes[W.any(axis=1)].max(axis=0, initial=0) + 1  # rows of weight 0 are absent
        needed = checks.n_categories(seen, self.min_categories)
        self.n_categories_ = np.maximum(self.n_categories_, needed)
        for j, K in enumerate(self.n_categories_):
            counts = W.T @ (codes[:, [j]] == np.arange(K))  # this batch's N_cjk, (C, K)
            earlier = self.category_count_[j]  # perhaps with fewer categories
            counts[:, : earlier.shape[1]] += earlier
            self.category_count_[j] = counts

    def _counts(self) -> list[Array]:
        return self.category_count_

    def _estimate(self) -> None:
        (alpha,) = checks.alpha(self.alpha, 1)
        self.feature_log_prob_ = [
            log(counts + alpha) - log(self.class_count_[:, None] + K * alpha)  # log p_cjk
            for counts, K in zip(self.category_count_, self.n_categories_, strict=True)
        ]
        self.class_log_prior_ = self._log_prior()

    def _joint(self, X: NDArray[Any]) -> Array:
        codes = checks.codes(X)  # (N, D)
        joint = np.tile(self.class_log_prior_, (len(X), 1))  # (N, C)
        for j, K in enumerate(self.n_categories_):
            terms = np.zeros((K + 1, len(self.classes_)))  # the last row is for unknown codes
            terms[:K] = self.feature_log_prob_[j].T
            joint += terms.take(np.minimum(codes[:, j], K).astype(int), axis=0)
        return joint

    def _tidy(self, before: list[Array]) -> None:
        """After forgetting, the highest codes may be as if they were never seen."""
        super()._tidy(before)
        used = [np.flatnonzero(counts.any(axis=0)) for counts in self.category_count_]
        seen = np.array([codes.max(initial=0) + 1 for codes in used], float)
        self.n_categories_ = checks.n_categories(seen, self.min_categories)
        for j, K in enumerate(self.n_categories_.tolist()):
            self.category_count_[j] = np.pad(self.category_count_[j], [(0, 0), (0, K)])[:, :K]
