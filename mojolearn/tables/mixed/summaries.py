"""For each class and column of a table: the weight of each category or word, or the moments."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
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
from mojolearn.statistics.forgetting import History
from mojolearn.statistics.moments import Moments
from mojolearn.tables.by_column import count_codes, moments_of_column, shared_out
from mojolearn.tables.choices import kind_for
from mojolearn.tables.columns import COMMON, Columns, stored_columns, stored_tables, stored_texts
from mojolearn.tables.mixed.tally import Tally
from mojolearn.tables.reading import prose
from mojolearn.tables.reading.cells import Category, Kind
from mojolearn.tables.reading.table import EVERY_ROW, LARGEST, Table
from mojolearn.tables.reading.vocabulary import NO_CATEGORIES, Vocabulary
from mojolearn.tables.text.counts import WordCounts


@dataclass
class Summaries(Columns, Additive):
    # A column that has shown only marks such as "None" tallies them, since words may follow.
    tallies: list[Tally]
    # With missing cells, each column has class weights of its own. So each pair of a column and a
    # class is one "class" of these moments, and they have a single feature.
    moments: Moments
    texts: list[WordCounts | None]
    history: History

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        zero_table(n_classes, n_features)  # to refuse one that is too large
        return cls(
            class_count=np.zeros(n_classes),
            headers=None,
            kinds=[None] * n_features,
            tallies=[_no_tally(n_classes)] * n_features,
            moments=Moments.empty(n_features * n_classes, 1),
            texts=[None] * n_features,
            history=History(),
        )

    def copy(self) -> Self:
        """Tallies and counts of words never change, and `add` replaces the moments."""
        kinds, tallies, texts = list(self.kinds), list(self.tallies), list(self.texts)
        class_count = self.class_count.copy()
        history = History(self.history.n_rows, self.history.forgotten)
        return type(self)(class_count, self.headers, kinds, tallies, self.moments, texts, history)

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
        new: dict[int, FloatArray] = {}

        def add_column(j: int) -> None:
            kind = self.kinds[j] or kind_for(table, j, choices[j])
            if kind is Kind.TEXT:
                self.texts[j] = self._as_text(j).added(table.texts(j, EVERY_ROW), *batch[1:])
            elif kind in (None, Kind.WORDS):
                self._add_categories(j, batch, kind, may_be_text=not choices[j])
            else:
                values = table.checked_numbers(j, kind, 0 if choices[j] == "poisson" else -LARGEST)
                new[j] = moments_of_column(values, batch, n_classes)
                if new[j][0].any() or not np.isnan(values).all():
                    self._settle(j, kind)

        shared_out(add_column, self.n_features, table.shape[0])
        if new:
            every = np.zeros((4, self.n_features, n_classes))
            every[:, list(new)] = np.stack(list(new.values()), axis=1)
            weight, mean, residue, variance = every.reshape(4, -1, 1)
            added = Moments(weight.ravel(), mean, residue, variance)
            self.moments = copy.deepcopy(self.moments)
            self.moments.absorb(added, np.arange(weight.size))
        self.class_count += np.bincount(batch.labels, batch.weights, n_classes)
        self.history.n_rows += len(batch.labels)

    def _add_categories(self, j: int, batch: Batch, kind: Kind | None, may_be_text: bool) -> None:
        table, earlier = batch.X, self.tallies[j]
        categories, counts = counted_categories(batch, j, len(self.class_count))
        tally = self.tallies[j] = earlier.plus(categories, counts)
        if any(category is not None for category in categories):
            self._settle(j, kind)
        if kind is None or tally.vocabulary is earlier.vocabulary:
            return
        # A first batch of a few short messages looks like categories.
        is_open = may_be_text and len(earlier.vocabulary) and not tally.vocabulary.is_literal
        if is_open and not table.declared(j) and _is_text(tally):
            self._as_text(j)
        else:
            tally.vocabulary.warn_of_cases(table.label(j), earlier.vocabulary)

    def _as_text(self, j: int) -> WordCounts:
        """Make it a text column, if it is not. What it has tallied so far were texts."""
        if (counts := self.texts[j]) is None:
            counts = self.texts[j] = _words_in(self.tallies[j])
            self._settle(j, Kind.TEXT)
        return counts

    def _settle(self, j: int, kind: Kind | None) -> None:
        self.kinds[j] = kind
        if kind not in (None, Kind.WORDS):  # among numbers, its marks were missing cells
            self.tallies[j] = _no_tally(len(self.class_count))

    def absorb(self, other: Self, labels: IntArray) -> None:
        n_classes = len(self.class_count)
        if None not in (self.headers, other.headers) and self.headers != other.headers:
            raise ValueError(
                f"Cannot merge models with columns {self.headers} and {other.headers}."
            )
        self.headers = self.headers or other.headers
        for j, (ours, theirs) in enumerate(zip(self.kinds, other.kinds, strict=True)):
            if Kind.TEXT in (ours, theirs) and self._can_be_text(j, other):
                words = other.texts[j] or _words_in(other.tallies[j])
                self.texts[j] = self._as_text(j).absorbing(words, labels)
                continue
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
        self.history.absorb(other.history, labels, n_classes)

    def _can_be_text(self, j: int, other: Self) -> bool:
        """A small shard of short texts looks like categories, but a large one is no mistake."""
        lead = 0.0
        for shard in (self, other):
            if (kind := shard.kinds[j]) and kind.is_numeric:
                return False
            text = shard.texts[j]
            lead += text.totals.sum() if text else -shard.category_counts(j).sum()
        return lead >= 0

    def is_finite(self) -> bool:
        sums = [self.class_count, *(text.totals for text in self.texts if text)]
        if not all(math.isfinite(sum(each.tolist())) for each in sums):
            return False
        if not np.count_nonzero(self.moments.class_count):
            return True
        is_spread_finite = bool(np.isfinite(self.over_all_classes().variance).all())
        return is_spread_finite and have_finite_sums(self.moments.mean)

    def to_plain(self) -> Plain:
        moments = self.moments.to_plain()
        moments["number_count"] = moments.pop("class_count")
        counts = np.hstack([tally.whole.counts for tally in self.tallies])
        texts = tuple(text and text.stored() for text in self.texts)
        own = {"category_count": counts, "texts": texts, "history": self.history.to_plain()}
        return super().to_plain() | moments | own

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        class_count, headers, kinds, vocabularies = stored_columns(plain, n_classes, n_features)
        counts = stored_tables(plain["category_count"], n_classes, list(map(len, vocabularies)))
        numbers = plain | {"class_count": plain["number_count"]}
        moments = Moments.from_plain(numbers, n_features * n_classes, 1)
        tallies = list(map(Tally, vocabularies, counts, strict=True))
        texts = stored_texts(plain, kinds, partial(WordCounts.from_stored, n_classes=n_classes))
        history = History.from_plain(plain.get("history"), n_classes)
        return cls(class_count, headers, kinds, tallies, moments, texts, history)


def counted_categories(
    batch: Batch, j: int, n_classes: int
) -> tuple[list[Category | None], FloatArray]:
    codes, categories = batch.X.categories(j, EVERY_ROW)
    zero_table(n_classes, len(categories))  # to refuse one that is too large
    return categories, count_codes(codes, batch, (n_classes, len(categories)))


def _is_text(tally: Tally) -> bool:
    words = [category for category in tally.vocabulary.categories if isinstance(category, str)]
    return len(words) >= prose.MANY_TEXTS and prose.are_text(words, tally.counts.sum)


def _words_in(tally: Tally) -> WordCounts:
    categories, counts = tally.whole.vocabulary.categories, tally.whole.counts
    labels, places = counts.nonzero()
    texts = [str(categories[k]) for k in places.tolist()]
    return WordCounts.empty(len(counts)).added(texts, labels, counts[labels, places])


def _no_tally(n_classes: int) -> Tally:
    return Tally(NO_CATEGORIES, np.zeros((n_classes, 0)))
