"""Each row counts the faces of a die: p_cj = (N_cj + alpha) / sum over k of (N_ck + alpha)."""

from dataclasses import dataclass

import numpy as np

from mojolearn.distributions.family import Alpha, WordDistribution
from mojolearn.engine import ALL, Encoding, LazyTable, Linear, RowFormat, log, row_sums
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray
from mojolearn.inputs.domains import FINITE, counts_for
from mojolearn.statistics.counts import Counts


@dataclass
class Multinomial(WordDistribution):
    statistics: Counts
    alpha: Alpha

    def encoding(self) -> Encoding:
        return Encoding(counts_for(f"{type(self).__name__}NB"), RowFormat.COUNTS)

    def query_encoding(self) -> Encoding:
        # A score is linear in X, and a scaler puts some held-out values below 0.
        return Encoding(FINITE, RowFormat.COUNTS)

    def formula(self, possible: BoolArray | None = None) -> Linear:
        counts = self.statistics.feature_count
        log_p = self.log_shares(lambda columns: counts[:, columns], row_sums(counts))
        return Linear(counts.shape, weights=log_p)

    def log_shares(self, counts: LazyTable, totals: FloatArray) -> LazyTable:
        """The log of each smoothed count's share of its row, given the rows' unsmoothed totals."""
        with np.errstate(over="ignore"):  # reported when the tables are packed
            log_total = log(totals + row_sums(np.full(self.statistics.n_features, self.alpha)))
        return lambda columns: log(counts(columns) + self.alpha_of(columns)) - log_total

    def contributions(self, formula: Linear, row: AnyArray) -> FloatArray:
        return formula.weights(ALL) * row.astype(np.float64)
