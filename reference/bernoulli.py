"""Bernoulli naive Bayes: each feature is a coin, on or off.

Assumption: given the class c, feature j is on with probability p_cj, whatever the others do.

    p_cj     = (N_cj + alpha) / (N_c + 2 alpha)     N_cj: weight of class c with feature j on
    P(x | c) = product over j of (p_cj if x_j is on, else 1 - p_cj)

A feature that is off counts too: a message without "free" is less likely to be spam.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference import checks
from reference.bayes import Array, log
from reference.counting import DiscreteNaiveBayes


class BernoulliNB(DiscreteNaiveBayes):
    """Naive Bayes for presence and absence. A value strictly above ``binarize`` is on.

    alpha and the priors are as in `DiscreteNaiveBayes`.

    One word, found in both spam messages and in neither of the two others:

    >>> model = BernoulliNB().fit([[1], [1], [0], [0]], ["spam", "spam", "ham", "ham"])
    >>> np.exp(model.feature_log_prob_)  # ham (0 + 1) / (2 + 2), spam (2 + 1) / (2 + 2)
    array([[0.25],
           [0.75]])
    >>> model.predict_proba([[0]])  # equal priors, so 1 - 1/4 against 1 - 3/4
    array([[0.75, 0.25]])
    """

    def __init__(self, *, binarize: float | None = 0.0, **shared: Any) -> None:
        super().__init__(**shared)
        self.binarize = binarize

    def _start(self, C: int, D: int) -> None:
        self.feature_count_ = np.zeros((C, D))
        self.absent_count_ = np.zeros((C, D))

    def _count(self, X: NDArray[Any], W: Array) -> None:
        self.threshold_ = self.binarize  # queries are cut where the training data was
        on = binarize(X, self.threshold_)  # (N, D)
        self.feature_count_ += W.T @ on  # N_cj, (C, D)
        self.absent_count_ += W.T @ (1 - on)  # N_c - N_cj, counted so that nothing cancels

    def _counts(self) -> list[Array]:
        return [self.feature_count_, self.absent_count_]

    def _estimate(self) -> None:
        alpha = checks.alpha(self.alpha, self.n_features_in_)  # (D,)
        total = self.class_count_[:, None] + 2 * alpha  # N_c + 2 alpha, (C, D)
        self.feature_log_prob_ = log(self.feature_count_ + alpha) - log(total)  # log p_cj
        # log(1 - p_cj) comes from the counts too: 1 - p is 0 once p has rounded to 1.
        self.absent_log_prob_ = log(self.absent_count_ + alpha) - log(total)
        self.class_log_prior_ = self._log_prior()

    def _joint(self, X: NDArray[Any]) -> Array:
        on = binarize(X, self.threshold_)  # (N, D)
        present = on @ self.feature_log_prob_.T  # sum of log p_cj over features on, (N, C)
        absent = (1 - on) @ self.absent_log_prob_.T  # sum of log(1 - p_cj) over the rest
        return self.class_log_prior_ + present + absent


def binarize(X: NDArray[Any], threshold: float | None) -> Array:
    """1.0 where X is strictly above the threshold, else 0.0. None says that X is binary."""
    if threshold is None:
        return checks.binary(X)
    return (X > checks.threshold(threshold, X.dtype)).astype(np.float64)
