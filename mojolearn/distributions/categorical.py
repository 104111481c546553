"""Each feature shows one of K_j categories: p_cjk = (N_cjk + alpha) / (N_c + K_j alpha)."""

from dataclasses import dataclass

import numpy as np

from mojolearn.distributions.family import Distribution
from mojolearn.engine import ALL, Batch, Encoding, Linear, RowFormat, log
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray, IntArray
from mojolearn.inputs.domains import codes_for
from mojolearn.statistics.categories import Categories


@dataclass
class Categorical(Distribution):
    statistics: Categories
    alpha: float
    min_categories: int | IntArray | None

    def encoding(self) -> Encoding:
        return Encoding(
            codes_for("CategoricalNB"), RowFormat.CODES, offsets=self.statistics.offsets
        )

    def learn(self, batch: Batch) -> None:
        if self.min_categories is not None:
            self.statistics.reserve(self.min_categories)
        self.statistics.make_room_for_codes(batch)
        self.statistics.add(batch, self.encoding())

    def formula(self, possible: BoolArray | None = None) -> Linear:
        counts = self.statistics
        sizes = counts.n_categories.repeat(counts.n_categories)  # K_j, for each column

        def log_p(columns: slice) -> FloatArray:
            total = counts.class_count[:, None] + sizes[columns] * self.alpha
            return log(counts.feature_count[:, columns] + self.alpha) - log(total)

        return Linear(counts.feature_count.shape, weights=log_p)

    def contributions(self, formula: Linear, row: AnyArray) -> FloatArray:
        is_known = row < self.statistics.n_categories
        columns = self.statistics.offsets[:-1] + (row * is_known).astype(np.int64)
        return formula.weights(ALL)[:, columns] * is_known
