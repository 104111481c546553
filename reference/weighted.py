"""Naive Bayes with one learned weight for each term, so that two copies need not count twice.

    score(c) = log P(c) + sum over the row's cells j of (w_j log p_j(x_j | c) + b_c / D)
                        + sum over some columns j of v_j log P(cell j is there, or missing | c)
                        + sum over some pairs of columns of u_jk t_jk(x_j, x_k | c)

p_j is a smoothed histogram (``histogram.py``), and D counts the columns that have one. Weighting
favours some classes by itself, which the offsets b_c undo. Each cell carries its share of them, so
a cell that is left out adds nothing. ``pairs.py`` finds the pairs and their terms t, and
``weighing.py`` all the weights.

A text column has a score of its own (``weighted_text.py``) in place of log p_j. With no column
beside it there is nothing more to weigh, so w is 1 and b is 0.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import cells, checks, copies, pairs
from reference.bayes import Array, log_prior
from reference.cells import Cells
from reference.classifier import NaiveBayes
from reference.histogram import Gaps, Histogram
from reference.weighing import DOUBTFUL, OF_PAIR, Weighing, of_column
from reference.weighted_text import WeightedText
from reference.words import words

LEAST_EVIDENCE = 3.0  # nats in all, before a cell's being missing counts for anything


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
        max_pairs: int = 96,
    ) -> None:
        self.distributions, self.max_pairs = distributions, max_pairs
        self.class_weight, self.class_prior = class_weight, class_prior

    def _matrix(self, X: ArrayLike, n_features: int | None) -> Cells:
        return cells.table(X, n_features)

    def _start(self, C: int, D: int) -> None:
        self._named = cells.named(self.distributions, D, ["categorical", "histogram", "text"])

    def _count(self, X: Cells, W: Array) -> None:
        named = list(zip(X.T, self._named, strict=True))
        are_text = [cells.is_text(*each) for each in named]
        self._are_numeric = [cells.is_numeric(*each) and not cells.is_text(*each) for each in named]
        X, W, repeats = copies.pooled(self._read(X), W)
        self.texts_ = {
            j: WeightedText(cells.texts(X[:, j]), W) for j in np.flatnonzero(are_text).tolist()
        }
        columns = zip(np.where(are_text, np.array(None), X).T, self._are_numeric, strict=True)
        self.histograms_ = [Histogram(*column, W, repeats) for column in columns]
        gappy = [j for j, column in enumerate(X.T) if len(set(cells.is_present(column))) == 2]
        gaps = {j: Gaps(X[:, j], W, repeats) for j in gappy if j not in self.texts_}
        self.gaps_ = {j: each for j, each in gaps.items() if each.evidence() > LEAST_EVIDENCE}
        self.pair_terms_: list[pairs.Pair] = []
        self.weighing_ = self._weighed(X, W)
        if self.max_pairs and np.count_nonzero(W.sum(axis=0)) > 1:
            self.pair_terms_ = self._pairs(X, W, repeats)
        if self.pair_terms_:
            self.weighing_ = self._weighed(X, W)

    def _read(self, X: Cells) -> Cells:
        return np.column_stack([*map(cells.read, X.T, self._are_numeric, strict=True)])

    def _weighed(self, X: Cells, W: Array) -> Weighing:
        slopes = self._slopes_of(X, own_class=W > 0)
        binned = [*self.histograms_, *self.gaps_.values()]
        penalties = [of_column(each.evidence(), each.counts, each.log_p) for each in binned]
        for j, text in self.texts_.items():
            has_words = slopes[:, :, j].any(axis=1)
            evidence = text.information() * W[has_words].sum()
            # Each distinct text is a bin.
            spelt = [" ".join(words(cell)) for cell in cells.texts(X[:, j])]
            _, first, bins = np.unique(spelt, return_index=True, return_inverse=True)
            counts = np.array([np.bincount(bins, weights) for weights in W.T])
            penalties[j] = of_column(evidence, counts, slopes[first, :, j].T)
        return Weighing(slopes, W, penalties + [OF_PAIR] * len(self.pair_terms_))

    def _pairs(self, X: Cells, W: Array, repeats: Array) -> list[pairs.Pair]:
        """Those of the pairs of columns that best explain what the model so far gets wrong."""
        point, histograms = self.weighing_.point, self.histograms_
        evidence = {j: each.evidence() for j, each in enumerate(histograms) if each.K}
        by_use = sorted(evidence, key=lambda j: -max(evidence[j], 0) * (point[j] + 0.1))
        rows, P = pairs.sample(*W.shape), np.exp(self.weighing_.log_p(point))
        groups = {
            j: pairs.in_group(histograms[j], X[rows, j], n_ranges=4, n_categories=6)
            for j in sorted(by_use[: pairs.MOST_COLUMNS])
        }
        weak = {j for j in groups if evidence[j] <= DOUBTFUL}
        found = pairs.worth_a_term(groups, weak, W[rows], P[rows], repeats[rows])
        most = min(self.max_pairs, int(W.sum() / pairs.ROWS_PER_PAIR))
        return [pairs.Pair(histograms, j, k, X, W, repeats) for j, k in found[:most]]

    def _slopes_of(self, X: Cells, own_class: ArrayLike = False) -> Array:
        """What each weight and then each offset multiplies in each score: (N, C, terms + C)."""

        def looked_up(table: Histogram | pairs.Pair, read: Cells) -> Array:
            in_bin = table.in_bin(read)  # (N, K)
            return np.where(own_class, in_bin @ table.log_p_without.T, in_bin @ table.log_p.T)

        terms, n_cells = [], np.zeros(len(X))
        for j, (column, histogram) in enumerate(zip(X.T, self.histograms_, strict=True)):
            if text := self.texts_.get(j):
                slopes = text.slopes(cells.texts(column), are_left_out=own_class is not False)
                terms.append(slopes @ text.point)
                n_cells += slopes.any(axis=(1, 2))
            else:
                terms.append(looked_up(histogram, column))
                n_cells += histogram.in_bin(column).any(axis=1)
        terms += [looked_up(gaps, X[:, j]) for j, gaps in self.gaps_.items()]
        terms += [looked_up(pair, X) for pair in self.pair_terms_]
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

        is_lone_text = D == 1 and self.texts_
        self.point_ = np.r_[1, np.zeros(C)] if is_lone_text else self.weighing_.point
        own, of_gaps, of_pairs, offsets = np.split(self.point_, [D, D + len(self.gaps_), -C])
        self.feature_weights_, self.class_offset_ = own * self._are_used(), offsets
        self.missing_weights_ = np.zeros(D)
        self.missing_weights_[list(self.gaps_)] = of_gaps
        self.pairs_ = [tuple(self.pair_terms_[i].columns) for i in np.flatnonzero(of_pairs)]
        self.pair_weights_ = of_pairs[of_pairs > 0]

    def _class_factors(self) -> Array:
        N = self.class_count_
        if self.class_weight == "balanced":
            return np.divide(N.mean(), N, out=np.zeros(len(N)), where=N > 0)
        given: Any = self.class_weight or {}
        return np.array([given.get(label, 1.0) for label in self.classes_.tolist()])

    def _joint(self, X: Cells) -> Array:
        joint: Array = self.class_log_prior_ + self._slopes_of(self._read(X)) @ self.point_
        return joint
