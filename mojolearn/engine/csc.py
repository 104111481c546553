"""Count and score a CSC matrix where it lies, for the models in which a zero adds nothing.

A column that is not sorted, or holds a duplicate, is refused. X is then checked and made CSR.
"""

from collections.abc import Sequence

import numpy as np

from mojolearn.engine.encoding import Encoding, source_for
from mojolearn.inputs.arrays import FloatArray
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import LightCsr
from mojolearn.kernels import threads
from mojolearn.kernels.read.csc import Rows
from mojolearn.kernels.read.tiles import REFUSED, RefusedError, Source
from mojolearn.kernels.score.linear import column_scorer, score_columns
from mojolearn.kernels.score.scores import PackedWeights
from mojolearn.kernels.scratch import aligned_zeros
from mojolearn.kernels.train.accumulating import Sums, Targets
from mojolearn.kernels.train.counting import column_counter, count_columns

BISECTION = 32  # entries that cost as much as finding a range of rows in one column


def without_entries(X: Matrix) -> Matrix:
    """CSR of X's shape and types. The usual kernels do for its rows all that needs no entry."""
    indptr = np.zeros(X.shape[0] + 1, X.indices.dtype)
    return LightCsr(X.data[:0], X.indices[:0], indptr, X.shape, X.data.dtype)


def _source(X: Matrix, encoding: Encoding) -> Source:
    return source_for(encoding.source(without_entries(X)).reader, X)


def partial_sums(X: Matrix, encoding: Encoding, packed: PackedWeights) -> FloatArray:
    """Each row's terms are added by column, so its bits do not depend on the ranges of rows."""
    (n_rows, n_columns), source, cost = X.shape, _source(X, encoding), encoding.cost(X)
    score = column_scorer(*encoding.kernel_arguments(X.dtype), X.indices.dtype.type)
    out = np.zeros((n_rows, packed.n_scores + 1))

    def fill(first: int, last: int) -> int:
        spare, rows = aligned_zeros(8 * (last - first), np.float64), Rows(first, last, n_rows)
        if score_columns(score, source, packed, rows, spare, out) == REFUSED:
            raise RefusedError
        return 0

    most_ranges = max(threads.threads_for(cost), len(X.data) // (BISECTION * n_columns))
    threads.sum_over_rows(fill, n_rows, cost, fewest=max(1, n_rows // most_ranges))
    return out


def add_entries(
    blocks: Sequence[tuple[Sums, tuple[int, int]]], X: Matrix, targets: Targets, encoding: Encoding
) -> None:
    """Add each block of rows to its own sums. Threads share out columns, so the bits are CSR's."""
    source, cost, keeps_residues = _source(X, encoding), encoding.cost(X), blocks[0][0].residue.size
    arguments = *encoding.kernel_arguments(X.dtype), X.indices.dtype.type, keeps_residues > 0
    count, n_threads = column_counter(*arguments), threads.threads_for(cost)

    def add(columns: tuple[int, int]) -> None:
        for sums, rows in blocks:
            if count_columns(count, source, targets, sums, Rows(*rows, X.shape[0]), *columns):
                raise RefusedError

    # Columns differ widely in length, so threads take many short ranges to finish together.
    n_ranges = 1 + 8 * (n_threads - 1) + cost // threads.WORK_PER_STEP
    ranges = threads.split(0, X.shape[1], n_ranges)
    threads.run(add, [[columns] for columns in ranges], n_threads)
