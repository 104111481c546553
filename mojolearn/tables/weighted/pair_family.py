"""Score and describe a model's pairs, from the bins that their columns' families have found."""

from collections.abc import Sequence

import numpy as np

from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.tables.family import Family, Lookup
from mojolearn.tables.reading.cells import number_as_text
from mojolearn.tables.weighted.histograms import Histograms
from mojolearn.tables.weighted.pairs import NONE, n_groups


class Pairs(Lookup):
    name = "pair"

    def __init__(self, statistics: Histograms, families: Sequence[Family]) -> None:
        self._statistics, self.pairs = statistics, statistics.pairs
        self.columns = np.array([pair.columns for pair in self.pairs])
        used, sides = np.unique(self.columns, return_inverse=True)
        self._firsts, self._seconds = sides.T
        in_blocks = np.concatenate([family.columns for family in families]).tolist()
        self._places = np.array([in_blocks.index(j) for j in used.tolist()])
        # A category's code may be one further on, if the column tells missing from unknown.
        groups = [np.append(statistics.histograms[j].groups, NONE) for j in used]
        self._groups = np.concatenate(groups).astype(np.uint16)
        self._starts = np.cumsum([0, *map(len, groups[:-1])])[:, None]
        sizes = np.array([n_groups(statistics.histograms[j].groups) for j in used], np.uint16)
        self._widths = sizes[self._seconds, None]
        terms = [pair.weight * pair.terms for pair in self.pairs]
        super().__init__(terms, len(statistics.class_count))

    def block(self, blocks: Sequence[AnyArray]) -> AnyArray:
        """Each row's cell in each pair, given the families' blocks."""
        bins = np.concatenate([block.T for block in blocks])[self._places]
        groups = self._groups.take(bins + self._starts)
        cells: AnyArray = groups[self._firsts] * self._widths
        cells += groups[self._seconds]
        return cells.T

    def names(self, of_columns: AnyArray) -> list[str]:
        return [f"{first} & {second}" for first, second in of_columns[self.columns]]

    def grid(self, i: int) -> tuple[FloatArray, list[str], list[str]]:
        """The weighted terms as (classes, rows, columns), and what each row and column holds."""
        down, across = map(self._group_names, self.pairs[i].columns)
        terms = self.pairs[i].weight * self.pairs[i].terms
        return terms.reshape(-1, len(down), len(across)), down, across

    def _group_names(self, j: int) -> list[str]:
        histogram, kind = self._statistics.histograms[j], self._statistics.kinds[j]
        groups = histogram.groups[:-1]
        if kind and kind.is_numeric:
            cuts = [number_as_text(edge, kind) for edge in histogram.edges[np.diff(groups) > 0]]
            return [*(f"\N{LESS-THAN OR EQUAL TO} {cut}" for cut in cuts), f"> {cuts[-1]}"]
        categories, names = histogram.vocabulary.categories, [""] * n_groups(histogram.groups)
        for category, group in zip(categories, groups.tolist(), strict=True):
            names[group] = "(others)" if names[group] else str(category)
        return names
