"""A fitted model whose X is a table, and whose groups each read a block of its columns."""

from collections.abc import Iterator
from functools import cached_property, partial

from mojolearn.core.fitted_model import FittedModel
from mojolearn.engine import Result, predict_in_groups
from mojolearn.inputs.arrays import AnyArray
from mojolearn.tables.by_column import in_chunks
from mojolearn.tables.columns import ColumnarStatistics
from mojolearn.tables.family import ColumnFamily
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.table import Table

FEW_ROWS = 48  # Python reads so few sooner than a library hands over their columns


class TableModel(FittedModel):
    statistics: ColumnarStatistics

    @cached_property
    def families(self) -> list[ColumnFamily]:
        return [family for _, family in self.groups if isinstance(family, ColumnFamily)]

    def columns(self) -> Iterator[tuple[ColumnFamily, int]]:
        """Each column's family, and its index there."""
        places = {j: (f, i) for f in self.families for i, j in enumerate(f.columns.tolist())}
        return (places[j] for j in range(self.n_features))

    def check(self) -> None:
        if not self.statistics.is_finite():
            raise ValueError("The statistics overflow float64: scale X or sample_weight down.")

    @cached_property
    def _has_times(self) -> bool:
        return not {Kind.DATES, Kind.DURATIONS}.isdisjoint(self.statistics.kinds)

    def predict(self, X: Table, result: Result) -> AnyArray:
        if X.shape[0] <= FEW_ROWS and not self._has_times:  # Python's times lack nanoseconds
            X = X.for_few_rows()
        width = self.n_features + len(self.classes)
        return in_chunks(partial(self._predict_rows, X, result), X.shape[0], width)

    def _predict_rows(self, table: Table, result: Result, rows: slice) -> AnyArray:
        blocks = [family.block(table, rows) for family in self.families]
        return predict_in_groups(self.predictors(), blocks, result)
