"""Work on tables, whose columns lie apart: training a column at a time, scoring a chunk of rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mojolearn.engine.training import Batch, targets_of
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.kernels import threads
from mojolearn.kernels.train.accumulating import Sums
from mojolearn.kernels.train.averaging import column_moments
from mojolearn.tables.reading.table import Table

CHUNK_CELLS = 1 << 19
FEWEST_SHARED_ROWS = 1 << 12  # with fewer, Python's share of the work keeps other threads waiting


def shared_out[Outcome](work: Callable[[int], Outcome], n_parts: int, n_rows: int) -> list[Outcome]:
    """[work(0), work(1), ...]. At most a quarter are under way at once, to keep memory small."""
    n_threads = min(threads.num_threads(), n_parts // 4) if n_rows > FEWEST_SHARED_ROWS else 1
    done: dict[int, Outcome] = {}
    threads.run(lambda i: done.update({i: work(i)}), [[i] for i in range(n_parts)], n_threads or 1)
    return [done[i] for i in range(n_parts)]


def in_chunks(work: Callable[[slice], AnyArray], table: Table, width: int) -> AnyArray:
    """Join the results for ranges of rows, where a row needs `width` values of working memory."""
    n_rows, step = table.shape[0], max(CHUNK_CELLS // width, table.fewest_rows)
    if n_rows <= step:
        return work(slice(0, n_rows))
    first = work(slice(0, 1))  # it shows the result's type, and packs the weights before threads do
    out = np.empty((n_rows, *first.shape[1:]), first.dtype)
    chunks = [slice(*rows) for rows in threads.split(0, n_rows, -(-n_rows // step))]
    shared_out(lambda i: np.copyto(out[chunks[i]], work(chunks[i])), len(chunks), step)
    return out


def moments_of_column(values: FloatArray, batch: Batch, n_classes: int) -> FloatArray:
    """Each class's weight, mean, mean's residue and variance, without the NaNs: (4, classes)."""
    out = np.zeros((4, n_classes + 8))  # the spare line keeps two threads' sums apart
    sums = Sums(width=1, class_count=out[0], values=out[1], residue=out[2], variance=out[3])
    column_moments(values, len(values), targets_of(batch), n_classes, sums)
    return out[:, :n_classes]


def count_codes(codes: NDArray[np.integer], batch: Batch, shape: tuple[int, int]) -> FloatArray:
    """The weight of each class and code: (classes, codes). Code -1 is the last."""
    n_classes, n_codes = shape
    cells = np.add(codes, 1, dtype=np.intp)
    cells *= n_classes
    cells += batch.labels
    counts = np.bincount(cells, batch.weights, (n_codes + 1) * n_classes).reshape(-1, n_classes)
    counts[-1] += counts[0]
    return counts[1:].T.astype(np.float64, order="C")
