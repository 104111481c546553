"""Where to cut numbers into bins, and which bin each falls in."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.kernels.compiler import entry
from mojolearn.kernels.simd.lanes import bits, count_bits, load
from mojolearn.kernels.simd.pointers import Doubles, Int32s, Int64s

MOST_BINS = 64
SEARCH_SIZE = MOST_BINS + 8


def bin_edges(values: FloatArray, repeats: FloatArray | None) -> FloatArray:
    """Cuts halfway between neighbouring values: all of them, or those that `_cuts` chooses."""
    ordered = np.sort(values)
    ordered = ordered[: ordered.searchsorted(np.nan)]  # NaN sorts last
    above = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1  # where each later value begins
    if len(above) >= MOST_BINS:
        masses = np.diff(above, prepend=0, append=len(ordered)).astype(np.float64)
        if repeats is not None:  # most rows stand for one observation
            (more,) = ((repeats != 1) & (values == values)).nonzero()
            places = ordered[above].searchsorted(values[more], "right")
            masses += np.bincount(places, repeats[more] - 1, len(masses))
        above = above[_cuts(masses)]
    low, high = ordered[above - 1], ordered[above]
    halfway = low / 2 + high / 2
    return np.asarray(np.where(halfway < high, halfway, low))


def _cuts(masses: AnyArray) -> IntArray:
    """The values to cut above. A heavy one takes one bin, and the others share the rest evenly."""
    light, beside_heavy = masses.copy(), np.zeros(0, np.int64)
    while True:
        n_bins, total = MOST_BINS - len(beside_heavy), light.sum()
        (heavy,) = (light > 2 * total / n_bins).nonzero()
        if not len(heavy):
            break
        light[heavy] = 0
        beside_heavy = np.union1d(beside_heavy, [heavy - 1, heavy])
        beside_heavy = beside_heavy[(beside_heavy >= 0) & (beside_heavy < len(masses) - 1)]
    # A hair less, so that rounding in fractional masses cannot move a cut that lies on a quantile.
    quantiles = light.cumsum().searchsorted(total * (np.arange(1, n_bins) / n_bins - 1e-12))
    return np.union1d(beside_heavy, quantiles[quantiles < len(masses) - 1])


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
