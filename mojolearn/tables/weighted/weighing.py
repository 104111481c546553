"""Learn one weight for each column and one offset for each class, by L-BFGS on the log loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mojolearn.engine import Batch, log, targets_of
from mojolearn.inputs.arrays import FloatArray
from mojolearn.kernels import threads
from mojolearn.kernels.scratch import aligned_zeros
from mojolearn.tables.optimiser import minimum
from mojolearn.tables.weighted.copies import Observations
from mojolearn.tables.weighted.log_loss import BinnedRows, add_log_loss, scratch_size, tile_loss

USUAL_WEIGHT, LARGEST_WEIGHT = 0.5, 2.0
BLOCK_WORK = 1 << 19  # vectors of terms. Blocks depend on the shapes alone, and so does each sum.


class Terms(NamedTuple):
    """What one column says of the training rows. Bin K, one past the last, says nothing."""

    bins: NDArray[np.unsignedinteger]  # (rows,)
    counts: FloatArray  # (classes, K)
    usual: FloatArray  # (classes, K): the term of a class that is not the row's own
    own: FloatArray  # (classes, K)


class LogLoss:
    def __init__(self, columns: Sequence[Terms], log_prior: FloatArray, batch: Batch) -> None:
        self.n_classes, n_rows = len(log_prior), len(batch.labels)
        lanes = 4 if self.n_classes <= 4 else 8
        width = self.n_classes + lanes - 1 & -lanes
        sizes = [column.usual.shape[1] for column in columns]
        starts = np.cumsum([0, *sizes]) + np.arange(len(sizes) + 1)
        terms = aligned_zeros(int(starts[-1]) * 2 * width, np.float64).reshape(-1, 2, width)
        n_cells = np.zeros(n_rows, np.min_scalar_type(len(columns)))
        for column, start, size in zip(columns, starts, sizes, strict=False):
            own_part = terms[start : start + size, :, : self.n_classes]
            own_part[:, 0], own_part[:, 1] = column.usual.T, (column.own - column.usual).T
            n_cells += column.bins < size
        bins = np.array([column.bins for column in columns])
        self.rows = BinnedRows(
            bins=bins,
            n_rows=n_rows,
            n_columns=len(columns),
            width=width,
            starts=starts,
            terms=terms.ravel(),
            shares=n_cells / len(columns),
            log_prior=np.append(log_prior, [-np.inf] * (width - self.n_classes)),
            targets=targets_of(batch),
        )
        self.add_tile = tile_loss(bins.dtype.type, lanes)
        work = n_rows * (len(columns) + 16) * width // lanes
        self.blocks = threads.split(0, n_rows, 1 + work // BLOCK_WORK)

    def __call__(self, point: FloatArray) -> tuple[float, FloatArray]:
        """The loss and its gradient, at the weights followed by the offsets."""
        padded = np.append(point, np.zeros(self.rows.width - self.n_classes))
        sums = np.zeros((len(self.blocks), len(padded) + 9))  # with a spare line between threads

        def add(i: int) -> None:
            scratch = aligned_zeros(scratch_size(self.rows.width), np.float64)
            add_log_loss(self.add_tile, self.rows, padded, *self.blocks[i], scratch, sums[i])

        threads.run(add, [[i] for i in range(len(sums))], threads.num_threads())
        total = sums.sum(axis=0)
        return float(total[len(padded)]), total[: len(point)]


def best_weights(columns: Sequence[Terms], rows: Observations) -> tuple[FloatArray, FloatArray]:
    """Those that minimise the log loss plus half their squared distance from the start."""
    class_count, batch = rows.class_count, rows.weighted
    log_prior = log(class_count / class_count.sum())
    log_loss, n_columns = LogLoss(columns, log_prior, batch), len(columns)
    start = np.append(np.full(n_columns, USUAL_WEIGHT), np.zeros(len(log_prior)))
    curvature = np.append(
        [_curvature(column) for column in columns], _offset_curvature(class_count)
    )

    def objective(point: FloatArray) -> tuple[float, FloatArray]:
        (loss, gradient), step = log_loss(point), point - start
        return loss + (step**2).sum() / 2, gradient + step

    low, high = np.full((2, len(start)), [[-np.inf], [np.inf]])
    low[:n_columns], high[:n_columns] = 0, LARGEST_WEIGHT
    point = minimum(objective, start, low, high, 1 + curvature)
    return point[:n_columns], point[n_columns:]


def _curvature(column: Terms) -> float:
    """How much the terms vary among the classes of each bin's rows."""
    mean = (column.counts * column.usual).sum(axis=0) / column.counts.sum(axis=0)
    return float((column.counts * (column.usual - mean) ** 2).sum())


def _offset_curvature(class_count: FloatArray) -> FloatArray:
    return np.asarray(class_count * (1 - class_count / class_count.sum()))
