"""For each class and column of a table: the weight of each category, or the numbers' moments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mojolearn.engine import Batch
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.statistics.additive import KindsDifferError, Plain, have_finite_sums, zero_table
from mojolearn.statistics.moments import Moments
from mojolearn.tables.by_column import count_codes, for_each_column, moments_of_column
from mojolearn.tables.columns import (
    NO_CATEGORIES,
    ColumnarStatistics,
    stored_columns,
    stored_tables,
)
from mojolearn.tables.reading.cells import Category, Kind
from mojolearn.tables.reading.table import EVERY_ROW, Table


@dataclass
class Summaries(ColumnarStatistics):
    category_counts: list[FloatArray]  # (classes, categories) each; replaced, never written to
    # With missing cells, each column has class weights of its own. So each pair of a column and a
    # class is one "class" of these moments, and they have a single feature.
    moments: Moments

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        zero_table(n_classes, n_features)  # to refuse one that is too large
        return cls(
            np.zeros(n_classes),
            [None] * n_features,
            [NO_CATEGORIES] * n_features,
            [np.zeros((n_classes, 0))] * n_features,
            Moments.empty(n_features * n_classes, 1),
        )

    def by_class(self, values: FloatArray) -> FloatArray:
        """One of the arrays of `moments`, as (classes, columns)."""
        return values.reshape(self.n_features, -1).T

    def over_all_classes(self) -> Moments:
        """One "class" for each column."""
        overall = Moments.empty(self.n_features, 1)
        overall.absorb(self.moments, np.arange(self.n_features).repeat(len(self.class_count)))
        return overall

    def add(self, batch: Batch, kinds: Sequence[Kind | None], lowest: Sequence[float]) -> None:
        """`kinds` overrules what a new column looks like. `lowest` bounds each one's numbers."""
        table: Table = batch.X
        n_classes = len(self.class_count)
        new = np.zeros((4, self.n_features, n_classes))

        def add_column(j: int) -> None:
            kind = self.kinds[j] or kinds[j] or table.kind(j)
            if kind is Kind.WORDS:
                codes, categories = table.categories(j, EVERY_ROW)
                if not (self.kinds[j] or kinds[j]):
                    table.warn_of_numbers_in_text(j, categories)
                zero_table(n_classes, len(categories))
                self._count(j, categories, count_codes(codes, batch, (n_classes, len(categories))))
                has_value = any(category is not None for category in categories)
            elif has_value := kind is not None:
                values = table.checked_numbers(j, kind, lowest[j])
                new[:, j] = moments_of_column(values, batch, n_classes)
                has_value = bool(new[0, j].any() or not np.isnan(values).all())
            if has_value:
                self.kinds[j] = kind

        for_each_column(add_column, table.shape)
        weight, mean, residue, variance = new.reshape(4, -1, 1)
        self.moments.absorb(
            Moments(weight.ravel(), mean, residue, variance), np.arange(weight.size)
        )
        self.class_count += np.bincount(batch.labels, batch.weights, n_classes)

    def _count(self, j: int, categories: Sequence[Category | None], counts: FloatArray) -> None:
        """A category that only rows without weight have shown does not count as seen."""
        weighty = np.flatnonzero(counts.any(axis=0)).tolist()
        seen = {k: category for k in weighty if (category := categories[k]) is not None}
        earlier = self.vocabularies[j]
        vocabulary = self.vocabularies[j] = earlier.extended(list(seen.values()))
        total = zero_table(len(counts), len(vocabulary))
        places = slice(None) if vocabulary is earlier else vocabulary.codes(earlier.categories)
        total[:, places] = self.category_counts[j]
        np.add.at(total.T, vocabulary.codes(list(seen.values())), counts.T[list(seen)])
        self.category_counts[j] = total

    def absorb(self, other: Self, labels: IntArray) -> None:
        n_classes = len(self.class_count)
        for j, (ours, theirs) in enumerate(zip(self.kinds, other.kinds, strict=True)):
            if ours and theirs and ours is not theirs:
                raise KindsDifferError(j, ours, theirs)
            self.kinds[j] = ours or theirs
            if theirs is Kind.WORDS:
                counts = zero_table(n_classes, len(other.vocabularies[j]))
                counts[labels] = other.category_counts[j]
                self._count(j, other.vocabularies[j].categories, counts)
        pairs = np.add.outer(np.arange(self.n_features) * n_classes, labels)
        self.moments.absorb(other.moments, pairs.ravel())
        self.class_count[labels] += other.class_count

    def is_finite(self) -> bool:
        is_spread_finite = bool(np.isfinite(self.over_all_classes().variance).all())
        return is_spread_finite and have_finite_sums(self.class_count, self.moments.mean)

    def to_plain(self) -> Plain:
        moments = self.moments.to_plain()
        moments["number_count"] = moments.pop("class_count")
        return super().to_plain() | moments | {"category_count": np.hstack(self.category_counts)}

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        class_count, kinds, vocabularies = stored_columns(plain, n_classes, n_features)
        counts = stored_tables(plain["category_count"], n_classes, list(map(len, vocabularies)))
        numbers = plain | {"class_count": plain["number_count"]}
        moments = Moments.from_plain(numbers, n_features * n_classes, 1)
        return cls(class_count, kinds, vocabularies, counts, moments)
