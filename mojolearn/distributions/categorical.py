"""Each feature shows one of K_j categories: p_cjk = (N_cjk + alpha) / (N_c + K_j alpha)."""

from dataclasses import dataclass

from mojolearn.distributions.family import CountDistribution
from mojolearn.engine import ALL, Batch, Columns, Encoding, Linear, RowFormat, cells, log
from mojolearn.inputs.arrays import BoolArray, FloatArray, IntArray
from mojolearn.inputs.domains import codes_for
from mojolearn.statistics.categories import Categories


@dataclass
class Categorical(CountDistribution):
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

    def forget(self, batch: Batch) -> None:
        self.statistics.make_room_for_codes(batch)
        super().forget(batch)
        self.statistics.shrink(1 if self.min_categories is None else self.min_categories)

    def formula(self, possible: BoolArray | None = None) -> Linear:
        counts = self.statistics
        sizes = counts.n_categories.repeat(counts.n_categories)  # K_j, for each column

        def log_p(columns: Columns, classes: Columns = ALL) -> FloatArray:
            total = counts.class_count[classes, None] + sizes[columns] * self.alpha
            return log(cells(counts.feature_count, columns, classes) + self.alpha) - log(total)

        return Linear(counts.feature_count.shape, weights=log_p)
