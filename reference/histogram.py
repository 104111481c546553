"""One column of `WeightedNB`: a smoothed histogram for each class.

1. A category is a bin, if two observations or more show it. Numbers are cut into at most 64 bins.
2. Each row of numbers is shared out among the bins near its own, by a bell curve.
3. Some imaginary rows, spread as the whole column is, join each class:

       p_ck = (S_ck + m q_k) / (N_c + m)     S: the shared-out counts; q_k: bin k's share of them

The data choose the bell's width and m. Each choice counts by the probability that this column
alone then gives to the training labels, with every row left out of its own counts.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference import cells
from reference.bayes import Array, log
from reference.cells import Cells

MOST_BINS = 64
WIDTHS = (0.7, 1.5, 3, 6, 12)  # of the bell curves, in bins; not sharing at all competes too
IMAGINARY_ROWS = np.array([1, 4, 16, 64, 256, 1024])


class Histogram:
    """W is as in `NaiveBayes._count`, and ``repeats`` says how many observations each row is.

    >>> W = np.array([[1, 0], [1, 0], [0, 1], [0, 1]])
    >>> column = Histogram(np.array(["a", "a", "b", "b"], object), False, W, repeats=np.ones(4))
    >>> p, p_without = np.exp(column.estimate(sharing=np.eye(2), m=2))
    >>> p[0]  # (2 + 1) / (2 + 2) and (0 + 1) / (2 + 2)
    array([0.75, 0.25])
    >>> p_without[0, 0].round(3).item()  # one row fewer: (1 + 1) / (1 + 2)
    0.667
    """

    def __init__(self, column: Cells, is_numeric: bool, W: Array, repeats: Array) -> None:
        present, self.is_numeric = cells.is_present(column), is_numeric
        values, seen = column[present], repeats[present]
        self.edges = edges(cells.numbers(values), seen) if is_numeric else np.zeros(0)
        every = set() if is_numeric else set(values)
        gists = {cells.gist(v) for v in every if seen[values == v].sum() > 1}
        common = {v for v in every if cells.gist(v) in gists}  # a lone "aa" must not pass for "Aa"
        self.categories: list[Any] = cells.in_order(common if len(common) > 1 else set())
        # With a single bin, a column cannot tell classes apart. It gets none, and is left out.
        self.K = len(self.edges) + 1 if len(self.edges) else len(self.categories)

        in_bin = self.in_bin(column)  # (N, K)
        self.counts = W.T @ in_bin  # (C, K)
        self.one_row = one_row(W, repeats, in_bin)
        self.log_p, self.log_p_without = self.estimate(*self.smoothing(W.sum(axis=0)))

    def in_bin(self, column: Cells) -> NDArray[np.bool_]:
        """Shape (N, K). A missing cell, or an unknown category, is in no bin."""
        bins, present = np.full(len(column), -1), cells.is_present(column)
        if self.is_numeric:
            bins[present] = (cells.numbers(column[present])[:, None] > self.edges).sum(axis=1)
        elif self.categories:
            bins = cells.positions(column, self.categories)
        return np.asarray(bins[:, None] == np.arange(self.K))

    def estimate(self, sharing: Array, m: float) -> tuple[Array, Array]:
        """log p_ck, and the same with one row of class c taken out of bin k. Each is (C, K)."""
        shared = self.counts @ sharing
        imaginary = m * shared.sum(axis=0) / shared.sum()
        total = self.counts.sum(axis=1, keepdims=True) + m
        others = np.maximum(shared - self.one_row * sharing.diagonal(), 0)
        log_p = log(shared + imaginary) - log(total)
        return log_p, log(others + imaginary) - log(total - self.one_row)

    def smoothing(self, class_count: Array) -> tuple[Array, float]:
        """How much of a row in bin k goes to bin l, (K, K), and then m."""

        def odds(choices: list[tuple[Array, float]]) -> Array:
            fits, seen = np.zeros(len(choices)), self.counts > 0
            for i, choice in enumerate(choices):
                joint, own = class_count[:, None] * np.exp(self.estimate(*choice))  # each (C, K)
                rivals = (1 - np.eye(len(joint))) @ joint
                fits[i] = self.counts[seen] @ log(own / (own + rivals))[seen]
            return np.asarray(np.exp(fits - fits.max()))

        ways = [np.eye(self.K)]
        for width in WIDTHS if len(self.edges) else ():
            drawn = bell(self.K, width) * self.counts.sum(axis=0)  # a full bin draws more
            ways.append(drawn / drawn.sum(axis=1, keepdims=True))
        sharing = np.average(ways, axis=0, weights=odds([(way, 2) for way in ways]))
        of_rows = odds([(sharing, m) for m in IMAGINARY_ROWS])
        return sharing, np.exp(np.average(np.log(IMAGINARY_ROWS), weights=of_rows))

    def evidence(self) -> float:
        """How much the column tells of the left-out rows' classes, in nats over all rows."""
        overall = self.counts.sum(axis=1) @ np.exp(self.log_p) / self.counts.sum()
        return float((self.counts * (self.log_p_without - log(overall))).sum())


class Gaps(Histogram):
    """Whether a column's cell is there at all: bin 0 if it is, and bin 1 if it is missing."""

    def __init__(self, column: Cells, W: Array, repeats: Array) -> None:
        in_bin = self.in_bin(column)
        self.counts, self.one_row = W.T @ in_bin, one_row(W, repeats, in_bin)
        self.log_p, self.log_p_without = self.estimate(np.eye(2), m=2)

    def in_bin(self, column: Cells) -> NDArray[np.bool_]:
        return np.asarray(cells.is_present(column)[:, None] == [True, False])


def bell(n_bins: int, width: float) -> Array:
    distance = np.subtract.outer(np.arange(n_bins), np.arange(n_bins))
    return np.asarray(np.exp(-0.5 * (distance / width) ** 2))


def one_row(W: Array, repeats: Array, in_bin: NDArray[np.bool_]) -> Array:
    """The average weight of one observation, in which the heavy ones count for more: (C, K)."""
    counts, squares = W.T @ in_bin, (W**2 / repeats[:, None]).T @ in_bin
    return np.asarray(squares / np.where(counts > 0, counts, 1))


def edges(x: Array, repeats: Array) -> Array:
    """Cuts halfway between neighbouring values: all of them, or those just above the quantiles.

    A heavy value, such as 0 among amounts, would fill many quantiles. It is cut off on both sides,
    and the quantiles are those of the other values.

    >>> edges(np.array([1.0, 2.0, 2.0, 6.0]), np.ones(4))
    array([1.5, 4. ])
    """
    values, which = np.unique(x, return_inverse=True)
    below = np.arange(len(values) - 1)
    if len(values) > MOST_BINS:
        light, beside_heavy = np.bincount(which, repeats), below[:0]
        while (heavy := light > 2 * light.sum() / (MOST_BINS - len(beside_heavy))).any():
            light[heavy] = 0
            beside_heavy = np.union1d(beside_heavy, below[heavy[:-1] | heavy[1:]])
        n_bins = MOST_BINS - len(beside_heavy)
        levels = np.arange(1, n_bins) / n_bins - 1e-12  # less a hair, for rounding
        quantiles = light.cumsum().searchsorted(light.sum() * levels)
        below = np.union1d(beside_heavy, np.intersect1d(below, quantiles))
    halfway = values[below] / 2 + values[below + 1] / 2
    return np.where(halfway < values[below + 1], halfway, values[below])  # if it rounded up
