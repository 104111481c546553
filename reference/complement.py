"""Complement naive Bayes: ask how badly a row fits all the *other* classes.

A rare class has few counts, so its own probabilities are poorly estimated. Its complement,
everything else, has plenty.

    M_cj     = sum of N_kj over the classes k other than c
    q_cj     = (M_cj + alpha) / sum over k of (M_ck + alpha)
    score(c) = sum over j of x_j * -log q_cj

The score is a rule of thumb and not a log probability. It has no prior.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference import checks
from reference.bayes import Array, log
from reference.multinomial import MultinomialNB


class ComplementNB(MultinomialNB):
    """Naive Bayes on the other classes' counts. ``norm`` scales each class's weights to sum 1.

    alpha and the priors are as in `DiscreteNaiveBayes`. As in scikit-learn, `feature_log_prob_`
    holds the weights -log q_cj, which are positive.

    >>> model = ComplementNB().fit([[2, 0], [1, 1]], ["loaded", "fair"])
    >>> np.exp(-model.feature_log_prob_)  # with two classes, each is the other's complement
    array([[0.75, 0.25],
           [0.5 , 0.5 ]])
    >>> model.predict_proba([[0, 2]])  # 4**2 against 2**2
    array([[0.8, 0.2]])
    """

    def __init__(self, *, norm: bool = False, **shared: Any) -> None:
        super().__init__(**shared)
        self.norm = norm

    def _estimate(self) -> None:
        alpha = checks.alpha(self.alpha, self.n_features_in_)  # (D,)
        others = 1 - np.eye(len(self.classes_))  # (C, C), 1 where k is not c
        smoothed = others @ self.feature_count_ + alpha  # M_cj + alpha, (C, D)
        total = smoothed.sum(axis=1, keepdims=True)  # (C, 1)
        weights = log(total) - log(smoothed)  # -log q_cj
        if self.norm and self.n_features_in_ > 1:  # a lone feature has q = 1 and weight 0
            weights /= weights.sum(axis=1, keepdims=True)
        self.feature_log_prob_ = weights
        self.feature_all_ = self.feature_count_.sum(axis=0)  # (D,)
        self.class_log_prior_ = self._log_prior()  # reported, but not part of the score

    def _joint(self, X: NDArray[Any]) -> Array:
        return X.astype(np.float64) @ self.feature_log_prob_.T  # sum of x_j * -log q_cj
