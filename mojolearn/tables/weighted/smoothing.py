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
IMAGINARY_ROWS = 2


@cache
def bells() -> FloatArray:
    """How much of a row in bin k goes to bin l, for no width and then each: (widths, k, l)."""
    distances = np.subtract.outer(np.arange(MOST_BINS), np.arange(MOST_BINS))
    scaled = distances / WIDTHS[:, None, None]
    return np.array([np.eye(MOST_BINS), *exp(-0.5 * scaled * scaled)])


def category_probabilities(counts: FloatArray, one_row: FloatArray) -> FloatArray:
    """p_ck, then the same with one row of class c taken out of bin k: (2, classes, bins)."""
    return _estimate(counts, counts, one_row, one_row)


def bin_probabilities(counts: FloatArray, one_row: FloatArray, prior: FloatArray) -> FloatArray:
    """The same after sharing each row out among nearby bins.

    The widths are averaged, each by the leave-one-out probability that it gives to the labels.
    """
    n_bins = counts.shape[1]
    sharing = bells()[:, :n_bins, :n_bins] * counts.sum(axis=0)
    sharing /= sharing.sum(axis=2, keepdims=True)
    shared, kept = product(counts, sharing), one_row * sharing.diagonal(axis1=1, axis2=2)[:, None]
    joint, own = prior[:, None] * _estimate(counts, shared, one_row, kept)
    rivals = joint.sum(axis=1, keepdims=True) - joint
    seen = counts > 0
    fits = -(log(1 + rivals[:, seen] / own[:, seen]) * counts[seen]).sum(axis=1)
    shares = exp(fits - fits.max())[:, None, None]
    shares /= shares.sum()
    return _estimate(counts, (shares * shared).sum(axis=0), one_row, (shares * kept).sum(axis=0))


def _estimate(
    counts: FloatArray, shared: FloatArray, one_row: FloatArray, kept: FloatArray
) -> FloatArray:
    """Of the `one_row` that is taken out, the part `kept` was in its own bin."""
    imaginary = shared.sum(axis=-2, keepdims=True) * (IMAGINARY_ROWS / counts.sum())
    total = counts.sum(axis=1, keepdims=True) + IMAGINARY_ROWS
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
