"""Multinomial naive Bayes: each class is a die, and a row counts how often each face came up.

Assumption: given the class c, every roll shows face j with probability p_cj.

    p_cj     = (N_cj + alpha) / sum over k of (N_ck + alpha)     N_cj: count of j in class c
    P(x | c) = product over j of p_cj ** x_j

We leave out the number of orders in which the rolls could have come. It is the same for every
class, so Bayes' rule cancels it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference import checks
from reference.bayes import Array, log
from reference.counting import DiscreteNaiveBayes


class MultinomialNB(DiscreteNaiveBayes):
    """Naive Bayes for counts.

    Two dice with two faces, rolled twice each:

    >>> model = MultinomialNB().fit([[2, 0], [1, 1]], ["loaded", "fair"])
    >>> np.exp(model.feature_log_prob_)  # fair [1 + 1, 1 + 1] / 4, loaded [2 + 1, 0 + 1] / 4
    array([[0.5 , 0.5 ],
           [0.75, 0.25]])
    >>> model.predict_proba([[0, 2]])  # (1/2)**2 against (1/4)**2
    array([[0.8, 0.2]])
    """

    def _start(self, C: int, D: int) -> None:
        self.feature_count_ = np.zeros((C, D))

    def _count(self, X: NDArray[Any], W: Array) -> None:
        self.feature_count_ += W.T @ checks.counts(X)  # N_cj, (C, D)

    def _counts(self) -> list[Array]:
        return [self.feature_count_]

    def _estimate(self) -> None:
        alpha = checks.alpha(self.alpha, self.n_features_in_)  # (D,)
        smoothed = self.feature_count_ + alpha  # N_cj + alpha, (C, D)
        total = smoothed.sum(axis=1, keepdims=True)  # (C, 1)
        self.feature_log_prob_ = log(smoothed) - log(total)  # log p_cj
        self.class_log_prior_ = self._log_prior()

    def _joint(self, X: NDArray[Any]) -> Array:
        log_likelihood = X.astype(np.float64) @ self.feature_log_prob_.T  # sum of x_j log p_cj
        return self.class_log_prior_ + log_likelihood
