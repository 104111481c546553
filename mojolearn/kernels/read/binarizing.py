"""`transform` of a sparse X: the reader's terms, written out as CSR."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mojolearn.kernels import threads
from mojolearn.kernels.compiler import entry
from mojolearn.kernels.read.tiles import REFUSED, RefusedError, Source, Tile, tiles
from mojolearn.kernels.simd.pointers import Floats, Int32s, Int64s, call


class Csr(NamedTuple):
    data: Floats
    indices: Int32s
    indptr: Int64s


@entry
def _write_terms(source: Source, tile: Tile, out: Csr, row: int, last_row: int) -> int:
    """Each row keeps its place and is filled up with zeros. Return how many, or REFUSED."""
    n_zeros = 0
    while row < last_row:
        count = min(source.reader.tile_rows, last_row - row)
        for r in range(count):
            tile.rows[r] = row + r
        count = call(source.reader.read, (source, tile, count))
        if count == REFUSED:
            return REFUSED
        for r in range(count):
            first, n_terms = out.indptr[row + r], tile.stops[r] - tile.starts[r]
            n_stored, columns = out.indptr[row + r + 1] - first, tile.columns + tile.starts[r]
            for k in range(n_stored):
                out.data[first + k], out.indices[first + k] = k < n_terms, columns[k]
            n_zeros += n_stored - n_terms
        row += count
    return n_zeros


def binarized(X: sparse.csr_array, source: Source, work: int) -> sparse.csr_array:
    """The 0/1 matrix of X's terms, of X's own class."""
    data, indices = np.empty(source.n_stored, np.float32), np.empty(source.n_stored, np.int32)
    out = Csr(data=data, indices=indices, indptr=source.indptr.astype(np.int64))

    def write(first: int, last: int) -> int:
        status = _write_terms(source, tiles.at_least(source.reader.tile_size), out, first, last)
        if status == REFUSED:
            raise RefusedError
        return status

    n_zeros = threads.sum_over_rows(write, X.shape[0], work)
    binary = type(X)((data, indices, source.indptr.copy()), shape=X.shape)
    if n_zeros:
        binary.eliminate_zeros()
    return binary
