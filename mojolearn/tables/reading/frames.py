"""X as users hold it -> a Table. Nothing is copied until a column is read."""

import sys
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array

from mojolearn.inputs import distinct
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.distinct import Distinct
from mojolearn.inputs.matrix import Data, as_matrix
from mojolearn.inputs.sparse import Sparse, without_duplicates
from mojolearn.tables.reading.cells import Cell, Kind
from mojolearn.tables.reading.table import Table, as_floats

MOST_COLUMNS = 2**20  # of a sparse X; each is read in full, with its zeros
POLARS_NUMERIC = "Float", "Int", "UInt", "Decimal", "Date", "Duration", "Object"
ARROW_NUMERIC = "half", "float", "double", "int", "uint", "decimal", "date", "timestamp", "duration"


def as_table(X: Data) -> Table:
    if sparse.issparse(X):
        if X.shape[-1] > MOST_COLUMNS:
            raise ValueError(f"X has {X.shape[-1]:,} columns, and the limit is {MOST_COLUMNS:,}.")
        return SparseTable(without_duplicates(as_matrix(X)).tocsc())
    table = _frame(X)
    if table is None:
        return ArrayTable(_array(X))
    if 0 in table.shape:
        raise ValueError(f"X must have rows and columns; its shape is {table.shape}.")
    return table


