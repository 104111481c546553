"""Walk down a column of a CSC matrix where it lies, checking every index that it follows.

A thread takes a range of rows, and finds that range in each column by bisection. Adjacent ranges
meet at one place even in a column that is not sorted, so no entry escapes the check of its order.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mojolearn.kernels.compiler import inlined
from mojolearn.kernels.read.tiles import Source
from mojolearn.kernels.read.value_tests import Accepts
from mojolearn.kernels.simd.pointers import Pointer, view


class Rows(NamedTuple):
    first: int
    last: int
    n_in_x: int


@inlined
def _bisect(indices: Pointer, start: int, stop: int, row: int) -> int:
    """Where `row` belongs, found without a branch that could be mispredicted."""
    n = stop - start
    while n > 1:
        start += (n >> 1) * (indices[start + (n >> 1) - 1] < row)
        n -= n >> 1
    return start + (n > 0 and indices[start] < row)


@inlined
def walk_column(
    visit: Callable[..., None],
    work: object,
    source: Source,
    j: int,
    rows: Rows,
    reading: tuple[type, type, Accepts, bool],
) -> bool:
    """Call visit(work, row, value) for each entry. Return whether all are sound and in order."""
    dtype, index_dtype, accepts, has_values = reading
    indptr, indices = view(source.indptr, index_dtype), view(source.indices, index_dtype)
    values, threshold = view(source.data, dtype), view(source.reader.threshold, dtype)[0]
    start, stop = indptr[j], indptr[j + 1]
    if not 0 <= start <= stop <= source.n_stored:
        return False
    first = _bisect(indices, start, stop, rows.first) if rows.first else start
    last = _bisect(indices, start, stop, rows.last) if rows.last < rows.n_in_x else stop
    previous = rows.first - 1
    for k in range(first, last):
        row, value = indices[k], values[k]
        if not (previous < row < rows.last and accepts(value)):
            return False
        visit(work, row, np.float64(value) if has_values else np.float64(value > threshold))
        previous = row
    return True
