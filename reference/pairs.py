"""Pairs of columns, for where one matters only beside another.

Naive Bayes expects a class to show two values together as often as their own shares predict. A
pair's term is the log of how far off that is, with one imaginary row to steady a sparse cell:

    log((seen + 1) / (expected + 1))        expected = first's count * second's count / N_c
"""

import numpy as np
from numpy.typing import NDArray

from reference.bayes import Array
from reference.cells import Cells
from reference.histogram import Histogram, bell, one_row

MOST_COLUMNS, ROWS_PER_PAIR, LEAST_GAIN = 64, 5, 0.002
SURE, SURE_OF_WEAK = 1.5, 5  # standard deviations above chance


def in_group(
    histogram: Histogram, column: Cells, n_ranges: int = 12, n_categories: int = 24
) -> NDArray[np.bool_]:
    """Fewer, larger bins (N, G): ranges of equal weight, or the commonest and the rest."""
    sizes, groups = histogram.counts.sum(axis=0), np.arange(histogram.K)
    if not histogram.is_numeric:
        groups[np.argsort(-sizes.round(6), kind="stable")] = np.minimum(groups, n_categories)
    elif histogram.K > n_ranges:
        middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
        groups = np.minimum(middles * n_ranges + 1e-9, n_ranges - 1).astype(int)
    return np.asarray(histogram.in_bin(column) @ (groups[:, None] == np.unique(groups)))


class Pair:
    """Columns j and k of the training rows X. A row with either cell left out is in no bin.

    The class is 1 where the two columns differ, so neither says anything alone:

    >>> X = np.array([["a", "a"], ["a", "b"], ["b", "a"], ["b", "b"]], object)
    >>> W = 9 * np.eye(2)[[0, 1, 1, 0]]
    >>> columns = [Histogram(column, False, W, np.full(4, 9)) for column in X.T]
    >>> np.exp(Pair(columns, 0, 1, X, W, np.full(4, 9)).log_p[1]).round(2)  # 1 / 5.5 and 10 / 5.5
    array([0.18, 1.82, 1.82, 0.18])
    """

    def __init__(
        self, histograms: list[Histogram], j: int, k: int, X: Cells, W: Array, repeats: Array
    ) -> None:
        self.columns, self.sides = [j, k], (histograms[j], histograms[k])
        first, second = map(in_group, self.sides, X.T[self.columns], strict=True)
        shape, in_bin = (W.shape[1], first.shape[1], second.shape[1]), self.in_bin(X)
        self.counts = W.T @ in_bin  # (C, G * H)
        counts, taken = self.counts.reshape(shape), one_row(W, repeats, in_bin).reshape(shape)
        # A row counts a little in the neighbouring ranges too.
        down, across = (
            bell(n, 0.7) if side.is_numeric and n > 2 else np.eye(n)
            for side, n in zip(self.sides, shape[1:], strict=True)
        )
        seen, total = down @ counts @ across, counts.sum(axis=(1, 2), keepdims=True)
        of_first, of_second = down @ counts.sum(2)[..., None], counts.sum(1)[:, None] @ across

        def terms(out: Array) -> Array:
            margins = np.maximum(of_first - out, 0) * np.maximum(of_second - out, 0)
            expected = margins / np.maximum(total - out, 1e-9)
            ratio: Array = (np.maximum(seen - out, 0) + 1) / (expected + 1)
            return np.log(ratio).reshape(len(seen), -1)

        self.log_p, self.log_p_without = terms(0 * taken), terms(taken)

    def in_bin(self, X: Cells) -> NDArray[np.bool_]:
        first, second = map(in_group, self.sides, X.T[self.columns], strict=True)
        return np.asarray(first[:, :, None] & second[:, None, :]).reshape(len(X), -1)


def worth_a_term(
    groups: dict[int, NDArray[np.bool_]], weak: set[int], W: Array, P: Array, repeats: Array
) -> list[tuple[int, int]]:
    """The pairs in whose cells the residuals lean one way by more than chance. Best first.

    `groups` cuts each column into a few bins, and P holds the additive model's probabilities. Each
    residual's own square is taken off, so that noise gains nothing on average.
    """
    weight, C = W.sum(axis=1, keepdims=True), W.shape[1]
    residuals, gains = W - weight * P, {}
    for k, second in groups.items():
        for j, first in ((j, first) for j, first in groups.items() if j < k):
            cells = (first[:, :, None] & second[:, None, :]).reshape(len(W), -1).T
            squares = cells @ (residuals**2 / repeats[:, None])
            curvature = cells @ (weight * P * (1 - P)) + 2
            gain = (((cells @ residuals) ** 2 - squares) / curvature).sum()
            chance = np.sqrt(((squares / curvature) ** 2).sum() * 2 * C / (C - 1))
            # Columns that say nothing alone are mostly noise, and have many pairs to be lucky in.
            sure = SURE_OF_WEAK if weak & {j, k} else SURE
            if gain >= sure * chance and gain > LEAST_GAIN * W.sum():
                gains[j, k] = gain
    return sorted(gains, key=lambda pair: -gains[pair])


def sample(N: int, C: int) -> NDArray[np.int64]:
    """The rows in which pairs are looked for. Steps of the golden ratio follow no period."""
    most = min(2**15, 2**20 // C)
    spread = np.arange(most) * 0.6180339887498949 % 1 * N
    return np.arange(N) if N <= most else np.unique(spread.astype(np.int64))
