"""Learn one weight for each term and one offset for each class, by leave-one-out log loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mojolearn.engine import NOTHING, Batch, log, targets_of
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.kernels import threads
from mojolearn.kernels.scratch import aligned_zeros
from mojolearn.tables.optimiser import minimum
from mojolearn.tables.weighted.copies import Observations
from mojolearn.tables.weighted.log_loss import BinnedRows, add_log_loss, scratch_size, tile_loss
from mojolearn.tables.weighted.smoothing import exp

USUAL_WEIGHT, LARGEST_WEIGHT = 0.5, 2.0
COLUMN_PULL, PAIR_PULL = 3.0, 8.0  # a pair was chosen on these very rows, so it is trusted less
DOUBTFUL = 1.0  # nats in all. A column with so much evidence is as likely noise as not.
BLOCK_WORK = 1 << 18  # vectors of terms. Blocks depend on the shapes alone, and so does each sum.
FEW_ROWS = 1000  # with no more, the last digits of the minimum cost next to nothing


class Terms(NamedTuple):
    """What a column or a pair says of the training rows. Bin K, one past the last, says nothing."""

    bins: NDArray[np.unsignedinteger]  # (rows,)
    counts: FloatArray  # (classes, K)
    usual: FloatArray  # (classes, K): the term of a class that is not the row's own
    own: FloatArray  # (classes, K)
    information: float  # what it tells of a left-out row's class, in nats a row
    is_pair: bool = False


class LogLoss:
    def __init__(
        self, terms: Sequence[Terms], n_sharing: int, class_count: FloatArray, batch: Batch
    ) -> None:
        """The offsets are shared out among the first `n_sharing` terms, which are the columns."""
        self.n_classes, n_rows = len(class_count), len(batch.labels)
        lanes = 2 if self.n_classes <= 2 else 4 if self.n_classes <= 4 else 8
        width = self.n_classes + lanes - 1 & -lanes
        sizes = [term.usual.shape[1] for term in terms]
        starts = np.cumsum([0, *sizes]) + np.arange(len(sizes) + 1)
        values = aligned_zeros(int(starts[-1]) * 2 * width, np.float64).reshape(-1, 2, width)
        for term, start, size in zip(terms, starts, sizes, strict=False):
            own_part = values[start : start + size, :, : self.n_classes]
            own_part[:, 0], own_part[:, 1] = term.usual.T, (term.own - term.usual).T
        n_cells = np.zeros(n_rows, np.min_scalar_type(n_sharing))
        for term, size in zip(terms[:n_sharing], sizes, strict=False):
            n_cells += term.bins < size
        bins, log_prior = (
            np.array([term.bins for term in terms]),
            log(class_count / class_count.sum()),
        )
        self.rows = BinnedRows(
            bins=bins,
            n_rows=n_rows,
            n_columns=len(terms),
            width=width,
            starts=starts,
            terms=values.ravel(),
            shares=n_cells / max(n_sharing, 1),
            log_prior=np.append(log_prior, [-np.inf] * (width - self.n_classes)),
            targets=targets_of(batch),
        )
        self.add_tile = tile_loss(bins.dtype.type, lanes)
        work = n_rows * (len(terms) + 16) * width // lanes
        self.blocks = threads.split(
            0, n_rows, 1 if work < BLOCK_WORK else 2 + work // BLOCK_WORK & -2
        )

    def __call__(self, point: FloatArray, slopes: FloatArray = NOTHING) -> tuple[float, FloatArray]:
        """The loss and its gradient, at the weights followed by the offsets."""
        padded = np.append(point, np.zeros(self.rows.width - self.n_classes))
        sums = np.zeros((len(self.blocks), len(padded) + 9))  # with a spare line between threads

        def add(i: int) -> None:
            scratch = aligned_zeros(scratch_size(self.rows.width), np.float64)
            work = scratch, sums[i], slopes, slopes.size
            add_log_loss(self.add_tile, self.rows, padded, *self.blocks[i], *work)

        threads.run(add, [[i] for i in range(len(sums))], threads.num_threads())
        total = sums.sum(axis=0)
        return float(total[len(padded)]), total[: len(point)]


def residuals(
    terms: Sequence[Terms], n_sharing: int, rows: Observations, point: FloatArray, sample: IntArray
) -> FloatArray:
    """For some rows and each class: the row's weight times (is its class - probability)."""
    X, labels, weights = rows.weighted
    batch = Batch(X, labels[sample], None if weights is None else weights[sample])
    sampled = [term._replace(bins=term.bins[sample]) for term in terms]
    log_loss = LogLoss(sampled, n_sharing, rows.class_count, batch)
    log_loss(point, slopes := np.empty((len(sample), log_loss.rows.width)))
    return -slopes[:, : len(rows.class_count)]


def best_point(
    terms: Sequence[Terms], n_sharing: int, rows: Observations, earlier: FloatArray | None = None
) -> FloatArray:
    """The weights, then the offsets. `earlier` is such a point for the first of the terms."""
    class_count, n_terms, n_rows = rows.class_count, len(terms), len(rows.weighted.labels)
    log_loss, no_offsets = LogLoss(terms, n_sharing, class_count, rows.weighted), 0 * class_count
    curvature = np.array([_curvature(term) for term in terms])
    is_pair = np.array([term.is_pair for term in terms])
    # A column's weight is drawn to 1/2 as far as it is believed, and otherwise held down to 0.
    belief = _belief(np.array([term.information for term in terms]) * class_count.sum())
    centre = np.append(np.where(is_pair, 0, USUAL_WEIGHT * belief), no_offsets)
    price = np.append(np.where(is_pair, 0, (1 - belief) * np.sqrt(curvature) / 2), no_offsets)
    pull = np.append(np.where(is_pair, PAIR_PULL, COLUMN_PULL), no_offsets + 1)

    def objective(point: FloatArray) -> tuple[float, FloatArray]:
        (loss, gradient), step = log_loss(point), point - centre
        return loss + (pull * step * step / 2 + price * point).sum(), gradient + pull * step + price

    start = centre.copy()
    if earlier is not None:
        start[: len(earlier) - len(no_offsets)], start[n_terms:] = np.split(
            earlier, [-len(no_offsets)]
        )
    low, high = np.full((2, len(start)), [[-np.inf], [np.inf]])
    low[:n_terms], high[:n_terms] = 0, LARGEST_WEIGHT
    curvature = np.append(curvature, class_count * (1 - class_count / class_count.sum()))
    return minimum(
        objective, start, low, high, pull + curvature, 1e-14 if n_rows <= FEW_ROWS else 3e-7
    )


def _belief(evidence: FloatArray) -> FloatArray:
    """The logistic function of (evidence - DOUBTFUL) / 2."""
    odds = exp(-abs(evidence - DOUBTFUL) / 2)
    return np.where(evidence > DOUBTFUL, 1, odds) / (1 + odds)


def _curvature(term: Terms) -> float:
    """How much the terms vary among the classes of each bin's rows."""
    sizes = term.counts.sum(axis=0)
    spread = term.usual - (term.counts * term.usual).sum(axis=0) / np.where(sizes > 0, sizes, 1)
    return float((term.counts * spread * spread).sum())
