"""WeightedNB's terms: each column's log probabilities, times its weight."""

from collections.abc import Sequence

import numpy as np

from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.tables.family import Categories, Family, Lookup, Profile
from mojolearn.tables.reading.cells import Category, Kind
from mojolearn.tables.reading.table import Table
from mojolearn.tables.reading.vocabulary import Vocabulary
from mojolearn.tables.text.column import Text
from mojolearn.tables.weighted.binning import Bins
from mojolearn.tables.weighted.histograms import Histograms
from mojolearn.tables.weighted.pair_family import Pairs

FINITE_RANGE = np.finfo(np.float64).min, np.finfo(np.float64).max


def families_of(statistics: Histograms) -> list[Family | Text | Pairs]:
    histograms, weights, gaps = statistics.histograms, statistics.weights, statistics.gaps
    log_p = [histogram.log_p for histogram in histograms]
    share = statistics.offsets / max(1, sum(histogram.is_used for histogram in histograms))
    terms = [weight * each + share[:, None] for weight, each in zip(weights, log_p, strict=True)]
    words = np.flatnonzero([kind in (None, Kind.WORDS) for kind in statistics.kinds])
    numbers = np.flatnonzero([kind is not None and kind.is_numeric for kind in statistics.kinds])
    for j, gap in gaps.items():
        present, missing = np.hsplit(gap.weight * gap.terms, 2)
        # An unknown category is present too, and so is the number of a column without bins.
        others = [present] * (statistics.kinds[j] is Kind.WORDS or not terms[j].size)
        terms[j] = np.hstack([terms[j] + present, *others, missing])
    categories = Categories(statistics, words, [log_p[j] for j in words], [terms[j] for j in words])
    for i, j in enumerate(words.tolist()):
        if j in gaps:
            categories.vocabularies[i] = WithMissing(categories.vocabularies[i].categories)
    binned = Binned(statistics, numbers, [terms[j] for j in numbers])
    return [
        categories,
        binned,
        *([Pairs(statistics, [categories, binned])] if statistics.pairs else []),
        *(
            Text(j, histogram.text.weighted(weights[j], share), len(share))
            for j, histogram in enumerate(histograms)
            if histogram.text
        ),
    ]


class WithMissing(Vocabulary):
    """A missing cell has a code of its own, after that of an unknown category."""

    def code(self, category: Category | None) -> int:
        return len(self) + 1 if self._tidy(category) is None else super().code(category)


class Binned(Lookup, Family):
    """Numbers cut into bins, with one probability for each class and bin."""

    name = "histogram"

    def __init__(
        self, statistics: Histograms, columns: IntArray, terms: Sequence[FloatArray]
    ) -> None:
        Family.__init__(self, statistics, columns)
        Lookup.__init__(self, terms, self.n_classes)
        self._histograms = [statistics.histograms[j] for j in columns]
        self._bins = Bins([histogram.edges for histogram in self._histograms])

    def block(self, table: Table, rows: slice) -> AnyArray:
        block = table.block(self.columns, rows, self.kinds)
        table.require_within(block, self.columns, rows, *FINITE_RANGE)
        return self._bins(block)

    def has_shape(self, i: int) -> bool:
        return len(self._histograms[i].edges) > 0

    def summary(self, i: int) -> str:
        edges = self._histograms[i].edges
        return f"{len(edges) + 1} bins, cut at {self.span(i, edges)}"

    def profile(self, i: int) -> Profile:
        """The outer bins have no end, so they are drawn as wide as a usual one."""
        log_p, edges, *_ = self._histograms[i]
        usual = np.median(np.diff(edges)) if len(edges) > 1 else 1
        ends = np.concatenate([[edges[0] - usual], edges, [edges[-1] + usual]])
        # Bins differ in size, which would make the probabilities themselves jagged.
        shares = np.exp(log_p) / np.exp(log_p).sum(axis=0)
        return Profile(ends.repeat(2)[1:-1], shares.repeat(2, axis=1), "relative likelihood")
