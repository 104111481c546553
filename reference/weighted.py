"""Naive Bayes with one learned weight for each column, so that two copies need not count twice.

    score(c) = log P(c) + sum over the row's cells j of (w_j log p_j(x_j | c) + b_c / D)

p_j is a smoothed histogram (``histogram.py``), and D counts the columns that have one. Weighting
favours some classes by itself, which the offsets b_c undo. Each cell carries its share of them, so
a row without cells still gets the priors. w in [0, 2] and b minimise

    sum over rows of -log P(label | row)  +  sum of (w_j - 1/2)**2 / 2  +  sum of b_c**2 / 2

where every row is scored as if it had been left out of the counts. Otherwise the column that best
memorises the training rows would win.
"""

from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from reference import cells
from reference.bayes import Array, log_posterior, log_prior
from reference.cells import Cells
from reference.classifier import NaiveBayes
from reference.histogram import Histogram

USUAL_WEIGHT, LARGEST_WEIGHT = 0.5, 2.0


class WeightedNB(NaiveBayes):
    """Whole sample weights repeat rows. Any others are relative, and are scaled to average 1.

    Two copies of a column share the weight that it would have had alone:

    >>> x, y = ["a"] * 400 + ["b"] * 400, [0] * 300 + [1] * 100 + [0] * 100 + [1] * 300
    >>> WeightedNB().fit(np.c_[x], y).feature_weights_.round(1)
    array([1.])
    >>> WeightedNB().fit(np.c_[x, x], y).feature_weights_.round(1)
    array([0.5, 0.5])
    """

    def partial_fit(self, *arguments: object, **options: object) -> NoReturn:
        raise NotImplementedError("The bins and the weights depend on all the rows together.")

    def _matrix(self, X: ArrayLike, n_features: int | None) -> Cells:
        return cells.table(X, n_features)

    def _start(self, C: int, D: int) -> None:
        self.feature_weights_, self.class_offset_ = np.full(D, USUAL_WEIGHT), np.zeros(C)

    def _count(self, X: Cells, W: Array) -> None:
        repeats = W.sum(axis=1)  # (N,)
        if (repeats % 1).any() or repeats.sum() >= 2**53:
            W, repeats = W / repeats[repeats > 0].mean(), np.sign(repeats)
        self.histograms_ = [Histogram(column, W, repeats) for column in X.T]
        # Only rows and classes that have weight take part in the loss.
        self._W = W[repeats > 0]
        self._slopes = self._slopes_of(X[repeats > 0], own_class=self._W > 0)

    def _slopes_of(self, X: Cells, own_class: ArrayLike = False) -> Array:
        """What each of the D weights and C offsets multiplies in each score: (N, C, D + C)."""
        terms, n_cells = [], np.zeros(len(X))
        for column, histogram in zip(X.T, self.histograms_, strict=True):
            in_bin = histogram.in_bin(column)  # (N, K)
            usual, without = in_bin @ histogram.log_p.T, in_bin @ histogram.log_p_without.T
            terms.append(np.where(own_class, without, usual))  # (N, C)
            n_cells += in_bin.any(axis=1)
        share = n_cells / max(1, sum(histogram.K > 0 for histogram in self.histograms_))
        return np.dstack([*terms, share[:, None, None] * np.eye(len(self.classes_))])

    def loss(self, weights: Array, offsets: Array) -> float:
        """The quantity that training minimises, for any weights (D,) and offsets (C,)."""
        scores = self.class_log_prior_ + self._slopes @ np.r_[weights, offsets]  # (N, C)
        log_loss = -self._W[self._W > 0] @ log_posterior(scores)[self._W > 0]
        return float(log_loss + ((weights - USUAL_WEIGHT) ** 2).sum() / 2 + (offsets**2).sum() / 2)

    def _estimate(self) -> None:
        self.class_log_prior_ = log_prior(self.class_count_)
        self.bin_edges_ = [histogram.edges for histogram in self.histograms_]
        self.categories_ = [histogram.categories for histogram in self.histograms_]
        self.feature_log_prob_ = [histogram.log_p for histogram in self.histograms_]
        self.feature_weights_, self.class_offset_ = np.split(self._minimum(), [self.n_features_in_])
        self.feature_weights_[[histogram.K == 0 for histogram in self.histograms_]] = 0

    def _minimum(self) -> Array:
        """Newton's method within the bounds. The loss is convex, so there is only one minimum."""
        D, start = self.n_features_in_, np.r_[self.feature_weights_, self.class_offset_]
        is_weight = np.arange(len(start)) < D
        low, high = np.where(is_weight, 0, -np.inf), np.where(is_weight, LARGEST_WEIGHT, np.inf)
        point, least, row_weight = start, np.inf, self._W.sum(axis=1, keepdims=True)
        while True:
            P = np.exp(log_posterior(self.class_log_prior_ + self._slopes @ point))  # (N, C)
            gradient = np.tensordot(row_weight * P - self._W, self._slopes) + point - start
            centred = self._slopes - P[:, None, :] @ self._slopes
            spread = (np.sqrt(row_weight * P)[..., None] * centred).reshape(-1, len(point))
            curvature = spread.T @ spread + np.eye(len(point))
            # A weight that its own slope would push past a bound moves apart from the others.
            alone = point - gradient / curvature.diagonal()
            free = (low < alone) & (alone < high)
            curvature *= np.outer(free, free) | np.eye(len(point), dtype=bool)
            step = np.linalg.solve(curvature, gradient)
            for length in 0.5 ** np.arange(30):
                trial = np.clip(point - length * step, low, high)
                if (loss := self.loss(trial[:D], trial[D:])) < least:
                    point, least = trial, loss
                    break
            else:
                return np.asarray(point)

    def _joint(self, X: Cells) -> Array:
        point = np.r_[self.feature_weights_, self.class_offset_]
        joint: Array = self.class_log_prior_ + self._slopes_of(X) @ point
        return joint
