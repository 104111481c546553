"""Gaussian naive Bayes: each feature is a bell curve.

Assumption: given the class c, feature j is normal with mean m_cj and variance v_cj.

    m_cj         = the weighted average of x_j over class c
    v_cj         = the weighted average of (x_j - m_cj)**2 over class c
    log P(x | c) = -1/2 * sum over j of (log(2 pi v_cj) + (x_j - m_cj)**2 / v_cj)

A variance of 0 would be an infinitely thin spike, so every variance gets a small epsilon:
var_smoothing times the largest variance that any feature has over all the data.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import checks
from reference.bayes import Array, log, log_prior
from reference.classifier import NaiveBayes
from reference.far_rows import FAR, scores_of_far_rows
from reference.pooling import average, pool


class GaussianNB(NaiveBayes):
    """Naive Bayes for measurements.

    >>> model = GaussianNB().fit([[0], [2], [4], [6]], ["low", "low", "up", "up"])
    >>> model.theta_.ravel(), model.var_.ravel().round(6)
    (array([1., 5.]), array([1., 1.]))
    >>> model.predict_proba([[3]])  # halfway between two curves of the same width
    array([[0.5, 0.5]])
    """

    def __init__(self, *, priors: ArrayLike | None = None, var_smoothing: float = 1e-9) -> None:
        self.priors, self.var_smoothing = priors, var_smoothing

    def _start(self, C: int, D: int) -> None:
        self.theta_ = np.zeros((C, D))  # m_cj
        self.raw_var_ = np.zeros((C, D))  # v_cj before epsilon

    def _count(self, X: NDArray[Any], W: Array) -> None:
        X = X.astype(np.float64)
        for c in np.flatnonzero(W.any(axis=0)):
            mean = average(X, W[:, c])  # m_cj, (D,)
            variance = average((X - mean) ** 2, W[:, c])  # v_cj, (D,)
            if self.class_count_[c] > 0:  # a later batch joins the earlier ones
                weights = np.array([self.class_count_[c], W[:, c].sum()])
                means, variances = [self.theta_[c], mean], [self.raw_var_[c], variance]
                mean, variance = pool(weights, np.array(means), np.array(variances))
            self.theta_[c], self.raw_var_[c] = mean, variance

    def _estimate(self) -> None:
        seen = self.class_count_ > 0  # (C,)
        overall = pool(self.class_count_, self.theta_, self.raw_var_)[1] if seen.any() else 0.0
        self.epsilon_ = checks.var_smoothing(self.var_smoothing) * np.max(overall)
        self.var_ = self.raw_var_ + self.epsilon_  # (C, D)

        given = checks.priors(self.priors, len(self.classes_), normalised=True)
        self.class_prior_ = np.exp(log_prior(self.class_count_)) if given is None else given
        self.class_log_prior_ = log(self.class_prior_ * seen)  # no data, no curve: impossible

        # A corner case: if all training rows are alike, there is no curve to compare.
        constant = not self.var_[seen].any() and not np.diff(self.theta_[seen], axis=0).any()
        self.no_evidence_ = constant and self.var_smoothing > 0

    def _joint(self, X: NDArray[Any]) -> Array:
        joint = np.tile(self.class_log_prior_, (len(X), 1))  # (N, C)
        if self.no_evidence_:  # only the priors can speak
            return joint
        for c in np.flatnonzero(self.class_log_prior_ > -np.inf):
            variance = checks.variance(self.var_[c], self.classes_[c])  # (D,)
            z = (X.astype(np.float64) - self.theta_[c]) / np.sqrt(variance)  # (N, D)
            joint[:, c] -= 0.5 * (log(2 * np.pi) + log(variance) + z**2).sum(axis=1)
        return joint

    def _relative_joint(self, X: ArrayLike) -> Array:
        joint = self.predict_joint_log_proba(X)
        far = joint.max(axis=1) < -FAR  # (N,)
        if far.any():
            rows, curves = np.asarray(X, np.float64)[far], (self.theta_, self.var_)
            joint[far] = scores_of_far_rows(rows, joint[far], self.class_log_prior_, *curves)
        return joint
