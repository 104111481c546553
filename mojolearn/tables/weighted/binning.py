"""Which bin each number falls in."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.arrays import FloatArray
from mojolearn.kernels.compiler import entry
from mojolearn.kernels.simd.lanes import bits, count_bits, load
from mojolearn.kernels.simd.pointers import Doubles, Int32s, Int64s

MOST_BINS = 64
SEARCH_SIZE = MOST_BINS + 8


def search_table(edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """Every eighth edge, then all of them, filled up with infinity."""
    padded = np.full(MOST_BINS, np.inf)
    padded[: len(edges)] = edges
    return np.concatenate([padded[7::8], padded])


@entry
def find_bins(
    values: Doubles, n_columns: int, n_rows: int, searches: Doubles, sizes: Int64s, out: Int32s
) -> None:
    """Count the edges below each value of (columns, rows). NaN gets the column's number of bins."""
    for j in range(n_columns):
        search, n_bins = searches + j * SEARCH_SIZE, sizes[j]
        coarse = load(search, 8)
        for i in range(j * n_rows, (j + 1) * n_rows):
            x = values[i]
            first = 8 * count_bits(bits(coarse < x))
            found = first + count_bits(bits(load(search + (8 + first), 8) < x))
            out[i] = found if x == x else n_bins


class Bins:
    """Cuts some columns at their edges. A value equal to an edge falls below it."""

    def __init__(self, edges: Sequence[FloatArray]) -> None:
        self._searches = np.array([search_table(column) for column in edges])
        self._sizes = np.array([len(column) + 1 for column in edges], np.int64)

    def __call__(self, block: FloatArray) -> NDArray[np.int32]:
        """The bins of (rows, columns). A NaN lies one past its column's last bin."""
        by_column = np.ascontiguousarray(block.T)
        out = np.empty(by_column.shape, np.int32)
        find_bins(by_column, len(self._sizes), len(block), self._searches, self._sizes, out)
        return out.T
