"""X as users hold it -> a Table. Nothing is copied until a column is read."""

import sys
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array

from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.cells import Kind
from mojolearn.inputs.matrix import Data, as_matrix
from mojolearn.inputs.sparse import Sparse, without_duplicates
from mojolearn.inputs.table import EVERY_ROW, Distinct, Table, as_floats, distinct_objects

MOST_COLUMNS = 2**20  # of a sparse X; each is read in full, with its zeros
TEXT = nw.String, nw.Categorical, nw.Enum
POLARS_TEXT = {"String", "Categorical", "Enum"}
POLARS_NUMBERS = {"Float32", "Float64", *(f"{u}Int{n}" for u in ("", "U") for n in (8, 16, 32, 64))}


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
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it first, or see mojolearn.dask.")
    if not isinstance(frame, nw.DataFrame):
        return None
    return PolarsTable(frame) if frame.implementation.is_polars() else NarwhalsTable(frame)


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
        return _distinct_in_array(self.cells[rows, j])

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
        return _distinct_in_array(self.array(j, rows))


class PandasTable(Table):
    """Read directly: Narwhals takes a column of objects for text, and has no `factorize`."""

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
        if part.dtype.kind in "Mm":
            index = (
                self.pandas.DatetimeIndex if part.dtype.kind == "M" else self.pandas.TimedeltaIndex
            )
            return np.asarray(index(part).values)  # in UTC
        if part.dtype.kind == "O":
            return np.asarray(part, object)
        return np.asarray(self.pandas.Series(part).to_numpy(np.float64, na_value=np.nan))

    def distinct(self, j: int, rows: slice) -> Distinct:
        part = self._arrays[j][rows]
        try:
            codes, values = self.pandas.factorize(part)
        except TypeError, NotImplementedError:  # lists, say, which are refused later
            return distinct_objects(part.tolist())
        is_time = values.dtype.kind in "Mm"  # which `tolist` may turn into integers
        return Distinct(codes, [*(values if is_time else values.tolist()), None])

    def for_few_rows(self) -> Table:
        return ArrayTable(self.frame.to_numpy(object), self.labels)


class NarwhalsTable(Table):
    """Arrow, and whatever else Narwhals reads."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self.frame, self.shape = frame, frame.shape

    @cached_property
    def _columns(self) -> list[tuple[Data, nw.dtypes.DType]]:
        return [(column, column.dtype) for column in self.frame.iter_columns()]

    def _part(self, j: int, rows: slice) -> nw.Series[Any]:
        column, (first, last, _) = self._columns[j][0], rows.indices(self.shape[0])
        part: nw.Series[Any] = column if last - first == self.shape[0] else column[first:last]
        return part

    def labels(self) -> Sequence[Hashable]:
        return self.frame.columns

    def holds_words(self, j: int) -> bool:
        dtype = self._columns[j][1]
        return not (dtype.is_numeric() or dtype in (nw.Date, nw.Datetime, nw.Duration, nw.Object))

    def array(self, j: int, rows: slice) -> AnyArray:
        part, dtype = self._part(j, rows), self._columns[j][1]
        is_foreign = dtype.is_decimal() or dtype == nw.Int128 or dtype == nw.UInt128  # to NumPy
        return (part.cast(nw.Float64) if is_foreign else part).to_numpy()

    def distinct(self, j: int, rows: slice) -> Distinct:
        part, dtype = self._part(j, rows), self._columns[j][1]
        if dtype in (*TEXT, nw.Boolean) or dtype.is_integer():
            return _distinct_in_series(part)
        return distinct_objects(part.to_list())

    def for_few_rows(self) -> Table:
        cells = np.array(self.frame.rows(), object)
        return ArrayTable(cells, self.labels) if cells.ndim == 2 else self  # lists add an axis


class PolarsTable(NarwhalsTable):
    """Plain numbers and text are read directly, which takes half as long."""

    @cached_property
    def _native(self) -> list[tuple[Data, str]]:
        columns = self.frame.to_native().get_columns()
        return [(column, column.dtype.base_type().__name__) for column in columns]

    def _slice(self, j: int, rows: slice) -> Data:
        return self._native[j][0].slice(rows.start, rows.stop and rows.stop - rows.start)

    def holds_words(self, j: int) -> bool:
        dtype = self._native[j][1]
        return dtype in POLARS_TEXT or (dtype not in POLARS_NUMBERS and super().holds_words(j))

    def array(self, j: int, rows: slice) -> AnyArray:
        if (dtype := self._native[j][1]) in POLARS_NUMBERS:
            return np.asarray(self._slice(j, rows).to_numpy())
        if dtype in ("Date", "Datetime", "Duration"):  # early Polars crashes on NumPy 2's times
            part, not_a_time = self._slice(j, rows), np.iinfo(np.int64).min
            ticks = part.to_physical().cast(sys.modules["polars"].Int64).fill_null(not_a_time)
            kind, unit = "m" if dtype == "Duration" else "M", getattr(part.dtype, "time_unit", "D")
            return np.asarray(ticks.to_numpy().view(f"{kind}8[{unit}]"))
        return super().array(j, rows)

    def distinct(self, j: int, rows: slice) -> Distinct:
        """Polars numbers categories for the whole process, so only some of its codes are ours."""
        if (dtype := self._native[j][1]) not in POLARS_TEXT:
            return super().distinct(j, rows)
        part = self._slice(j, rows)
        coded = part.cast(sys.modules["polars"].Categorical) if dtype == "String" else part
        theirs = coded.to_physical().to_numpy()  # floats with NaN, if there is a null
        theirs = (np.fmax(theirs, -1) if theirs.dtype.kind == "f" else theirs).astype(np.intp)
        example_row = np.full(theirs.max() + 2, -1)
        example_row[theirs] = np.arange(len(theirs))
        (used,) = (example_row[:-1] >= 0).nonzero()
        ours = np.full(len(example_row), -1, np.int32)
        ours[used] = np.arange(len(used))
        rows_shown = example_row[used]
        # `gather` costs as much as reading some fifty cells.
        values = map(part.item, rows_shown.tolist()) if len(used) < 50 else part.gather(rows_shown)
        return Distinct(ours.take(theirs), [*values, None])


def distinct_text(y: object) -> Distinct | None:
    """A long Series of text with none missing, told apart without an object for each row."""
    if not hasattr(y, "to_numpy") or len(y) < 10_000:  # type: ignore[arg-type]
        return None
    series = nw.from_native(y, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series) or series.dtype not in TEXT:
        return None
    found = as_table(series.alias("y").to_frame().to_native()).distinct(0, EVERY_ROW)
    is_text = all(isinstance(value, str) for value in found.values[:-1])
    return found if is_text and found.codes.min() >= 0 else None


def _distinct_in_array(column: AnyArray) -> Distinct:
    if column.dtype.kind in "OUST":
        return distinct_objects(column.tolist())
    values, codes = np.unique(column, return_inverse=True)
    return Distinct(codes, [*values, None])


def _distinct_in_series(series: nw.Series[Any]) -> Distinct:
    if series.implementation.is_pyarrow() and series.dtype == nw.Categorical:
        chunks = series.to_native()  # each may have a dictionary of its own
        series = nw.from_native(chunks.cast(chunks.type.value_type), series_only=True)
    values = series.unique().drop_nulls().to_list()
    if not values:
        return Distinct(np.zeros(len(series), np.int32), [None])
    codes = series.replace_strict(values, list(range(len(values))), return_dtype=nw.Int32)
    return Distinct(codes.fill_null(-1).to_numpy(), [*values, None])
