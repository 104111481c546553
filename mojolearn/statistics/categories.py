"""Weighted counts per class and category. The features' categories lie side by side."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mojolearn.engine import Batch, Encoding, largest_values
from mojolearn.inputs.arrays import AnyArray, IntArray
from mojolearn.statistics.additive import Plain, require_match, stored_array, zero_table
from mojolearn.statistics.counts import Counts

MOST_CATEGORIES = 2**26
LIMIT = f"The limit is {MOST_CATEGORIES:,} categories for all features together."


@dataclass
class Categories(Counts):
    n_categories: IntArray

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
    def offsets(self) -> IntArray:
        """Each feature's first column, and the end of the last."""
        return np.concatenate([[0], self.n_categories.cumsum()])

    def by_feature(self, table: AnyArray) -> list[AnyArray]:
        """Cut a (classes, columns) table into one for each feature."""
        return [table[:, first:last] for first, last in pairwise(self.offsets.tolist())]

    def reserve(self, n_categories: ArrayLike) -> None:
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

    def shrink(self, fewest: ArrayLike) -> None:
        """Drop each feature's highest codes that have no count, but keep so many."""
        codes = np.arange(self.offsets[-1]) - self.offsets[:-1].repeat(self.n_categories)
        needed = np.maximum.reduceat(
            (codes + 1) * self.feature_count.any(axis=0), self.offsets[:-1]
        )
        kept = np.maximum(needed, 1)
        self.feature_count = self.feature_count.compress(
            codes < kept.repeat(self.n_categories), axis=1
        )
        self.n_categories = kept
        self.reserve(fewest)

    def _feature_of(self, columns: IntArray) -> IntArray:
        return self.offsets.searchsorted(columns, "right") - 1

    def _counts_of(self, batch: Batch, encoding: Encoding) -> tuple[IntArray, Counts]:
        taken = self.blank()
        taken.add(batch, encoding)
        return np.arange(self.offsets[-1]), taken

    def _columns_of(self, other: Self) -> IntArray:
        shifts = (self.offsets - other.offsets)[:-1].repeat(other.n_categories)
        return shifts + np.arange(len(shifts))

    def make_room_for(self, *others: Self) -> None:
        self.reserve(reduce(np.maximum, (other.n_categories for other in others)))

    def make_room_for_codes(self, batch: Batch) -> None:
        self.reserve(np.floor(largest_values(batch, len(self.class_count))) + 1)

    def absorb(self, other: Self, labels: IntArray) -> None:
        self.make_room_for(other)
        self.history.absorb(other.history, labels, len(self.class_count))
        self.class_count[labels] += other.class_count
        self.feature_count[np.ix_(labels, self._columns_of(other))] += other.feature_count

    def to_plain(self) -> Plain:
        return super().to_plain() | {"n_categories": self.n_categories}

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        sizes = stored_array(plain["n_categories"], n_features, dtype=np.int64)
        require_match(sizes.min() > 0 and sizes.max() <= MOST_CATEGORIES)
        counts = Counts.from_plain(plain, n_classes, sizes.sum())
        return cls(counts.class_count, counts.feature_count, sizes, history=counts.history)
