"""Logs and sums of float64 arrays that give the same bits on every CPU, which NumPy's do not."""

import numpy as np
from numpy.typing import ArrayLike

from mojolearn.inputs.arrays import FloatArray
from mojolearn.kernels.simd.arithmetic import (
    fill_log,
    fill_long_row_sums,
    fill_row_sums,
    fill_sums_of_others,
)


def sums_of_others(values: FloatArray) -> FloatArray:
    """Each column's total less each non-negative entry, without cancellation at the largest."""
    source, out = np.ascontiguousarray(values), np.empty(values.shape)
    fill_sums_of_others(source, len(source), source.shape[1], np.zeros(2 * source.shape[1]), out)
    return out


def log(values: ArrayLike) -> FloatArray:
    """The natural log of non-negative values, within 2 ULP."""
    source = np.asarray(values, dtype=np.float64, order="C")
    out = np.empty(source.shape)
    fill_log(source, source.size, out)
    return out


def row_sums(values: ArrayLike) -> FloatArray:
    """The compensated sum of each row, as a column."""
    source = np.array(values, dtype=np.float64, order="C", ndmin=2, copy=None)
    out = np.empty((len(source), 1))
    fill_row_sums(source, len(source), source.shape[1], out)
    return out


def long_row_sums(values: FloatArray) -> FloatArray:
    """Each row's sum to about 30 digits, as (rows, 2): the nearest float64, and what is left."""
    out = np.empty((len(values), 2))
    fill_long_row_sums(np.ascontiguousarray(values), len(values), values.shape[1], out)
    return out
