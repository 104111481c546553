"""Scores of the form "bias + row times table", which all four discrete models have."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mojolearn.kernels import threads
from mojolearn.kernels.arithmetic import Array, row_sums
from mojolearn.kernels.packing import pack
from mojolearn.kernels.predicting import Scorer
from mojolearn.kernels.scoring import Table, lanes_for, linear_scorer
from mojolearn.kernels.tiles import aligned_zeros

# Some columns of a (classes, columns) float64 table. Deriving a large table a slice at a time
# keeps NumPy's temporaries in the cache, and lets threads share the work.
Columns = Callable[[slice], Array]
ALL = slice(None)


class Evidence(NamedTuple):
    """What a column adds to each class's score: per unit present, and when it is absent."""

    present: Columns
    absent: Columns | None = None


def for_slices(work: Callable[[slice], Array], shape: tuple[int, ...]) -> Array:
    """Call `work` on each slice of a table's columns, and add up the (classes, 1) results."""
    n_classes, width = shape
    step = max(16, (1 << 15) // n_classes)
    results = np.empty((n_classes, -(-width // step)))

    def run(i: int) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # overflow is reported when packing
            results[:, i : i + 1] = work(slice(i * step, min((i + 1) * step, width)))

    chains = [[i] for i in range(results.shape[1])]
    threads.run(run, chains, threads.threads_for(8 * n_classes * width))
    return row_sums(results)


def build_scorer(evidence: Evidence, prior: Array, width: int, has_values: bool) -> Scorer:
    n_classes = len(prior)
    quick = _empty_table(np.float32, n_classes + 1, width, has_values)
    exact = _empty_table(np.float64, n_classes, width, has_values)

    def fill(columns: slice) -> Array:
        weights, all_absent = evidence.present(columns), np.zeros((n_classes, 1))
        if evidence.absent:
            # Start from a row of zeros; a feature that is present then swaps one term for another.
            absent = evidence.absent(columns)
            weights, all_absent = weights - absent, row_sums(absent)
        weights, n = np.ascontiguousarray(weights), weights.shape[1]
        if not pack(weights, columns.start, n, np.empty(2 * n), quick, exact):
            raise ValueError("The smoothed counts overflow float64: alpha is too large.")
        return all_absent

    bias = prior + for_slices(fill, (n_classes, width)).ravel()
    return Scorer(quick, exact, bias, n_classes)


def _empty_table(dtype: type, n_scores: int, width: int, has_values: bool) -> Table:
    itemsize = np.dtype(dtype).itemsize
    in_last_panel = (n_scores - 1) % (64 // itemsize) + 1
    last_lanes = lanes_for(in_last_panel, itemsize)
    size = (n_scores - in_last_panel + last_lanes) * (width + 1)  # with the null column
    score = linear_scorer(dtype, last_lanes, has_values)
    return Table(score, aligned_zeros(size, dtype), width + 1, n_scores)
