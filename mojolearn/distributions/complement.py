"""A feature weighs -log q_cj, where q_cj is its smoothed share among the *other* classes."""

from dataclasses import dataclass

from mojolearn.distributions.multinomial import Multinomial
from mojolearn.engine import Linear, row_sums, sum_over_slices, sums_of_others
from mojolearn.inputs.arrays import BoolArray, FloatArray


@dataclass
class Complement(Multinomial):
    norm: bool

    def formula(self, possible: BoolArray | None = None) -> Linear:
        counts = self.statistics.feature_count
        totals = sums_of_others(row_sums(counts))
        log_q = self.log_shares(lambda columns: sums_of_others(counts[:, columns]), totals)
        scale: FloatArray | float = -1.0
        if self.norm and counts.shape[1] > 1:  # a lone feature has log q = 0
            scale = sum_over_slices(lambda columns: row_sums(log_q(columns)), counts.shape)
        return Linear(counts.shape, weights=lambda columns: log_q(columns) / scale)

    def feature_totals(self) -> FloatArray:
        return row_sums(self.statistics.feature_count.T).ravel()
