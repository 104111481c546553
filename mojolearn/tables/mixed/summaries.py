"""For each class and column of a table: the weight of each category, or the numbers' moments."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mojolearn.engine import Batch
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.statistics.additive import (
    Additive,
    KindsDifferError,
    Plain,
    have_finite_sums,
    zero_table,
)
from mojolearn.statistics.moments import Moments
from mojolearn.tables.by_column import count_codes, moments_of_column, shared_out
from mojolearn.tables.choices import kind_for
from mojolearn.tables.columns import COMMON, Columns, stored_columns, stored_tables
from mojolearn.tables.mixed.tally import Tally
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.table import EVERY_ROW, LARGEST, Table
from mojolearn.tables.reading.vocabulary import NO_CATEGORIES, Vocabulary


@dataclass
class Summaries(Columns, Additive):
    # A column that has shown only marks such as "None" tallies them, since words may follow.
    tallies: list[Tally]
    # With missing cells, each column has class weights of its own. So each pair of a column and a
    # class is one "class" of these moments, and they have a single feature.
    moments: Moments

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        zero_table(n_classes, n_features)  # to refuse one that is too large
        return cls(
            class_count=np.zeros(n_classes),
            headers=None,
            kinds=[None] * n_features,
            tallies=[_no_tally(n_classes)] * n_features,
            moments=Moments.empty(n_features * n_classes, 1),
        )

    def copy(self) -> Self:
        """Tallies never change, so they are shared."""
        class_count, moments = copy.deepcopy((self.class_count, self.moments))
        lists = {"kinds": list(self.kinds), "tallies": list(self.tallies)}
        return replace(self, class_count=class_count, moments=moments, **lists)  # type: ignore[arg-type]

    def vocabulary(self, j: int) -> Vocabulary:
        return self.tallies[j].whole.vocabulary

    def category_counts(self, j: int) -> FloatArray:
        """(classes, categories), with none unless the column holds words."""
        return self.tallies[j].whole.counts[:, : None if self.kinds[j] else 0]

    def has_only_common_categories(self, j: int) -> bool:
        counts = self.category_counts(j)
        return bool(counts.size and counts.sum(axis=0).min() >= COMMON)

    def by_class(self, values: FloatArray) -> FloatArray:
        """One of the arrays of `moments`, as (classes, columns)."""
        return values.reshape(self.n_features, -1).T

    def over_all_classes(self) -> Moments:
        """One "class" for each column."""
        overall = Moments.empty(self.n_features, 1)
        overall.absorb(self.moments, np.arange(self.n_features).repeat(len(self.class_count)))
        return overall

    def add(self, batch: Batch, choices: Sequence[str | None]) -> None:
        """`choices` holds the distribution that the user has named for each column, if any."""
        table: Table = batch.X
        n_classes = len(self.class_count)
        new = np.zeros((4, self.n_features, n_classes))

        def add_column(j: int) -> None:
            kind = self.kinds[j] or kind_for(table, j, choices[j])
            if kind in (None, Kind.WORDS):
                codes, categories = table.categories(j, EVERY_ROW)
                zero_table(n_classes, len(categories))
                counts = count_codes(codes, batch, (n_classes, len(categories)))
                earlier, self.tallies[j] = self.tallies[j], self.tallies[j].plus(categories, counts)
                if kind:
                    self.tallies[j].vocabulary.warn_of_cases(table.label(j), earlier.vocabulary)
                has_value = any(category is not None for category in categories)
            else:
                values = table.checked_numbers(j, kind, 0 if choices[j] == "poisson" else -LARGEST)
                new[:, j] = moments_of_column(values, batch, n_classes)
                has_value = bool(new[0, j].any() or not np.isnan(values).all())
            if has_value:
                self._settle(j, kind)

        shared_out(add_column, self.n_features, table.shape[0])
        weight, mean, residue, variance = new.reshape(4, -1, 1)
        added = Moments(weight.ravel(), mean, residue, variance)
        self.moments.absorb(added, np.arange(weight.size))
        self.class_count += np.bincount(batch.labels, batch.weights, n_classes)

    def _settle(self, j: int, kind: Kind | None) -> None:
        self.kinds[j] = kind
        if kind not in (None, Kind.WORDS):  # its marks were missing cells
            self.tallies[j] = _no_tally(len(self.class_count))

    def absorb(self, other: Self, labels: IntArray) -> None:
        n_classes = len(self.class_count)
        if None not in (self.headers, other.headers) and self.headers != other.headers:
            raise ValueError(
                f"Cannot merge models with columns {self.headers} and {other.headers}."
            )
        self.headers = self.headers or other.headers
        for j, (ours, theirs) in enumerate(zip(self.kinds, other.kinds, strict=True)):
            if ours and theirs and not ours.takes(theirs):
                raise KindsDifferError(j, ours, theirs)
            tally = other.tallies[j].whole
            if len(tally.vocabulary):
                counts = zero_table(n_classes, len(tally.vocabulary))
                counts[labels] = tally.counts
                own = self.tallies[j]
                if not len(own.vocabulary):  # the first shard says how words are read
                    own = replace(own, vocabulary=Vocabulary((), tally.vocabulary.is_literal))
                self.tallies[j] = own.plus(tally.vocabulary.categories, counts)
            self._settle(j, ours or theirs)
        pairs = np.add.outer(np.arange(self.n_features) * n_classes, labels)
        self.moments.absorb(other.moments, pairs.ravel())
        self.class_count[labels] += other.class_count

    def is_finite(self) -> bool:
        is_spread_finite = bool(np.isfinite(self.over_all_classes().variance).all())
        return is_spread_finite and have_finite_sums(self.class_count, self.moments.mean)

    def to_plain(self) -> Plain:
        moments = self.moments.to_plain()
        moments["number_count"] = moments.pop("class_count")
        counts = np.hstack([tally.whole.counts for tally in self.tallies])
        return super().to_plain() | moments | {"category_count": counts}

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        class_count, headers, kinds, vocabularies = stored_columns(plain, n_classes, n_features)
        counts = stored_tables(plain["category_count"], n_classes, list(map(len, vocabularies)))
        numbers = plain | {"class_count": plain["number_count"]}
        moments = Moments.from_plain(numbers, n_features * n_classes, 1)
        tallies = list(map(Tally, vocabularies, counts, strict=True))
        return cls(class_count, headers, kinds, tallies, moments)


def _no_tally(n_classes: int) -> Tally:
    return Tally(NO_CATEGORIES, np.zeros((n_classes, 0)))
