"""Numbers cut into bins, with one probability for each class and bin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.tables.family import LookupFamily, Profile
from mojolearn.tables.reading.table import Table
from mojolearn.tables.weighted.binning import Bins
from mojolearn.tables.weighted.histograms import Histograms

FINITE_RANGE = np.finfo(np.float64).min, np.finfo(np.float64).max


@dataclass
class Binned(LookupFamily):
    name = "histogram"

    statistics: Histograms
    columns: IntArray
    tables: Sequence[FloatArray]

    @cached_property
    def _bins(self) -> Bins:
        return Bins([self.statistics.edges[j] for j in self.columns])

    def block(self, table: Table, rows: slice) -> AnyArray:
        block = table.block(self.columns, rows, self.kinds)
        table.require_within(block, self.columns, rows, *FINITE_RANGE)
        return self._bins(block)

    def summary(self, i: int) -> str:
        edges = self.statistics.edges[self.columns[i]]
        return f"{len(edges) + 1} bins, cut at {self.span(i, edges)}"

    def profile(self, i: int) -> Profile:
        """The outer bins have no end, so they are drawn as wide as a usual one."""
        column = self.columns[i]
        edges, log_p = self.statistics.edges[column], self.statistics.log_p[column]
        usual = np.median(np.diff(edges)) if len(edges) > 1 else 1
        ends = np.concatenate([[edges[0] - usual], edges, [edges[-1] + usual]])
        # Bins differ in size, which would make the probabilities themselves jagged.
        shares = np.exp(log_p) / np.exp(log_p).sum(axis=0)
        return Profile(ends.repeat(2)[1:-1], shares.repeat(2, axis=1), "relative likelihood")
