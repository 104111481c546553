"""What the families for a table's columns provide. Each leaves a missing cell out."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial
from typing import ClassVar, NamedTuple, NoReturn

import numpy as np

from mojolearn.distributions.family import Distribution
from mojolearn.engine import Batch, Encoding, Linear, RowFormat, cells
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray, IntArray
from mojolearn.inputs.domains import codes_for
from mojolearn.tables.columns import ColumnarStatistics
from mojolearn.tables.reading.cells import Kind, number_as_text
from mojolearn.tables.reading.table import Table


class Profile(NamedTuple):
    """One column's distribution in each class, for drawing."""

    places: AnyArray  # numbers along an axis, or categories as objects
    heights: FloatArray  # (classes, places)
    measure: str  # what a height is


def whole_table(weights: FloatArray) -> Linear:
    return Linear(weights.shape, partial(cells, weights))


class ColumnFamily(Distribution):
    """P(x_j | c) for some columns of a table. Index i counts among those columns."""

    name: ClassVar[str]
    statistics: ColumnarStatistics
    columns: IntArray

    @abstractmethod
    def block(self, table: Table, rows: slice) -> AnyArray:
        """The checked matrix that the formula applies to."""

    @abstractmethod
    def terms(self, row: AnyArray) -> tuple[FloatArray, BoolArray]:
        """For one row of a block: what each column adds to each score, and whether it counts."""

    @abstractmethod
    def is_used(self, i: int) -> bool:
        """False for a column that is always left out."""

    @abstractmethod
    def summary(self, i: int) -> str:
        """A few words on what a used column has learned."""

    @abstractmethod
    def profile(self, i: int) -> Profile:
        """Of a used column."""

    def span(self, i: int, values: FloatArray) -> str:
        """From the least of some values of a column to the greatest."""
        low, high = (number_as_text(end, self.kinds[i]) for end in (values.min(), values.max()))
        return low if low == high else f"{low} to {high}"

    @cached_property
    def kinds(self) -> list[Kind]:
        return [self.statistics.kinds[j] or Kind.WORDS for j in self.columns]

    def learn(self, batch: Batch) -> NoReturn:
        raise TypeError("A table's statistics learn all columns at once: that settles the groups.")


class LookupFamily(ColumnFamily):
    """Each cell picks one term from its column's table. A code past the last picks none."""

    tables: Sequence[FloatArray]  # (classes, codes) each

    @cached_property
    def _offsets(self) -> IntArray:
        return np.cumsum([0, *(table.shape[1] for table in self.tables)], dtype=np.int64)

    @cached_property
    def _side_by_side(self) -> FloatArray:
        """A last column of zeros stands for a cell that is left out."""
        return np.hstack([*self.tables, np.zeros((len(self.statistics.class_count), 1))])

    def encoding(self) -> Encoding:
        return Encoding(codes_for("the model"), RowFormat.CODES, offsets=self._offsets)

    def formula(self, possible: BoolArray) -> Linear:
        return whole_table(self._side_by_side)

    def terms(self, row: AnyArray) -> tuple[FloatArray, BoolArray]:
        places = self._offsets[:-1] + row
        counts = places < self._offsets[1:]
        return self._side_by_side[:, np.where(counts, places, -1)], counts

    def is_used(self, i: int) -> bool:
        return self.tables[i].size > 0
