"""Counts of events: x log(rate) - rate, with rate (sum of x + alpha r_j) / (N_cj + alpha).

The term log(x!) is the same for every class, and is left out.
"""

import sys
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from mojolearn.engine import Encoding, Linear, RowFormat, log
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray
from mojolearn.inputs.domains import FINITE
from mojolearn.tables.family import Profile, whole_table
from mojolearn.tables.mixed.numeric import NumericFamily
from mojolearn.tables.reading.table import LARGEST, Table


class Poisson(NumericFamily):
    name = "poisson"
    lowest = 0.0

    def rate(self) -> FloatArray:
        return self.smoothed(self.class_mean, self.column_mean)

    @cached_property
    def _weights(self) -> FloatArray:
        """Those of each count, then those of its being present. A column of zeros has none."""
        log_rate = log(np.maximum(self.rate(), sys.float_info.min))
        return np.hstack([log_rate * (self.column_mean > 0), -self.rate()])

    def formula(self, possible: BoolArray) -> Linear:
        return whole_table(self._weights)

    def encoding(self) -> Encoding:
        return Encoding(FINITE, RowFormat.COUNTS)

    def block(self, table: Table, rows: slice) -> AnyArray:
        counts = table.block(self.columns, rows, self.kinds)
        table.require_within(counts, self.columns, rows, self.lowest, LARGEST)
        return np.hstack([np.fmax(counts, 0), counts >= 0])  # a NaN becomes 0 in both

    def terms(self, row: AnyArray) -> tuple[FloatArray, BoolArray]:
        of_counts, of_presence = np.hsplit(self._weights * row, 2)
        return of_counts + of_presence, (row[len(self.columns) :] > 0) & (self.column_mean > 0)

    def is_used(self, i: int) -> bool:
        return bool(self.column_mean[i] > 0)

    def summary(self, i: int) -> str:
        return f"class rates {self.span(i, self.rate()[:, i])}"

    def profile(self, i: int) -> Profile:
        rate = self.rate()[:, [i]]
        x = np.unique(np.maximum(rate + np.linspace(-4, 4, 61) * np.sqrt(rate + 1), 0).round())
        return Profile(x, np.exp(x * np.log(rate) - rate - gammaln(x + 1)), "probability")
