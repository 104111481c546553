"""A smoothed histogram for each class and column of a table, and a weight for each column.

All of it depends on all the rows together, so it cannot be added to.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from mojolearn.engine import Batch, log
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.statistics.additive import (
    Plain,
    have_finite_sums,
    require_match,
    stored_array,
    zero_table,
)
from mojolearn.tables.by_column import count_codes, for_each_column
from mojolearn.tables.columns import (
    NO_CATEGORIES,
    ColumnarStatistics,
    stored_columns,
    stored_tables,
)
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.table import EVERY_ROW, Table
from mojolearn.tables.reading.vocabulary import Vocabulary
from mojolearn.tables.weighted import smoothing
from mojolearn.tables.weighted.binning import MOST_BINS, Bins
from mojolearn.tables.weighted.weighing import ColumnTerms, best_weights

NO_EDGES = np.zeros(0)
LIGHTEST = 1e-100  # of the average weight; a lighter row's bin would underflow


class _Rows(NamedTuple):
    weighted: Batch
    repeated: Batch  # each weight says how many rows this one stands for
    class_count: FloatArray

    @classmethod
    def of(cls, batch: Batch, n_classes: int) -> Self:
        """Whole weights repeat rows. Any others are relative, and are scaled to average 1."""
        weights = repeats = batch.weights
        if weights is not None and ((weights % 1).any() or weights.sum() >= 2**53):
            repeats, weights = np.sign(weights), weights / weights.max()
            weights = np.maximum(weights * (repeats.sum() / weights.sum()), LIGHTEST * repeats)
        weighted = batch._replace(weights=weights)
        repeated = weighted if repeats is weights else batch._replace(weights=repeats)
        class_count = np.bincount(batch.labels, weights, n_classes).astype(np.float64)
        return cls(weighted, repeated, class_count)


@dataclass
class Histograms(ColumnarStatistics):
    """A column with fewer than two bins can say nothing, so it has none."""

    edges: list[FloatArray]  # empty unless the column is numeric
    log_p: list[FloatArray]  # (classes, bins) each
    weights: FloatArray  # (columns,)
    offsets: FloatArray  # (classes,)
    information: FloatArray  # (columns,): what each tells of a left-out row's class, in nats

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        return cls(
            class_count=np.zeros(n_classes),
            kinds=[None] * n_features,
            vocabularies=[NO_CATEGORIES] * n_features,
            edges=[NO_EDGES] * n_features,
            log_p=[np.zeros((n_classes, 0))] * n_features,
            weights=np.zeros(n_features),
            offsets=np.zeros(n_classes),
            information=np.zeros(n_features),
        )

    @classmethod
    def learned_from(cls, batch: Batch, n_classes: int) -> Self:
        self, rows = cls.empty(n_classes, batch.X.shape[1]), _Rows.of(batch, n_classes)
        self.class_count += np.bincount(batch.labels, batch.weights, n_classes)
        terms = for_each_column(partial(self._learn_column, rows), batch.X.shape)
        if useful := {j: column for j, column in enumerate(terms) if column}:
            self.weights[list(useful)], self.offsets = best_weights(
                list(useful.values()), rows.class_count, rows.weighted
            )
        return self

    def _learn_column(self, rows: _Rows, j: int) -> ColumnTerms | None:
        table: Table = rows.weighted.X
        if (kind := table.kind(j)) is None:
            return None
        bins, n_bins = (self._by_category if kind is Kind.WORDS else self._by_size)(rows, j, kind)
        if n_bins < 2:
            return None
        shape = len(self.class_count), n_bins + 1
        counts = n_rows = count_codes(bins, rows.weighted, shape)[:, :-1]
        if rows.repeated is not rows.weighted:
            n_rows = count_codes(bins, rows.repeated, shape)[:, :-1]
        one_row = counts / np.maximum(n_rows, 1)
        if kind is Kind.WORDS:
            usual, own = log(smoothing.category_probabilities(counts, one_row))
        else:
            usual, own = log(smoothing.bin_probabilities(counts, one_row, rows.class_count))
        self.log_p[j] = usual
        overall = (np.exp(usual) * counts.sum(axis=1, keepdims=True)).sum(axis=0) / counts.sum()
        self.information[j] = (counts * (own - log(overall))).sum() / rows.class_count.sum()
        return ColumnTerms(bins.astype(np.min_scalar_type(n_bins)), counts, usual, own)

    def _by_size(self, rows: _Rows, j: int, kind: Kind) -> tuple[NDArray[np.int32], int]:
        values = rows.weighted.X.checked_numbers(j, kind)
        edges = self.edges[j] = smoothing.bin_edges(values, rows.repeated.weights)
        if len(edges) or not np.isnan(values).all():
            self.kinds[j] = kind
        return Bins([edges])(values[:, None])[:, 0], len(edges) + 1

    def _by_category(self, rows: _Rows, j: int, kind: Kind) -> tuple[NDArray[np.int32], int]:
        """A category that one row shows is unknown to all others, so nothing can vouch for it."""
        codes, categories = rows.weighted.X.categories(j, EVERY_ROW)
        rows.weighted.X.warn_of_numbers_in_text(j, categories)
        if any(category is not None for category in categories):
            self.kinds[j] = kind
        n_rows = np.bincount(codes % len(categories), rows.repeated.weights, len(categories))
        common = [c for k in np.flatnonzero(n_rows > 1) if (c := categories[k]) is not None]
        vocabulary = Vocabulary().extended(common)
        zero_table(len(self.class_count), len(vocabulary))  # to refuse one that is too large
        if len(vocabulary) > 1:
            self.vocabularies[j] = vocabulary
        return vocabulary.codes(categories).take(codes), len(vocabulary)

    def absorb(self, other: Self, labels: IntArray) -> NoReturn:
        raise TypeError("The bins and the weights depend on all the rows together.")

    def is_finite(self) -> bool:
        return have_finite_sums(self.class_count, self.weights, self.offsets)

    def to_plain(self) -> Plain:
        return super().to_plain() | {
            "n_edges": np.array([len(edges) for edges in self.edges], np.int64),
            "edges": np.concatenate(self.edges),
            "log_p": np.hstack(self.log_p),
            "weights": self.weights,
            "offsets": self.offsets,
            "information": self.information,
        }

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        class_count, kinds, vocabularies = stored_columns(plain, n_classes, n_features)
        n_edges = stored_array(plain["n_edges"], n_features, dtype=np.int64)
        require_match(n_edges.min() >= 0 and n_edges.max() < MOST_BINS)
        n_bins = [
            len(vocabulary) if kind is Kind.WORDS else n and n + 1
            for kind, vocabulary, n in zip(kinds, vocabularies, n_edges.tolist(), strict=True)
        ]
        return cls(
            class_count=class_count,
            kinds=kinds,
            vocabularies=vocabularies,
            edges=np.split(stored_array(plain["edges"], n_edges.sum()), n_edges.cumsum()[:-1]),
            log_p=stored_tables(plain["log_p"], n_classes, n_bins),
            weights=stored_array(plain["weights"], n_features),
            offsets=stored_array(plain["offsets"], n_classes),
            information=stored_array(plain["information"], n_features),
        )
