"""CSC -> CSR by a counting sort on several threads. SciPy's takes longer than many predictions."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mojolearn.kernels import threads
from mojolearn.kernels.compiler import Address, Stage, entry, stage
from mojolearn.kernels.simd.pointers import Bytes, Int64s, call, prefetch, view

ENTRIES_AHEAD = 48


class Transposition(NamedTuple):
    indptr: Bytes
    rows: Bytes
    values: Bytes
    out_columns: Bytes
    out_values: Bytes


@stage
def _row_counter(index: type) -> Stage:
    def count_rows(job: Transposition, counts: Int64s, first: int, last: int) -> int:
        indptr, rows = view(job.indptr, index), view(job.rows, index)
        for k in range(indptr[first], indptr[last]):
            counts[rows[k]] += 1
        return 0

    return count_rows


@stage
def _mover(index: type, item: type) -> Stage:
    def move_entries(job: Transposition, cursors: Int64s, first: int, last: int) -> int:
        indptr, rows = view(job.indptr, index), view(job.rows, index)
        values = view(job.values, item)
        out_columns, out_values = view(job.out_columns, index), view(job.out_values, item)
        final = indptr[last] - 1
        for column in range(first, last):
            for k in range(indptr[column], indptr[column + 1]):
                soon = cursors[rows[min(k + ENTRIES_AHEAD, final)]]
                prefetch(out_columns + soon)
                prefetch(out_values + soon)
                place = cursors[rows[k]]
                out_columns[place], out_values[place] = column, values[k]
                cursors[rows[k]] = place + 1
        return 0

    return move_entries


@entry
def _run(address: Address, job: Transposition, cursors: Int64s, first: int, last: int) -> None:
    call(address, (job, cursors, first, last))


def to_csr(X: sparse.csc_array) -> sparse.csr_array:
    """X must be a sound CSC matrix with contiguous arrays and values of at most eight bytes."""
    n_rows, n_stored, index = X.shape[0], len(X.data), X.indices.dtype.type
    job = Transposition(
        indptr=X.indptr,
        rows=X.indices,
        values=X.data,
        out_columns=np.empty_like(X.indices),
        out_values=np.empty_like(X.data),
    )
    # Each thread takes a range of columns, and needs a cursor of its own for each row.
    n_threads = min(threads.threads_for(8 * n_stored), 1 + n_stored // n_rows)
    n_steps = 1 + 8 * n_stored // (n_threads * threads.WORK_PER_STEP)
    shares = np.linspace(0, n_stored, n_threads * n_steps + 1).astype(index)
    steps = list(pairwise(X.indptr.searchsorted(shares).tolist()))
    cursors = np.zeros((n_threads, n_rows), np.int64)
    queues = [
        [(cursors[i], *step) for step in steps[i * n_steps : (i + 1) * n_steps]]
        for i in range(n_threads)
    ]

    def run(address: Address) -> None:
        threads.run(lambda step: _run(address, job, *step), queues, n_threads)

    run(_row_counter(index))
    indptr = np.zeros(n_rows + 1, index)
    indptr[1:] = cursors.sum(axis=0).cumsum()
    cursors[:] = indptr[:-1] + cursors.cumsum(axis=0) - cursors
    run(_mover(index, np.dtype(f"u{X.data.itemsize}").type))
    return type(X.T)((job.out_values, job.out_columns, indptr), shape=X.shape)
