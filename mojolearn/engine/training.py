"""Add a batch of rows to statistics, sharing the work among threads."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from mojolearn.engine.csc import add_entries, without_entries
from mojolearn.engine.encoding import Encoding
from mojolearn.engine.routes import is_counted_whole
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.inputs.domains import counts_for
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import CSC
from mojolearn.kernels import threads
from mojolearn.kernels.compiler import Address
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.read.tiles import REFUSED, RefusedError, Source, tiles
from mojolearn.kernels.scratch import aligned_zeros
from mojolearn.kernels.train.accumulating import Sums, Targets, accumulate
from mojolearn.kernels.train.averaging import averager, pool_classes
from mojolearn.kernels.train.counting import counter, dense_counter, maximiser, totalling_counter

UNIT_WEIGHT = np.ones(1)
type Step = tuple[Sums, int, int, int, int]  # a range of rows, and one of classes


class Batch(NamedTuple):
    X: Matrix
    labels: NDArray[np.int32]  # each row's class index
    weights: FloatArray | None


class Summable(Protocol):
    def sums(self) -> Sums:
        """Its arrays."""

    def blank(self) -> Self:
        """Statistics of the same shape, and of no rows."""

    def absorb(self, other: Self, labels: IntArray) -> None:
        """Add the other's class c to class labels[c]."""


def add_counts(statistics: Summable, batch: Batch, encoding: Encoding) -> None:
    """Add weight * value of each term to its class and column."""
    if is_counted_whole(batch.X, encoding):
        in_place = replace(encoding, row_format=RowFormat.IN_PLACE)
        dtype = encoding.kernel_arguments(batch.X.dtype)[0]
        _add_rows(statistics, batch, in_place, dense_counter(dtype))
    else:
        _add_rows(statistics, batch, encoding, _counter_for(statistics.sums(), encoding))


def add_counts_at_once(sums: Sums, batch: Batch, encoding: Encoding) -> None:
    """Check a small batch, then add it in one call, which neither fails nor stops halfway."""
    source, targets = encoding.source(batch.X), targets_of(batch)
    step = sums, 0, len(batch.labels), 0, len(sums.class_count)
    if len(batch.labels) > 1:  # a lone row is read whole before any of it is added
        _run(source, targets, 0, step)
    _run(source, targets, _counter_for(sums, encoding), step)


def add_moments(statistics: Summable, batch: Batch, encoding: Encoding) -> None:
    """Pool each row into its class's means and variances."""
    _add_rows(statistics, batch, encoding, averager())


def pool_moments(sums: Sums, other: Sums, labels: IntArray) -> None:
    """Pool the means and variances of the other's class c into class labels[c]."""
    pool_classes(sums, other, len(labels), labels)


def largest_values(batch: Batch, n_classes: int) -> FloatArray:
    """Each column's largest value among the rows that have weight. None may be negative."""
    largest, is_dense = _Largest(n_classes, batch.X.shape[1]), type(batch.X) is np.ndarray
    encoding = Encoding(counts_for("the model"), RowFormat.WHOLE if is_dense else RowFormat.COUNTS)
    _add_rows(largest, batch, encoding, maximiser(is_dense))
    values: FloatArray = largest.values.max(axis=0)
    return values


class _Largest:
    def __init__(self, n_classes: int, width: int) -> None:
        self.values = np.zeros((n_classes, width))

    def sums(self) -> Sums:
        n_classes, width = self.values.shape
        return Sums(width=width, class_count=np.zeros(n_classes), values=self.values)

    def blank(self) -> Self:
        return type(self)(*self.values.shape)

    def absorb(self, other: Self, labels: IntArray) -> None:
        self.values[labels] = np.maximum(self.values[labels], other.values)


def n_blocks(shape: tuple[int, int], n_cells: int) -> int:
    """Each block needs statistics of its own, so small inputs and large models get few."""
    n_rows, n_features = shape
    most = min(32, n_rows >> 12, n_rows * n_features >> 19, (1 << 19) // n_cells)
    return 1 << max(most.bit_length() - 1, 0)


def _add_rows(statistics: Summable, batch: Batch, encoding: Encoding, accumulator: Address) -> None:
    """Run an accumulator over a batch.

    The blocks of rows depend on the shapes alone and are absorbed in order. Threads share out
    blocks and classes, neither of which changes the order of any sum.
    """
    (X, labels, _), sums = batch, statistics.sums()
    n_rows, n_classes = len(labels), len(sums.class_count)
    blocks = threads.split(0, n_rows, n_blocks(X.shape, sums.values.size))
    parts = [statistics, *(_apart(statistics.blank()) for _ in blocks[1:])]
    if type(X) in CSC:
        each = [(part.sums(), block) for part, block in zip(parts, blocks, strict=True)]
        add_entries(each, X, targets_of(batch), encoding)
        X = without_entries(X)
    cost = encoding.cost(X)
    n_threads = threads.threads_for(cost)
    # More groups than threads keep a large model's sums in the cache, for a pass over labels each.
    for_cache = min(sums.values.nbytes >> 19, cost // (32 * n_rows), cost >> 21)
    groups = _class_groups(labels, n_classes, max(-(-n_threads // len(blocks)), for_cache))
    n_steps = 1 + cost // (threads.WORK_PER_STEP * len(blocks) * len(groups))
    queues = [
        [(part.sums(), *rows, *group) for rows in threads.split(*block, n_steps)]
        for part, block in zip(parts, blocks, strict=True)
        for group in groups
    ]
    threads.run(
        partial(_run, encoding.source(X), targets_of(batch), accumulator), queues, n_threads
    )
    for part in parts[1:]:
        statistics.absorb(part, np.arange(n_classes))


def _run(source: Source, targets: Targets, accumulator: Address, step: Step) -> None:
    tile = tiles.at_least(source.reader.tile_size)
    if accumulate(source, targets, accumulator, tile, *step) == REFUSED:
        raise RefusedError


def targets_of(batch: Batch) -> Targets:
    if batch.weights is None:
        return Targets(labels=batch.labels, weights=UNIT_WEIGHT, weight_stride=0)
    return Targets(labels=batch.labels, weights=batch.weights, weight_stride=1)


def _counter_for(sums: Sums, encoding: Encoding) -> Address:
    if sums.totals.size:
        return totalling_counter()
    return counter(encoding.row_format is RowFormat.COUNTS, bool(sums.residue.size))


def _apart(blank: Summable) -> Summable:
    """Give each array cache lines of its own, so that no two threads write to one."""
    for name, value in vars(blank).items():
        if isinstance(value, np.ndarray) and value.dtype == np.float64:
            setattr(blank, name, aligned_zeros(value.size, np.float64).reshape(value.shape))
    return blank


def _class_groups(labels: NDArray[np.int32], n_classes: int, n: int) -> list[tuple[int, int]]:
    """Up to n ranges of classes with about as many rows in each."""
    if n == 1:
        return [(0, n_classes)]
    rows = np.bincount(labels, minlength=n_classes)
    midpoints = rows.cumsum() - rows / 2
    cuts = midpoints.searchsorted(len(labels) * np.arange(1, n) / n).tolist()
    return list(pairwise(sorted({0, *cuts, n_classes})))
