"""Each feature is on or off: p_cj = (N_cj + alpha) / (N_c + 2 alpha), and absent features count."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mojolearn.distributions.family import Alpha, WordDistribution
from mojolearn.engine import ALL, Batch, Columns, Encoding, LazyTable, Linear, RowFormat, cells, log
from mojolearn.inputs.arrays import BoolArray, FloatArray
from mojolearn.inputs.domains import BINARY, FINITE
from mojolearn.statistics.presence import Presence

WIDEST_WEIGHT_RATIO = 1e24  # a float64 sum and its residue tell no lighter row from nothing


@dataclass
class Bernoulli(WordDistribution):
    statistics: Presence
    alpha: Alpha
    binarize: float | None

    def encoding(self) -> Encoding:
        domain = BINARY if self.binarize is None else FINITE
        return Encoding(domain, RowFormat.PRESENCE, threshold=self.binarize or 0)

    def formula(self, possible: BoolArray | None = None) -> Linear:
        counts = self.statistics

        def log_share(count: LazyTable, columns: Columns, classes: Columns = ALL) -> FloatArray:
            alpha, class_count = self.alpha_of(columns), counts.class_count[classes, None]
            return log(count(columns, classes) + alpha) - log(class_count + 2 * alpha)

        return Linear(
            shape=counts.feature_count.shape,
            weights=partial(log_share, partial(cells, counts.feature_count)),
            absent_weights=partial(log_share, counts.absent_count),
            distinct_columns=self.distinct_columns,
        )

    def check(self) -> None:
        if not self._has_room_for(0):
            raise ValueError(
                f"A class weighs over {WIDEST_WEIGHT_RATIO:g} times both alpha and the smallest "
                "sample_weight. That is the limit: raise alpha, or round tiny weights to 0."
            )

    def can_change_in_place(self, batch: Batch) -> bool:
        if not super().can_change_in_place(batch):
            return False
        return self._has_room_for(
            len(batch.labels) if batch.weights is None else batch.weights.sum()
        )

    def _has_room_for(self, weight: float) -> bool:
        smallest = max(self.statistics.lightest, float(np.min(self.alpha)))
        return bool(self.statistics.class_count.max() + weight <= WIDEST_WEIGHT_RATIO * smallest)
