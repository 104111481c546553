"""Naive Bayes with one learned weight for each column, so that two copies need not count twice.

    score(c) = log P(c) + sum over the row's cells j of (w_j log p_j(x_j | c) + b_c / D)

p_j is a smoothed histogram (``histogram.py``), and D counts the columns that have one. Weighting
favours some classes by itself, which the offsets b_c undo. Each cell carries its share of them, so
a row without cells still gets the priors. w in [0, 2] and b minimise

    sum over rows of -log P(label | row)  +  sum of (w_j - 1/2)**2 / 2  +  sum of b_c**2 / 2

where every row is scored as if it had been left out of the counts. Otherwise the column that best
memorises the training rows would win.

A text column has a score of its own (``weighted_text.py``) in place of log p_j. With no column
beside it there is nothing more to weigh, so w is 1 and b is 0.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import cells, checks, copies, newton
from reference.bayes import Array, log_posterior, log_prior
from reference.cells import Cells
from reference.classifier import NaiveBayes
from reference.histogram import Histogram
from reference.weighted_text import WeightedText

USUAL_WEIGHT, LARGEST_WEIGHT = 0.5, 2.0


class WeightedNB(NaiveBayes):
    """`copies.py` says what sample weights and repeated rows mean.

    Two copies of a column share the weight that it would have had alone:

    >>> x, y = ["a"] * 400 + ["b"] * 400, [0] * 300 + [1] * 100 + [0] * 100 + [1] * 300
    >>> WeightedNB().fit(np.c_[x], y).feature_weights_.round(1)
    array([1.])
    >>> WeightedNB().fit(np.c_[x, x], y).feature_weights_.round(1)
    array([0.5, 0.5])
    """

    def __init__(
        self,
        *,
        distributions: str | Mapping[int, str] | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.distributions = distributions
        self.class_weight, self.class_prior = class_weight, class_prior

    def _matrix(self, X: ArrayLike, n_features: int | None) -> Cells:
        return cells.table(X, n_features)

    def _start(self, C: int, D: int) -> None:
        self._named = cells.named(self.distributions, D, ["categorical", "histogram", "text"])

    def _count(self, X: Cells, W: Array) -> None:
        named = list(zip(X.T, self._named, strict=True))
        are_text = [cells.is_text(*each) for each in named]
        self._are_numeric = [cells.is_numeric(*each) and not cells.is_text(*each) for each in named]
        X, self._W, repeats = copies.pooled(self._read(X), W)
        self.texts_ = {
            j: WeightedText(cells.texts(X[:, j]), self._W)
            for j in np.flatnonzero(are_text).tolist()
        }
        columns = zip(np.where(are_text, np.array(None), X).T, self._are_numeric, strict=True)
        self.histograms_ = [Histogram(*column, self._W, repeats) for column in columns]
        self._slopes = self._slopes_of(X, own_class=self._W > 0)

    def _read(self, X: Cells) -> Cells:
        return np.column_stack([*map(cells.read, X.T, self._are_numeric, strict=True)])

    def _slopes_of(self, X: Cells, own_class: ArrayLike = False) -> Array:
        """What each of the D weights and C offsets multiplies in each score: (N, C, D + C)."""
        terms, n_cells = [], np.zeros(len(X))
        for j, (column, histogram) in enumerate(zip(X.T, self.histograms_, strict=True)):
            if text := self.texts_.get(j):
                slopes = text.slopes(cells.texts(column), are_left_out=own_class is not False)
                terms.append(slopes @ text.point)
                n_cells += slopes.any(axis=(1, 2))
                continue
            in_bin = histogram.in_bin(column)  # (N, K)
            usual, without = in_bin @ histogram.log_p.T, in_bin @ histogram.log_p_without.T
            terms.append(np.where(own_class, without, usual))  # (N, C)
            n_cells += in_bin.any(axis=1)
        share = n_cells / max(1, int(self._are_used().sum()))
        return np.dstack([*terms, share[:, None, None] * np.eye(len(self.classes_))])

    def _are_used(self) -> NDArray[np.bool_]:
        sizes = {j: len(text.known) for j, text in self.texts_.items()}
        return np.array([sizes.get(j, each.K) > 0 for j, each in enumerate(self.histograms_)])

    def _estimate(self) -> None:
        """The weights are fitted to the sample as it is. Other priors only shift the scores."""
        C, D = len(self.classes_), self.n_features_in_
        self.class_count_ *= self._class_factors()
        given = checks.priors(self.class_prior, C)
        self.class_log_prior_ = log_prior(self.class_count_, given)
        self.bin_edges_ = [histogram.edges for histogram in self.histograms_]
        self.categories_ = [histogram.categories for histogram in self.histograms_]
        for j, text in self.texts_.items():
            self.categories_[j] = sorted(text.known)
        self.feature_log_prob_ = [histogram.log_p for histogram in self.histograms_]

        self._usual = np.r_[np.full(D, USUAL_WEIGHT), np.zeros(C)]
        low, high = np.repeat([[0, -np.inf], [LARGEST_WEIGHT, np.inf]], [D, C], axis=1)
        point = newton.minimum(self.loss, self._derivatives, self._usual, low, high)
        if D == 1 and self.texts_:
            point = np.r_[1, np.zeros(C)]
        self.feature_weights_, self.class_offset_ = np.split(point, [D])
        self.feature_weights_[~self._are_used()] = 0

    def _class_factors(self) -> Array:
        N = self.class_count_
        if self.class_weight == "balanced":
            return np.divide(N.mean(), N, out=np.zeros(len(N)), where=N > 0)
        given: Any = self.class_weight or {}
        return np.array([given.get(label, 1.0) for label in self.classes_.tolist()])

    def _log_p(self, point: Array) -> Array:
        """log P(c | row) for the training rows, each left out of its own counts: (N, C)."""
        return log_posterior(log_prior(self._W.sum(axis=0)) + self._slopes @ point)

    def loss(self, point: Array) -> float:
        """The quantity that training minimises, at the weights followed by the offsets."""
        log_loss = -self._W[self._W > 0] @ self._log_p(point)[self._W > 0]
        return float(log_loss + ((point - self._usual) ** 2).sum() / 2)

    def _derivatives(self, point: Array) -> tuple[Array, Array]:
        P = np.exp(self._log_p(point))
        gradient, curvature = newton.of_log_loss(P, self._W, self._slopes)
        return gradient + point - self._usual, curvature + np.eye(len(point))

    def _joint(self, X: Cells) -> Array:
        point = np.r_[self.feature_weights_, self.class_offset_]
        joint: Array = self.class_log_prior_ + self._slopes_of(self._read(X)) @ point
        return joint
