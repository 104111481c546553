"""Each row counts the faces of a die: p_cj = (N_cj + alpha) / sum over k of (N_ck + alpha)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mojolearn.distributions.family import Alpha, WordDistribution
from mojolearn.engine import (
    ALL,
    Columns,
    Encoding,
    LazyTable,
    Linear,
    RowFormat,
    cells,
    log,
    row_sums,
)
from mojolearn.inputs.arrays import BoolArray, FloatArray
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
        return Linear(
            counts.shape, self.log_shares(partial(cells, counts), self.statistics.totals())
        )

    @np.errstate(over="ignore")  # reported when the tables are packed
    def log_shares(self, counts: LazyTable, totals: FloatArray) -> LazyTable:
        """The log of each smoothed count's share of its row, given the rows' unsmoothed totals."""
        alpha, n_features = self.alpha, self.statistics.n_features
        all_alphas = row_sums(alpha) if isinstance(alpha, np.ndarray) else n_features * alpha
        log_total = log(totals + all_alphas)

        def log_share(columns: Columns, classes: Columns = ALL) -> FloatArray:
            logs = log(counts(columns, classes) + self.alpha_of(columns))
            logs -= log_total[classes]
            return logs

        return log_share
