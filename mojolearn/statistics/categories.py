"""Weighted counts per class and category. The features' categories lie side by side."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.reading import Reading
from mojolearn.kernels.counting import Sums, maximiser
from mojolearn.kernels.domains import is_count
from mojolearn.kernels.reading import as_counts, as_measurements
from mojolearn.statistics.base import Batch, add_rows, zero_table
from mojolearn.statistics.counts import Counts

MOST_CATEGORIES = 2**26
LIMIT = f"The limit is {MOST_CATEGORIES:,} categories for all features together."


@dataclass
class Categories(Counts):
    n_categories: NDArray[np.int64]

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        if n_features > MOST_CATEGORIES:
            raise ValueError(
                f"X has {n_features:,} features, each with a category or more. {LIMIT}"
            )
        counts = zero_table(n_classes, n_features)
        return cls(np.zeros(n_classes), counts, np.ones(n_features, np.int64))

    @property
    def n_features(self) -> int:
        return len(self.n_categories)

    @property
    def offsets(self) -> NDArray[np.int64]:
        """Each feature's first column, and the end of the last."""
        return np.concatenate([[0], self.n_categories.cumsum()])

    def by_feature(self, table: NDArray[Any]) -> list[NDArray[Any]]:
        """Cut a (classes, columns) table into one for each feature."""
        return [table[:, first:last] for first, last in pairwise(self.offsets.tolist())]

    def sums(self) -> Sums:
        # Stored statistics are checked against this width, which no table has if it is -1.
        width = int(self.n_categories.sum()) if (self.n_categories > 0).all() else -1
        return Sums(width, self.class_count, self.feature_count)

    def reserve(self, n_categories: Any) -> None:
        """Grow to at least so many categories, for each feature or for all."""
        wanted = np.maximum(self.n_categories, n_categories, dtype=np.float64)
        if wanted.max() > MOST_CATEGORIES or wanted.sum() > MOST_CATEGORIES:
            raise ValueError(
                f"Feature {wanted.argmax()} would need {wanted.max():,.10g} categories. {LIMIT} "
                "Codes must count from 0, as OrdinalEncoder's do."
            )
        if wanted.sum() > self.feature_count.shape[1]:
            narrow = replace(self)
            self.feature_count = zero_table(len(self.class_count), int(wanted.sum()))
            self.n_categories = wanted.astype(np.int64)
            self.feature_count[:, self._columns_of(narrow)] = narrow.feature_count

    def _columns_of(self, other: Self) -> NDArray[np.int64]:
        shifts = (self.offsets - other.offsets)[:-1].repeat(other.n_categories)
        return shifts + np.arange(len(shifts))

    def make_room_for(self, *others: Self) -> None:
        self.reserve(reduce(np.maximum, (other.n_categories for other in others)))

    def adapt(self, reading: Reading) -> Reading:
        return replace(reading, offsets=self.offsets)

    def can_add_in_place(self, batch: Batch) -> bool:
        return False

    def add(self, batch: Batch, reading: Reading) -> None:
        largest = _LargestCodes.empty(len(self.class_count), self.n_features)
        is_dense = type(batch.X) is np.ndarray
        row_format = as_measurements if is_dense else as_counts
        as_numbers = replace(reading, accepts=is_count, row_format=row_format)
        add_rows(largest, batch, as_numbers, maximiser(is_dense))
        self.reserve(np.floor(largest.feature_count.max(axis=0)) + 1)
        super().add(batch, self.adapt(reading))

    def absorb(self, other: Self, labels: NDArray[np.int64]) -> None:
        self.make_room_for(other)
        self.class_count[labels] += other.class_count
        self.feature_count[np.ix_(labels, self._columns_of(other))] += other.feature_count


class _LargestCodes(Counts):
    def absorb(self, other: Self, labels: NDArray[np.int64]) -> None:
        self.feature_count[labels] = np.maximum(self.feature_count[labels], other.feature_count)
