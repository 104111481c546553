"""Counts of events: x log(rate) - rate, with rate (sum of x + alpha r_j) / (N_cj + alpha).

The term log(x!) is the same for every class, and is left out.
"""

import sys
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from mojolearn.engine import Encoding, Formula, RowFormat, log
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray, IntArray
from mojolearn.inputs.domains import FINITE
from mojolearn.tables.family import Profile, linear
from mojolearn.tables.mixed.numeric import NumericFamily
from mojolearn.tables.reading.table import LARGEST, Table


class Rates(NumericFamily):
    name = "poisson"

    def rate(self) -> FloatArray:
        return self.smoothed(self.class_mean, self.column_mean)

    @cached_property
    def _weights(self) -> FloatArray:
        """Those of each count, then those of its being present. A column of zeros has none."""
        log_rate = log(np.maximum(self.rate(), sys.float_info.min))
        return np.hstack([log_rate * (self.column_mean > 0), -self.rate()])

    def formula(self) -> tuple[Encoding, Formula]:
        return Encoding(FINITE, RowFormat.COUNTS), linear(self._weights)

    def block(self, table: Table, rows: slice) -> AnyArray:
        counts = table.block(self.columns, rows, self.kinds)
        table.require_within(counts, self.columns, rows, 0, LARGEST)
        return np.hstack([np.fmax(counts, 0), counts >= 0])  # a NaN becomes 0 in both

    def terms(self, block: AnyArray, compared: IntArray) -> tuple[FloatArray, BoolArray]:
        weights = self._weights[compared[:, 0]] - self._weights[compared[:, 1]]
        of_counts, of_presence = np.hsplit(weights * block, 2)
        return of_counts + of_presence, (np.hsplit(block, 2)[1] > 0) & (self.column_mean > 0)

    def is_used(self, i: int) -> bool:
        return bool(self.column_mean[i] > 0)

    def summary(self, i: int) -> str:
        return f"class rates {self.span(i, self.rate()[:, i])}"

    def profile(self, i: int) -> Profile:
        rate = self.rate()[:, [i]]
        x = np.unique(np.maximum(rate + np.linspace(-4, 4, 61) * np.sqrt(rate + 1), 0).round())
        return Profile(x, np.exp(x * np.log(rate) - rate - gammaln(x + 1)), "probability")
