"""Find the pairs of columns that the additive model gets wrong together.

A pair cuts the rows into a few cells. If the residuals in a cell lean one way by more than chance,
the two columns say something there that neither says alone.
"""

from collections.abc import Sequence

import numpy as np

from mojolearn.inputs.arrays import BoolArray, FloatArray, IntArray
from mojolearn.kernels import threads
from mojolearn.kernels.compiler import entry
from mojolearn.kernels.scratch import aligned_zeros
from mojolearn.kernels.simd.lanes import load, store
from mojolearn.kernels.simd.pointers import Bytes, Doubles
from mojolearn.tables.weighted.copies import Observations
from mojolearn.tables.weighted.pairs import grouped
from mojolearn.tables.weighted.weighing import Terms

# These bound the cost, whatever the size of the table.
MOST_COLUMNS, MOST_ROWS, MOST_CELLS = 64, 1 << 15, 1 << 20  # cells are rows x classes
N_RANGES, N_CATEGORIES = 4, 6  # of each column, while it is screened
NONE = 7  # the group of a cell that is left out
ROWS_PER_PAIR = 5
LEAST_GAIN = 0.002  # for each row
# How many standard deviations a gain must lie above chance. Columns that say nothing alone are
# mostly noise, and their many pairs would yield a few false finds.
SURE, SURE_OF_WEAK = 1.5, 5.0
GOLDEN = 0.6180339887498949


def sample_of(n_rows: int, n_classes: int) -> IntArray:
    """All rows, or some that are spread evenly and follow no period which the table may have."""
    most = min(MOST_ROWS, MOST_CELLS // n_classes)
    if n_rows <= most:
        return np.arange(n_rows)
    return np.unique((np.arange(most) * GOLDEN % 1 * n_rows).astype(np.int64))


def best_pairs(
    columns: Sequence[Terms],
    are_ordered: Sequence[bool],
    are_weak: BoolArray,
    sample: IntArray,
    residuals: FloatArray,
    rows: Observations,
    most: int,
) -> list[tuple[int, int]]:
    """Best first. `residuals` are those of the sample, as `weighing.residuals` gives them."""
    groups = np.array(
        [
            grouped(column.counts, is_ordered, N_RANGES, N_CATEGORIES, NONE)[column.bins[sample]]
            for column, is_ordered in zip(columns, are_ordered, strict=True)
        ],
        np.uint8,
    )
    (n_rows, n_classes), (_, labels, all_weights) = residuals.shape, rows.weighted
    weights = np.ones((n_rows, 1)) if all_weights is None else all_weights[sample, None]
    repeats = 1 if rows.repeats is None else rows.repeats[sample, None]
    p = (labels[sample, None] == np.arange(n_classes)) - residuals / weights
    width = 3 * n_classes + 7 & -8
    parts = aligned_zeros(n_rows * width, np.float64).reshape(n_rows, width)
    parts[:, : 3 * n_classes] = np.hstack(
        [residuals, residuals * residuals / repeats, weights * p * (1 - p)]
    )
    found = np.zeros((len(columns), len(columns), 2))

    def screen(a: int) -> None:
        sums = aligned_zeros((NONE + 1) ** 2 * width, np.float64)
        _screen(groups, a, n_rows, parts, width, n_classes, sums, found[a])

    work = len(columns) ** 2 * n_rows * width // 4
    threads.run(screen, [[a] for a in range(len(columns))][::-1], threads.threads_for(work))
    gains, spreads = found[..., 0], np.sqrt(found[..., 1] * 2 * n_classes / (n_classes - 1))
    sure = np.where(are_weak[:, None] | are_weak, SURE_OF_WEAK, SURE)
    later, earlier = ((gains >= sure * spreads) & (gains > LEAST_GAIN * weights.sum())).nonzero()
    most = min(most, int(rows.class_count.sum() / ROWS_PER_PAIR))
    best = np.argsort(-gains[later, earlier], kind="stable")[:most]
    return list(zip(earlier[best].tolist(), later[best].tolist(), strict=True))


@entry
def _screen(
    groups: Bytes,
    a: int,
    n_rows: int,
    parts: Doubles,
    width: int,
    n_classes: int,
    sums: Doubles,
    out: Doubles,
) -> None:
    """For column a beside each earlier one: the gain, and how far chance alone would spread it."""
    for b in range(a):
        for i in range((NONE + 1) ** 2 * width):
            sums[i] = 0.0
        for row in range(n_rows):
            cell = sums + (groups[a * n_rows + row] * (NONE + 1) + groups[b * n_rows + row]) * width
            for k in range(0, width, 8):
                store(cell + k, load(cell + k, 8) + load(parts + (row * width + k), 8))
        gain = spread = 0.0
        for first in range(NONE):
            for second in range(NONE):
                cell = sums + (first * (NONE + 1) + second) * width
                for c in range(n_classes):
                    squares, curvature = cell[n_classes + c], cell[2 * n_classes + c] + 2
                    gain += (cell[c] * cell[c] - squares) / curvature
                    spread += (squares / curvature) * (squares / curvature)
        out[2 * b], out[2 * b + 1] = gain, spread
