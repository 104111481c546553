"""What all statistics can do, and how the work of adding a batch is shared among threads."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.reading import Reading
from mojolearn.kernels import threads
from mojolearn.kernels.arithmetic import Array
from mojolearn.kernels.counting import Sums, Targets, accumulate
from mojolearn.kernels.tiles import NOTHING, REFUSED, RefusedError, aligned_zeros, tiles

MOST_CELLS = 2**30
UNIT_WEIGHT = np.ones(1)


class Batch(NamedTuple):
    X: Matrix
    labels: NDArray[np.int32]  # each row's class index
    weights: Array | None


@dataclass
class Statistics(ABC):
    class_count: Array

    @classmethod
    @abstractmethod
    def empty(cls, n_classes: int, n_features: int) -> Self: ...

    @property
    @abstractmethod
    def n_features(self) -> int: ...

    @abstractmethod
    def sums(self) -> Sums:
        """The arrays, as the accumulator kernels take them."""

    @abstractmethod
    def add(self, batch: Batch, reading: Reading) -> None: ...

    @abstractmethod
    def absorb(self, other: Self, labels: NDArray[np.int64]) -> None:
        """Add the other's class c to class labels[c]."""

    def make_room_for(self, *others: Self) -> None:  # noqa: B027
        """Grow to hold whatever the others hold."""

    def adapt(self, reading: Reading) -> Reading:
        """The reading whose terms are columns of these statistics."""
        return reading

    def can_add_in_place(self, batch: Batch) -> bool:
        """Whether the batch is small, cannot overflow, and no one else sees these arrays."""
        return False

    def is_finite(self) -> bool:
        with np.errstate(over="ignore", invalid="ignore"):
            return bool(np.isfinite([self.class_count.sum(), self.sums().values.sum()]).all())

    def to_plain(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_plain(cls, plain: dict[str, Any], n_classes: int, n_features: int) -> Self:
        """Statistics from outside, with shapes checked since kernels will trust them."""
        statistics = cls(**plain)
        for name, value in plain.items():
            if isinstance(value, np.ndarray):
                dtype = np.int64 if name == "n_categories" else np.float64
                setattr(statistics, name, frozen(np.require(value, dtype, ["C", "A", "E"]).view()))
        width, class_count, values, *optional = statistics.sums()
        table = (n_classes, width)
        expected = [table, table[:1], table]  # residue, class_residue, variance
        if (
            (class_count.shape, values.shape) != (table[:1], table)
            or statistics.n_features != n_features
            or any(
                a is not NOTHING and a.shape != s for a, s in zip(optional, expected, strict=True)
            )
        ):
            raise ValueError("The model's statistics do not match its classes and features.")
        return statistics


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Make an array read-only. Training then copies it, so it is safe to hand out."""
    array.flags.writeable = False
    return array


def zero_table(n_classes: int, width: int) -> Array:
    if n_classes * width > MOST_CELLS:
        raise ValueError(
            f"The model would hold {n_classes:,} classes x {width:,} features or categories. "
            f"The limit is {MOST_CELLS:,} (8 GiB of statistics)."
        )
    return np.zeros((n_classes, width))


def add_rows(
    statistics: Statistics, batch: Batch, reading: Reading, accumulator: int, whole: bool = False
) -> None:
    """Run an accumulator over a batch; if `whole`, in one call that Ctrl-C cannot split.

    The blocks of rows depend on the shapes alone and are absorbed in order. Threads share out
    blocks and classes, neither of which changes the order of any sum.
    """
    X, labels, weights = batch
    source = reading.source(X)
    targets = Targets(labels, UNIT_WEIGHT, 0) if weights is None else Targets(labels, weights, 1)
    n_rows, n_classes = len(labels), len(statistics.class_count)

    def add(step: tuple[Sums, int, int, int, int]) -> None:
        sums, *ranges = step
        tile = tiles.at_least(source.tile_size)
        if accumulate(source, targets, accumulator, sums, tile, *ranges) == REFUSED:
            raise RefusedError

    if whole:
        return add((statistics.sums(), 0, n_rows, 0, n_classes))

    work = reading.work(X)
    n_threads = threads.threads_for(work)
    blocks = threads.split(0, n_rows, n_blocks(X.shape, statistics))
    # More groups than threads keep a large table's rows in the cache, for a pass over labels each.
    for_cache = min(statistics.sums().values.nbytes >> 19, work // (32 * n_rows), work >> 21)
    groups = _class_groups(labels, n_classes, max(-(-n_threads // len(blocks)), for_cache))
    parts = [statistics, *(_blank_like(statistics) for _ in blocks[1:])]
    n_steps = 1 + work // (threads.WORK_PER_STEP * len(blocks) * len(groups))
    chains = [
        [(part.sums(), *rows, *group) for rows in threads.split(*block, n_steps)]
        for part, block in zip(parts, blocks, strict=True)
        for group in groups
    ]
    threads.run(add, chains, n_threads)
    for part in parts[1:]:
        statistics.absorb(part, np.arange(n_classes))


def n_blocks(shape: tuple[int, int], statistics: Statistics) -> int:
    """Each block needs statistics of its own, so small inputs and large models get few."""
    n_rows, n_features = shape
    cells = statistics.sums().values.size
    most = min(32, n_rows >> 12, n_rows * n_features >> 19, (1 << 19) // cells)
    return 1 << max(most.bit_length() - 1, 0)


def _blank_like(statistics: Statistics) -> Statistics:
    blank = statistics.empty(len(statistics.class_count), statistics.n_features)
    blank.make_room_for(statistics)
    for name, value in blank.to_plain().items():  # so that no two threads write to one cache line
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
