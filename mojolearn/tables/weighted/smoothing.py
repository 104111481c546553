"""Turn a column's counts into smooth probabilities.

`reference/histogram.py` states the same recipe at more length. Products and exponentials have
kernels of their own, since NumPy's give different bits on different CPUs.
"""

from functools import cache

import numpy as np

from mojolearn.engine import log
from mojolearn.inputs.arrays import FloatArray
from mojolearn.kernels.compiler import entry
from mojolearn.kernels.simd import arithmetic
from mojolearn.kernels.simd.pointers import Doubles
from mojolearn.tables.weighted.binning import MOST_BINS

WIDTHS = np.array([0.7, 1.5, 3, 6, 12])  # in bins
IMAGINARY_ROWS = np.array([1.0, 4, 16, 64, 256, 1024])
WHILE_SHARING = 2.0  # imaginary rows, while the widths are compared


@cache
def bells() -> FloatArray:
    """How much of a row in bin k goes to bin l, for no width and then each: (widths, k, l)."""
    distances = np.subtract.outer(np.arange(MOST_BINS), np.arange(MOST_BINS))
    scaled = distances / WIDTHS[:, None, None]
    return np.array([np.eye(MOST_BINS), *exp(-0.5 * scaled * scaled)])


def probabilities(
    counts: FloatArray, one_row: FloatArray, prior: FloatArray, is_ordered: bool
) -> FloatArray:
    """p_ck, then the same with one row of class c taken out of bin k: (2, classes, bins).

    How widely a row is shared, and then how many imaginary rows there are, are each an average over
    some choices. A choice counts by the leave-one-out probability that it gives to the labels.
    """

    def shares(choices: FloatArray) -> FloatArray:
        joint, own = prior[:, None] * choices
        rivals, seen = joint.sum(axis=1, keepdims=True) - joint, counts > 0
        fits = -(log(1 + rivals[:, seen] / own[:, seen]) * counts[seen]).sum(axis=1)
        odds = exp(fits - fits.max())[:, None, None]
        return np.asarray(odds / odds.sum())

    shared, kept, n_bins = counts, one_row, counts.shape[1]
    if is_ordered:
        sharing = bells()[:, :n_bins, :n_bins] * counts.sum(axis=0)
        sharing /= sharing.sum(axis=2, keepdims=True)
        shared, kept = product(counts, sharing), one_row * sharing.diagonal(0, 1, 2)[:, None]
        of_widths = shares(estimate(counts, shared, one_row, kept, WHILE_SHARING))
        shared, kept = (of_widths * shared).sum(axis=0), (of_widths * kept).sum(axis=0)
    choices = IMAGINARY_ROWS[:, None, None]
    mean_log = (shares(estimate(counts, shared, one_row, kept, choices)) * log(1 / choices)).sum()
    return estimate(counts, shared, one_row, kept, 1 / exp(np.array(mean_log)))


def estimate(
    counts: FloatArray,
    shared: FloatArray,
    one_row: FloatArray,
    kept: FloatArray,
    n_imaginary: float | FloatArray,
) -> FloatArray:
    """Of the `one_row` that is taken out, the part `kept` was in its own bin."""
    imaginary = shared.sum(axis=-2, keepdims=True) * (n_imaginary / counts.sum())
    total = counts.sum(axis=1, keepdims=True) + n_imaginary
    others = np.maximum(shared - kept, 0)
    return np.array([(shared + imaginary) / total, (others + imaginary) / (total - one_row)])


def exp(values: FloatArray) -> FloatArray:
    """For values that are not above 0."""
    out = np.array(values, order="C")
    _fill_exp(out, out.size)
    return out


def product(left: FloatArray, right: FloatArray) -> FloatArray:
    """One matrix times each of a stack of matrices."""
    (n_rows, n_inner), (n_matrices, _, width) = left.shape, right.shape
    left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
    out = np.zeros((n_matrices, n_rows, width))
    _add_products(left, right, out, n_matrices, n_rows, n_inner, width)
    return out


@entry
def _fill_exp(values: Doubles, size: int) -> None:
    for i in range(size):
        values[i] = arithmetic.exp(values[i], arithmetic.EXP_SERIES)


@entry
def _add_products(
    left: Doubles, right: Doubles, out: Doubles, n: int, n_rows: int, n_inner: int, width: int
) -> None:
    for m in range(n):
        for i in range(n_rows):
            sums = out + (m * n_rows + i) * width
            for k in range(n_inner):
                factor, row = left[i * n_inner + k], right + (m * n_inner + k) * width
                for j in range(width):
                    sums[j] += factor * row[j]
