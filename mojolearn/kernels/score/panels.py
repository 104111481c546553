"""How a linear model's weights lie in memory.

Scoring a term reads one column's weight for every class. So classes are cut into *panels* of one
cache line, and a panel holds its classes' weights for column 0, then for column 1, and so on. The
last panel is no wider than it must be. Each ends with a column of zeros, for padding terms.
"""

import numpy as np

from mojolearn.kernels.compiler import Address, entry, inlined
from mojolearn.kernels.score.scores import PackedWeights
from mojolearn.kernels.scratch import aligned_zeros
from mojolearn.kernels.simd.pointers import Doubles, Pointer, view

PANEL_BYTES = 64
PACKED_AT_ONCE = 128  # columns, whose cache lines stay at hand while each class fills its lane
SMALLEST_FLOAT32 = 2.0**-126


@inlined
def lanes_for(n_scores: int, itemsize: int) -> int:
    """The lanes of a panel for up to so many scores: 16, 32 or 64 bytes."""
    size = n_scores * itemsize
    return (16 if size <= 16 else 32 if size <= 32 else PANEL_BYTES) // itemsize


@inlined
def last_panel(n_scores: int, itemsize: int) -> tuple[int, int]:
    """The last panel's first class, and its lanes."""
    lanes = PANEL_BYTES // itemsize
    first = (n_scores - 1) // lanes * lanes
    return first, lanes_for(n_scores - first, itemsize)


@inlined
def panel_at(packed: PackedWeights, first: int, dtype: Pointer) -> Pointer:
    """The panel that begins with class `first`."""
    return view(packed.numbers, dtype) + first * packed.width


@inlined
def weights_of(
    packed: PackedWeights, label: int, dtype: type, itemsize: int
) -> tuple[Pointer, int]:
    """A class's weight for column 0, and the step from one column's to the next."""
    first = label & -(PANEL_BYTES // itemsize)
    step = lanes_for(packed.n_scores - first, itemsize)
    return panel_at(packed, first, dtype) + (label - first), step


def empty_panels(score: Address, dtype: type, n_scores: int, n_columns: int) -> PackedWeights:
    size = sum(last_panel(n_scores, np.dtype(dtype).itemsize)) * (n_columns + 1)
    numbers = aligned_zeros(size, dtype)
    return PackedWeights(score=score, numbers=numbers, width=n_columns + 1, n_scores=n_scores)


@entry
def pack(
    weights: Doubles, first: int, n: int, spare: Doubles, quick: PackedWeights, exact: PackedWeights
) -> int:
    """Write weights (classes, n) into n columns of both precisions. Return whether all are finite.

    Probabilities depend only on differences between classes, so float32 holds each
    weight's distance from the middle of its column. After the classes it holds the column's largest
    distance: summed like a class's weights, these bound the size of every class's terms.
    """
    n_classes, finite = exact.n_scores, True
    low, high = spare, spare + PACKED_AT_ONCE
    for start in range(0, n, PACKED_AT_ONCE):
        width, column = min(PACKED_AT_ONCE, n - start), first + start
        for j in range(width):
            low[j] = high[j] = weights[start + j]
        for c in range(n_classes):
            for j in range(width):
                weight = weights[c * n + start + j]
                finite &= abs(weight) < np.inf
                low[j], high[j] = min(low[j], weight), max(high[j], weight)
        for c in range(n_classes):
            wide, wide_step = weights_of(exact, c, np.float64, 8)
            narrow, step = weights_of(quick, c, np.float32, 4)
            for j in range(width):
                weight = wide[(column + j) * wide_step] = weights[c * n + start + j]
                narrow[(column + j) * step] = weight - (low[j] + high[j]) / 2
        narrow, step = weights_of(quick, n_classes, np.float32, 4)
        for j in range(width):
            middle = (low[j] + high[j]) / 2
            # The floor covers weights that underflow float32.
            narrow[(column + j) * step] = max(high[j] - middle, middle - low[j], SMALLEST_FLOAT32)
    return int(finite)
