"""A feature weighs -log q_cj, where q_cj is its smoothed share among the *other* classes."""

from dataclasses import dataclass

import numpy as np

from mojolearn.distributions.multinomial import Multinomial
from mojolearn.engine import ALL, Columns, Linear, cells, row_sums, sum_over_columns, sums_of_others
from mojolearn.inputs.arrays import BoolArray, FloatArray


@dataclass
class Complement(Multinomial):
    norm: bool

    def formula(self, possible: BoolArray | None = None) -> Linear:
        counts = self.statistics.feature_count

        def other_counts(columns: Columns, classes: Columns = ALL) -> FloatArray:
            return sums_of_others(cells(counts, columns))[classes]

        log_q = self.log_shares(other_counts, sums_of_others(self.statistics.totals()))
        scale = np.full((len(counts), 1), -1.0)
        if self.norm and counts.shape[1] > 1:  # a lone feature has log q = 0
            scale = sum_over_columns(log_q, counts.shape, self.distinct_columns())
        return Linear(
            counts.shape, lambda columns, classes=ALL: log_q(columns, classes) / scale[classes]
        )

    def feature_totals(self) -> FloatArray:
        return row_sums(self.statistics.feature_count.T).ravel()
