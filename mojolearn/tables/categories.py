"""Categories known by value: p_cjk = (N_cjk + alpha) / (N_cj + alpha K_j)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mojolearn.engine import log, row_sums
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.tables.columns import ColumnarStatistics
from mojolearn.tables.family import LookupFamily, Profile
from mojolearn.tables.reading.table import Table


@dataclass
class Nominal(LookupFamily):
    name = "categorical"

    statistics: ColumnarStatistics
    columns: IntArray
    log_p: Sequence[FloatArray]
    tables: Sequence[FloatArray]  # log_p, unless the model weighs its columns

    @classmethod
    def from_counts(cls, statistics: Any, columns: IntArray, alpha: float) -> Self:
        log_p = [
            log(counts + alpha) - log(row_sums(counts) + alpha * counts.shape[1])
            for counts in (statistics.category_counts[j] for j in columns)
        ]
        return cls(statistics, columns, log_p, log_p)

    def block(self, table: Table, rows: slice) -> AnyArray:
        vocabularies = self.statistics.vocabularies
        return np.array([table.codes(j, rows, vocabularies[j]) for j in self.columns.tolist()]).T

    def summary(self, i: int) -> str:
        categories = self.statistics.vocabularies[self.columns[i]].categories
        first = ", ".join(f"{category!s:.24}" for category in categories[:6])
        return first + f" and {len(categories) - 6:,} more" * (len(categories) > 6)

    def profile(self, i: int) -> Profile:
        categories = self.statistics.vocabularies[self.columns[i]].categories
        return Profile(np.array(categories, object), np.exp(self.log_p[i]), "probability")
