"""What WeightedNB remembers: a smoothed histogram and a weight for each column.

All of it depends on all the rows together, so it cannot be added to.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from mojolearn.inputs.arrays import FloatArray
from mojolearn.statistics.additive import Plain, have_finite_sums, require_match, stored_array
from mojolearn.tables.columns import Columns, stored_columns, stored_tables, stored_texts
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.vocabulary import NO_CATEGORIES, Vocabulary
from mojolearn.tables.text.evidence import Evidence
from mojolearn.tables.weighted.binning import MOST_BINS


class Histogram(NamedTuple):
    """A column with fewer than two bins can say nothing, so it has none."""

    log_p: FloatArray  # (classes, bins)
    edges: FloatArray = np.zeros(0)  # for numbers
    vocabulary: Vocabulary = NO_CATEGORIES  # for words
    information: float = 0.0  # what it tells of a left-out row's class, in nats
    are_common: bool = False  # whether all of its categories were
    text: Evidence | None = None  # in place of bins

    @property
    def is_used(self) -> bool:
        return self.text.lexicon.size > 0 if self.text else self.log_p.size > 0


@dataclass
class Histograms(Columns):
    histograms: list[Histogram]
    weights: FloatArray  # (columns,)
    offsets: FloatArray  # (classes,)

    def vocabulary(self, j: int) -> Vocabulary:
        return self.histograms[j].vocabulary

    def has_only_common_categories(self, j: int) -> bool:
        return self.histograms[j].are_common

    def is_finite(self) -> bool:
        return have_finite_sums(self.class_count, self.weights, self.offsets)

    def to_plain(self) -> Plain:
        log_p, edges, _, information, are_common, texts = zip(*self.histograms, strict=True)
        return super().to_plain() | {
            "n_edges": np.array(list(map(len, edges)), np.int64),
            "edges": np.concatenate(edges),
            "log_p": np.hstack(log_p),
            "information": np.array(information),
            "are_common": np.array(are_common),
            "texts": tuple(text and text.stored() for text in texts),
            "weights": self.weights,
            "offsets": self.offsets,
        }

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        class_count, headers, kinds, vocabularies = stored_columns(plain, n_classes, n_features)
        n_edges = stored_array(plain["n_edges"], n_features, dtype=np.int64)
        require_match(n_edges.min() >= 0 and n_edges.max() < MOST_BINS)
        n_bins = [
            len(vocabulary) if kind is Kind.WORDS else n and n + 1
            for kind, vocabulary, n in zip(kinds, vocabularies, n_edges.tolist(), strict=True)
        ]
        are_common = plain.get("are_common", [False] * n_features)
        histograms = map(
            Histogram,
            stored_tables(plain["log_p"], n_classes, n_bins),
            np.split(stored_array(plain["edges"], n_edges.sum()), n_edges.cumsum()[:-1]),
            vocabularies,
            stored_array(plain["information"], n_features).tolist(),
            stored_array(are_common, n_features, dtype=bool).tolist(),
            stored_texts(plain, kinds, partial(Evidence.from_stored, n_classes=n_classes)),
            strict=True,
        )
        weights = stored_array(plain["weights"], n_features)
        offsets = stored_array(plain["offsets"], n_classes)
        return cls(class_count, headers, kinds, list(histograms), weights, offsets)
