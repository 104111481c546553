"""What WeightedNB remembers: a smoothed histogram and a weight for each column.

All of it depends on all the rows together, so it cannot be added to.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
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
from mojolearn.tables.weighted.pairs import N_CATEGORIES, NONE, Groups, n_groups


class Histogram(NamedTuple):
    """A column with fewer than two bins can say nothing, so it has none."""

    log_p: FloatArray  # (classes, bins)
    edges: FloatArray = np.zeros(0)  # for numbers
    vocabulary: Vocabulary = NO_CATEGORIES  # for words
    information: float = 0.0  # what it tells of a left-out row's class, in nats
    are_common: bool = False  # whether all of its categories were
    text: Evidence | None = None  # in place of bins
    groups: Groups = np.zeros(0, np.uint16)  # for a column of a pair: each bin's, as in `grouped`

    @property
    def is_ordered(self) -> bool:
        return len(self.edges) > 0

    @property
    def is_used(self) -> bool:
        return self.text.lexicon.size > 0 if self.text else self.log_p.size > 0


class Extra(NamedTuple):
    """A term beside the columns' own: for a pair of them, or for whether one's cell is missing."""

    columns: tuple[int, ...]
    terms: FloatArray  # (classes, cells): "present" and "missing", or a pair's grid row by row
    weight: float
    information: float


@dataclass
class Histograms(Columns):
    histograms: list[Histogram]
    weights: FloatArray  # (columns,)
    offsets: FloatArray  # (classes,)
    extras: list[Extra] = field(default_factory=list)

    @property
    def pairs(self) -> list[Extra]:
        return [extra for extra in self.extras if len(extra.columns) == 2]

    @property
    def gaps(self) -> dict[int, Extra]:
        return {extra.columns[0]: extra for extra in self.extras if len(extra.columns) == 1}

    def vocabulary(self, j: int) -> Vocabulary:
        return self.histograms[j].vocabulary

    def has_only_common_categories(self, j: int) -> bool:
        return self.histograms[j].are_common

    def is_finite(self) -> bool:
        return have_finite_sums(self.class_count, self.weights, self.offsets)

    def to_plain(self) -> Plain:
        log_p, edges, _, information, are_common, texts, groups = zip(*self.histograms, strict=True)
        return super().to_plain() | {
            "n_edges": np.array(list(map(len, edges)), np.int64),
            "edges": np.concatenate(edges),
            "log_p": np.hstack(log_p),
            "information": np.array(information),
            "are_common": np.array(are_common),
            "texts": tuple(text and text.stored() for text in texts),
            "groups": tuple(tuple(each[:-1].tolist()) for each in groups),
            "extras": tuple(extra._asdict() for extra in self.extras),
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
            _stored_groups(plain.get("groups", [()] * n_features), n_bins),
            strict=True,
        )
        weights = stored_array(plain["weights"], n_features)
        offsets = stored_array(plain["offsets"], n_classes)
        self = cls(class_count, headers, kinds, list(histograms), weights, offsets)
        self.extras = [self._stored_extra(Extra(**extra)) for extra in plain.get("extras", ())]
        return self

    def _stored_extra(self, extra: Extra) -> Extra:
        require_match(
            len(extra.columns) in (1, 2) and set(extra.columns) <= set(range(self.n_features))
        )
        n_cells = 2
        if len(extra.columns) == 2:
            sides = [self.histograms[j].groups for j in extra.columns]
            require_match(all(map(len, sides)))
            n_cells = math.prod(map(n_groups, sides))
        return extra._replace(terms=stored_array(extra.terms, len(self.class_count), n_cells))


def _stored_groups(stored: Sequence[Sequence[int]], n_bins: list[int]) -> Iterator[Groups]:
    require_match(len(stored) == len(n_bins))
    for groups, n in zip(stored, n_bins, strict=True):
        require_match(
            not groups or (len(groups) == n and 0 <= min(groups) <= max(groups) <= N_CATEGORIES)
        )
        yield np.array([*groups, NONE] if groups else [], np.uint16)