def _frame(X: Data) -> Table | None:
    if isinstance(X, np.ndarray | list):
        return None
    if (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        return PandasTable(X)
    frame = nw.from_native(nw.to_native(X, pass_through=True), pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it first, or see mojolearn.dask.")
    if not isinstance(frame, nw.DataFrame):
        return None
    if frame.implementation.is_pandas():
        return PandasTable(frame.to_native())
    is_polars = frame.implementation.is_polars()
    return PolarsTable(frame.to_native()) if is_polars else ArrowTable(frame.to_arrow())


def _array(X: Data) -> AnyArray:
    # A list becomes objects, since NumPy would turn numbers into text beside one word.
    array = np.array(X, object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.ndim != 2 or not array.size or array.dtype.kind in "cV":
        check_array(array, dtype=None, ensure_all_finite=False)  # for scikit-learn's own words
        raise ValueError(f"X must be a frame or a 2-D array of plain cells, not of {array.dtype}.")
    if np.ma.is_masked(X):
        missing = np.array("NaT", array.dtype) if array.dtype.kind in "Mm" else np.array(None)
        return np.where(X.mask, missing, array)
    return array


class ArrayTable(Table):
    def __init__(
        self, cells: AnyArray, labels: Callable[[], Sequence[Hashable]] | None = None
    ) -> None:
        self.cells, self.shape, self._labels = cells, (len(cells), cells.shape[1]), labels

    def labels(self) -> Sequence[Hashable]:
        return self._labels() if self._labels else range(self.shape[1])

    def holds_words(self, j: int) -> bool:
        return self.cells.dtype.kind in "bUST"

    def array(self, j: int, rows: slice) -> AnyArray:
        return self.cells[rows, j]

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_array(self.cells[rows, j])

    def block(self, columns: IntArray, rows: slice, kinds: Sequence[Kind]) -> FloatArray:
        if set(kinds) == {Kind.NUMBERS}:
            part = self.cells[rows].take(columns, axis=1)
            if part.dtype.kind in "iuf" and part.itemsize <= 8:
                return part.astype(np.float64, copy=False)
            if (plain := as_floats(part)) is not None:
                return plain
        return super().block(columns, rows, kinds)


class SparseTable(Table):
    """A cell that is not stored is 0, and not missing."""

    def __init__(self, by_column: Sparse) -> None:
        self.by_column, self.shape = by_column, by_column.shape

    def labels(self) -> Sequence[Hashable]:
        return range(self.shape[1])

    def holds_words(self, j: int) -> bool:
        return bool(self.by_column.dtype.kind == "b")

    def array(self, j: int, rows: slice) -> AnyArray:
        X, (first, last, _) = self.by_column, rows.indices(self.shape[0])
        start, stop = X.indptr[j : j + 2]
        stored = slice(*(start + X.indices[start:stop].searchsorted([first, last])))
        column = np.zeros(last - first, X.dtype)
        column[X.indices[stored] - first] = X.data[stored]
        return column

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_array(self.array(j, rows))


class PandasTable(Table):
    def __init__(self, frame: Data) -> None:
        self.frame, self.shape, self.pandas = frame, frame.shape, sys.modules["pandas"]

    @cached_property
    def _arrays(self) -> list[Data]:
        """NumPy's arrays, or pandas' own."""
        return [
            column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
            for _, column in self.frame.items()
        ]

    def labels(self) -> Sequence[Hashable]:
        return list(self.frame.columns.tolist())

    def holds_words(self, j: int) -> bool:
        dtype = self._arrays[j].dtype
        if dtype.kind != "O":
            return dtype.kind not in "iufMm"
        return not isinstance(dtype, np.dtype) and not str(dtype).startswith("decimal")

    def array(self, j: int, rows: slice) -> AnyArray:
        part = self._arrays[j][rows]
        if isinstance(part, np.ndarray):
            return part
        if part.dtype.kind == "M":
            dates = self.pandas.DatetimeIndex(part)
            return np.asarray(dates.tz_convert(None) if dates.tz else dates)
        if part.dtype.kind == "m":
            return np.asarray(self.pandas.TimedeltaIndex(part))
        if part.dtype.kind == "O":
            return np.asarray(part, object)
        return np.asarray(self.pandas.Series(part).to_numpy(np.float64, na_value=np.nan))

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_pandas(self._arrays[j][rows])

    def for_few_rows(self) -> Table:
        return ArrayTable(self.frame.to_numpy(object), self.labels)


class PolarsTable(Table):
    def __init__(self, frame: Data) -> None:
        self.frame, self.shape, self.polars = frame, frame.shape, sys.modules["polars"]

    @cached_property
    def _columns(self) -> list[tuple[Data, str]]:
        return [(column, column.dtype.base_type().__name__) for column in self.frame.get_columns()]

    def _part(self, j: int, rows: slice) -> Data:
        return self._columns[j][0].slice(rows.start, rows.stop and rows.stop - rows.start)

    def labels(self) -> Sequence[Hashable]:
        return list(self.frame.columns)

    def holds_words(self, j: int) -> bool:
        return not self._columns[j][1].startswith(POLARS_NUMERIC)

    def array(self, j: int, rows: slice) -> AnyArray:
        part, is_foreign = self._part(j, rows), self._columns[j][1].endswith(("Decimal", "128"))
        return np.asarray((part.cast(self.polars.Float64) if is_foreign else part).to_numpy())

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_polars(self._part(j, rows))

    def for_few_rows(self) -> Table:
        return _from_rows(self.frame.rows(), self)


class ArrowTable(Table):
    def __init__(self, table: Data) -> None:
        self.table, self.shape, self.types = table, table.shape, sys.modules["pyarrow"].types

    def _part(self, j: int, rows: slice) -> Data:
        return self.table.column(j)[rows]

    def labels(self) -> Sequence[Hashable]:
        return list(self.table.column_names)

    def holds_words(self, j: int) -> bool:
        return not str(self.table.field(j).type).startswith(ARROW_NUMERIC)

    def array(self, j: int, rows: slice) -> AnyArray:
        part = self._part(j, rows)
        return np.asarray(part.cast("float64") if self.types.is_decimal(part.type) else part)

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_arrow(self._part(j, rows))

    def for_few_rows(self) -> Table:
        return _from_rows(
            list(zip(*(c.to_pylist() for c in self.table.columns), strict=True)), self
        )


def _from_rows(rows: list[tuple[Cell, ...]], table: Table) -> Table:
    cells = np.array(rows, object)
    return ArrayTable(cells, table.labels) if cells.ndim == 2 else table  # lists add an axis
