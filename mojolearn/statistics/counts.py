"""Weighted counts per class and feature, for the three text models."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.reading import Reading
from mojolearn.kernels.arithmetic import Array, two_sum
from mojolearn.kernels.counting import Sums, counter, dense_counter
from mojolearn.kernels.reading import as_counts, as_measurements
from mojolearn.statistics.base import Batch, Statistics, add_rows, n_blocks, zero_table

LARGEST_IN_PLACE_BATCH = 1 << 20  # non-zeros; a few milliseconds without Ctrl-C
HARMLESS = 1e280  # adding this little to a finite float64 cannot overflow


@dataclass
class Counts(Statistics):
    feature_count: Array

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        return cls(np.zeros(n_classes), zero_table(n_classes, n_features))

    @property
    def n_features(self) -> int:
        return int(self.feature_count.shape[1])

    def sums(self) -> Sums:
        return Sums(self.feature_count.shape[1], self.class_count, self.feature_count)

    def accumulator(self, reading: Reading) -> int:
        return counter(reading.row_format is as_counts, bool(self.sums().residue.size))

    def add(self, batch: Batch, reading: Reading) -> None:
        if reading.row_format is as_counts and _has_few_zeros(batch.X):
            # Adding a zero changes no bit, and here it costs less than skipping it.
            add_rows(self, batch, replace(reading, row_format=as_measurements), dense_counter())
        else:
            add_rows(self, batch, reading, self.accumulator(reading))

    def can_add_in_place(self, batch: Batch) -> bool:
        X, labels, weights = batch
        if type(X) is np.ndarray or n_blocks(X.shape, self) > 1:
            return False
        size = len(X.data) + len(labels)
        if size > min(self.feature_count.size, LARGEST_IN_PLACE_BATCH):
            return False
        heaviest = 1.0 if weights is None else float(weights.max())
        arrays = [value for value in self.to_plain().values() if isinstance(value, np.ndarray)]
        private = all(array.flags.writeable for array in arrays)
        return private and size * heaviest * float(X.data.max(initial=1)) < HARMLESS

    def add_in_place(self, batch: Batch, reading: Reading) -> None:
        """Add a batch whose values have been checked, at a cost set by its non-zeros alone."""
        add_rows(self, batch, reading, self.accumulator(reading), whole=True)

    def absorb(self, other: Self, labels: NDArray[np.int64]) -> None:
        self.class_count[labels] += other.class_count
        self.feature_count[labels] += other.feature_count


@dataclass
class Presence(Counts):
    """Counts from which the weight of the rows *without* a feature can be told.

    That weight is a difference of two sums, which rounding would wipe out where light rows sit
    beside heavy ones. So from the first weighted batch on, each sum keeps what rounding lost.
    """

    class_residue: Array | None = None
    feature_residue: Array | None = None
    lightest: float = math.inf  # no absent weight lies between 0 and this

    def sums(self) -> Sums:
        if self.class_residue is None or self.feature_residue is None:
            return super().sums()
        return Sums(*super().sums()[:3], self.feature_residue, self.class_residue)

    def absent_count(self, columns: slice) -> Array:
        absent = self.class_count[:, None] - self.feature_count[:, columns]
        if self.class_residue is not None and self.feature_residue is not None:
            absent += self.class_residue[:, None] - self.feature_residue[:, columns]
            absent[absent < self.lightest / 2] = 0  # lighter than any row, so it is rounding
        return absent

    def can_add_in_place(self, batch: Batch) -> bool:
        changes_nothing_else = _lightest(batch) >= self.lightest and (
            batch.weights is None or self.class_residue is not None
        )
        return changes_nothing_else and super().can_add_in_place(batch)

    def add(self, batch: Batch, reading: Reading) -> None:
        self.lightest = min(self.lightest, _lightest(batch))
        if batch.weights is not None:
            self._keep_residues()
        super().add(batch, reading)

    def make_room_for(self, *others: Self) -> None:
        if any(other.class_residue is not None for other in others):
            self._keep_residues()

    def _keep_residues(self) -> None:
        if self.class_residue is None:
            self.class_residue = np.zeros(self.class_count.shape)
            self.feature_residue = np.zeros(self.feature_count.shape)

    def absorb(self, other: Self, labels: NDArray[np.int64]) -> None:
        self.lightest = min(self.lightest, other.lightest)
        self.make_room_for(other)
        if self.class_residue is None or self.feature_residue is None:
            return super().absorb(other, labels)
        for count, residue, other_count, other_residue in [
            (self.class_count, self.class_residue, other.class_count, other.class_residue),
            (self.feature_count, self.feature_residue, other.feature_count, other.feature_residue),
        ]:
            count[labels], lost = two_sum(count[labels], other_count)
            residue[labels] += lost if other_residue is None else lost + other_residue


def _has_few_zeros(X: Matrix) -> bool:
    if type(X) is not np.ndarray:
        return False
    sample = X[:: 1 + len(X) // 8]
    return bool(np.count_nonzero(sample) > 0.45 * sample.size)


def _lightest(batch: Batch) -> float:
    if batch.weights is None:
        return 1.0
    return float(batch.weights.min() or batch.weights[batch.weights > 0].min(initial=math.inf))
