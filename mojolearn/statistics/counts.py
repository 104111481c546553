"""Weighted counts per class and feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mojolearn.engine import Batch, Encoding, Sums, add_counts, add_counts_at_once, n_blocks
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.statistics.additive import (
    Plain,
    Statistics,
    have_finite_sums,
    stored_array,
    zero_table,
)

LARGEST_IN_PLACE_BATCH = 1 << 20  # non-zeros; a few milliseconds without Ctrl-C
HARMLESS = 1e280  # adding this little to a finite float64 cannot overflow


@dataclass
class Counts(Statistics):
    feature_count: FloatArray

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        return cls(np.zeros(n_classes), zero_table(n_classes, n_features))

    @property
    def n_features(self) -> int:
        return int(self.feature_count.shape[1])

    def sums(self) -> Sums:
        counts = self.feature_count
        return Sums(width=counts.shape[1], class_count=self.class_count, values=counts)

    def add(self, batch: Batch, encoding: Encoding) -> None:
        add_counts(self, batch, encoding)

    def can_add_in_place(self, batch: Batch) -> bool:
        """Whether the batch is small, cannot overflow, and these arrays were never handed out."""
        X, labels, weights = batch
        if type(X) is np.ndarray or n_blocks(X.shape, self.feature_count.size) > 1:
            return False
        size = len(X.data) + len(labels)
        if size > min(self.feature_count.size, LARGEST_IN_PLACE_BATCH):
            return False
        heaviest = 1.0 if weights is None else float(weights.max())
        arrays = [value for value in vars(self).values() if isinstance(value, np.ndarray)]
        private = all(array.flags.writeable for array in arrays)
        return private and size * heaviest * float(X.data.max(initial=1)) < HARMLESS

    def add_in_place(self, batch: Batch, encoding: Encoding) -> None:
        """Add all of the batch or none of it, at a cost set by its non-zeros alone."""
        add_counts_at_once(self.sums(), batch, encoding)

    def absorb(self, other: Self, labels: IntArray) -> None:
        self.class_count[labels] += other.class_count
        self.feature_count[labels] += other.feature_count

    def is_finite(self) -> bool:
        return have_finite_sums(self.class_count, self.feature_count)

    def to_plain(self) -> Plain:
        return {"class_count": self.class_count, "feature_count": self.feature_count}

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        counts = stored_array(plain["feature_count"], n_classes, n_features)
        return cls(stored_array(plain["class_count"], n_classes), counts)
