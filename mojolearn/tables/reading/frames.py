"""X as users hold it -> a Table. Nothing is copied until a column is read."""

import re
import sys
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array

from mojolearn.inputs import distinct
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.distinct import Distinct
from mojolearn.inputs.matrix import Data, as_matrix
from mojolearn.inputs.sparse import Sparse, without_duplicates
from mojolearn.tables.reading.cells import KIND_OF_DTYPE, Cell, Kind, as_category, kind_of
from mojolearn.tables.reading.table import Table, as_floats, plain_texts
from mojolearn.tables.reading.vocabulary import Vocabulary

MOST_COLUMNS = 2**20  # of a sparse X; each is read in full, with its zeros
TEXT_DTYPE = re.compile(r"object|[<>]u|(large_)?str|null")
LIST_MAKERS = "to_pylist", "tolist", "to_list"
# By how a dtype's name begins, in Polars and in Arrow.
KIND_BY_NAME = {
    Kind.NUMBERS: ("float", "halffloat", "double", "int", "uint", "decimal"),
    Kind.LOCAL_DATES: ("date", "timestamp"),
    Kind.DURATIONS: ("duration",),
    Kind.WORDS: ("bool", "categor", "enum", "dictionary"),
}


def as_table(X: Data) -> Table:
    if isinstance(X, Table):
        return X
    if (texts := _texts(X)) is not None:
        return Texts(texts)
    if sparse.issparse(X):
        if X.shape[-1] > MOST_COLUMNS:
            raise ValueError(f"X has {X.shape[-1]:,} columns, and the limit is {MOST_COLUMNS:,}.")
        return SparseTable(without_duplicates(as_matrix(X)))
    table = _frame([X] if isinstance(X, Mapping) else X)
    if table is None:
        return ArrayTable(_array(X))
    if 0 in table.shape:
        raise ValueError(f"X must have rows and columns; its shape is {table.shape}.")
    return table


def _texts(X: Data) -> list[Cell] | None:
    """A list, Series or 1-D array that holds a string, or no value at all."""
    if isinstance(X, str):
        raise ValueError(f"X must hold a text for each row, so put {X[:40]!r} in a list.")
    if not isinstance(X, list | tuple):
        dtype = str(getattr(X, "dtype", getattr(X, "type", ""))).lower()  # Arrow has `type`
        if not TEXT_DTYPE.match(dtype) or len(getattr(X, "shape", [0])) != 1:
            return None
        X = next(getattr(X, name)() for name in LIST_MAKERS if hasattr(X, name))
    for cell in X:
        if isinstance(cell, str | bytes):
            return list(X)
        if isinstance(cell, Iterable):  # a row
            return None
    return list(X) if X and not any(map(kind_of, X)) else None


def _frame(X: Data) -> Frame | None:
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        return Records.of(X)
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


@lru_cache(maxsize=256)
def _kind_by_name(dtype: str, zone: Hashable) -> Kind | None:
    found = next(
        (k for k, starts in KIND_BY_NAME.items() if dtype.lower().startswith(starts)), None
    )
    return Kind.ZONED_DATES if zone else found


class ArrayTable(Table):
    def __init__(self, values: AnyArray, labels: Sequence[Hashable] | None = None) -> None:
        self.values, self.shape, self.labels = values, (len(values), values.shape[1]), labels

    def declared(self, j: int) -> Kind | None:
        return KIND_OF_DTYPE.get(self.values.dtype.kind)

    def array(self, j: int, rows: slice) -> AnyArray:
        return self.values[rows, j]

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_array(self.values[rows, j])

    def block(self, columns: IntArray, rows: slice, kinds: Sequence[Kind]) -> FloatArray:
        if set(kinds) == {Kind.NUMBERS}:
            part = self.values[rows].take(columns, axis=1)
            if part.dtype.kind in "iuf" and part.itemsize <= 8:
                return part.astype(np.float64, copy=False)
            if (plain := as_floats(part)) is not None:
                return plain
        return super().block(columns, rows, kinds)

    def code_block(self, columns: IntArray, rows: slice, known: Sequence[Vocabulary]) -> AnyArray:
        if self.shape[0] == 1:  # it has no distinct values to look for
            with suppress(TypeError, ValueError, OverflowError):  # the slow path names the cell
                row = map(as_category, self.values[0].take(columns))
                return np.array([[*map(Vocabulary.code, known, row, strict=True)]], np.int32)
        return super().code_block(columns, rows, known)


class Texts(Table):
    """One column of text, given without a frame."""

    def __init__(self, values: list[Cell]) -> None:
        self.values, self.shape = values, (len(values), 1)

    def declared(self, j: int) -> Kind | None:
        return Kind.TEXT

    def array(self, j: int, rows: slice) -> AnyArray:
        return np.fromiter(self.values[rows], object)

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_list(self.values[rows])

    def texts(self, j: int, rows: slice) -> list[str]:
        return plain_texts(self.values[rows]) or super().texts(j, rows)


class SparseTable(Table):
    """A cell that is not stored is 0, and not missing. Queries are filled in a few at a time."""

    fewest_rows = 1

    def __init__(self, by_row: Sparse) -> None:
        self.by_row, self.shape = by_row, by_row.shape

    @cached_property
    def _by_column(self) -> Sparse:
        return self.by_row.tocsc()

    def declared(self, j: int) -> Kind | None:
        return KIND_OF_DTYPE[self.by_row.dtype.kind]

    def array(self, j: int, rows: slice) -> AnyArray:
        X = self._by_column
        column, stored = np.zeros(self.shape[0], X.dtype), slice(*X.indptr[j : j + 2])
        column[X.indices[stored]] = X.data[stored]
        return column[rows]

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_array(self.array(j, rows))

    def block(self, columns: IntArray, rows: slice, kinds: Sequence[Kind]) -> FloatArray:
        if set(kinds) != {Kind.NUMBERS}:
            return super().block(columns, rows, kinds)
        return np.asarray(self.by_row[rows][:, columns].astype(np.float64).toarray())

    def code_block(self, columns: IntArray, rows: slice, known: Sequence[Vocabulary]) -> AnyArray:
        part = self.by_row[rows][:, columns].tocoo()
        try:
            stored = [*map(as_category, part.data)]
        except ValueError:  # the slow path names the cell
            return super().code_block(columns, rows, known)
        if (key := columns.tobytes()) not in self._codes_of_zero:
            zero = as_category(part.dtype.type(0))
            self._codes_of_zero[key] = np.array([each.code(zero) for each in known], np.int32)
        codes = np.tile(self._codes_of_zero[key], (part.shape[0], 1))
        codes[part.coords] = [known[i].code(c) for i, c in zip(part.col, stored, strict=True)]
        return codes

    @cached_property
    def _codes_of_zero(self) -> dict[bytes, AnyArray]:
        return {}


class Frame(Table):
    """Its columns have labels."""

    labels: Sequence[Hashable]

    @abstractmethod
    def select(self, columns: list[int]) -> Frame: ...

    def _from_rows(self, rows: list[tuple[Cell, ...]]) -> Table:
        values = np.array(rows, object)
        return ArrayTable(values, self.labels) if values.ndim == 2 else self  # lists add an axis


class Records(ArrayTable, Frame):
    """A list of dicts. A key that a row lacks is a missing cell."""

    labels: Sequence[Hashable]

    @classmethod
    def of(cls, rows: Sequence[Mapping[Hashable, Cell]]) -> Records:
        if strays := [i for i, row in enumerate(rows) if not isinstance(row, Mapping)]:
            raise TypeError(
                f"X is a list of dicts, but row {strays[0]} is {rows[strays[0]]!r:.80}."
            )
        labels = list(dict.fromkeys(label for row in rows for label in row))
        values = np.fromiter((row.get(label) for row in rows for label in labels), object)
        return cls(values.reshape(len(rows), len(labels)), labels)

    def select(self, columns: list[int]) -> Frame:
        return Records(self.values[:, columns], [self.labels[j] for j in columns])


class PandasTable(Frame):
    def __init__(self, frame: Data) -> None:
        self.frame, self.shape, self.labels = frame, frame.shape, frame.columns.tolist()
        self.pandas = sys.modules["pandas"]

    @cached_property
    def _arrays(self) -> list[Data]:
        """NumPy's arrays, or pandas' own."""
        return [
            column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
            for _, column in self.frame.items()
        ]

    def declared(self, j: int) -> Kind | None:
        dtype = self._arrays[j].dtype
        if dtype.kind == "O":
            return _kind_by_name(name, None) if "interval" not in (name := str(dtype)) else None
        zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
        return Kind.ZONED_DATES if zone else KIND_OF_DTYPE.get(dtype.kind)

    def array(self, j: int, rows: slice) -> AnyArray:
        part = self._arrays[j][rows]
        if isinstance(part, np.ndarray):
            return part
        if part.dtype.kind == "M":
            dates = self.pandas.DatetimeIndex(part)
            return np.asarray(dates.tz_convert(None) if dates.tz else dates)
        if part.dtype.kind == "m":
            return np.asarray(self.pandas.TimedeltaIndex(part))
        if self.declared(j) is None:
            return np.asarray(part, object)
        return np.asarray(part.to_numpy(np.float64, na_value=np.nan))

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_pandas(self._arrays[j][rows])

    def select(self, columns: list[int]) -> Frame:
        return PandasTable(self.frame.take(columns, axis=1))

    def for_few_rows(self) -> Table:
        # Taking a row is many times quicker, but in any other dtype it may have changed a cell.
        if self.shape[0] == 1 and (row := self.frame.iloc[0]).dtype.kind == "O":
            return ArrayTable(row.to_numpy(object)[None], self.labels)
        return ArrayTable(self.frame.to_numpy(object), self.labels)


class PolarsTable(Frame):
    def __init__(self, frame: Data) -> None:
        self.frame, self.shape, self.labels = frame, frame.shape, frame.columns

    @cached_property
    def _columns(self) -> list[tuple[Data, str]]:
        return [(column, column.dtype.base_type().__name__) for column in self.frame.get_columns()]

    def _part(self, j: int, rows: slice) -> Data:
        return self._columns[j][0].slice(rows.start, rows.stop and rows.stop - rows.start)

    def declared(self, j: int) -> Kind | None:
        column, dtype = self._columns[j]
        return _kind_by_name(dtype, dtype == "Datetime" and column.dtype.time_zone)

    def array(self, j: int, rows: slice) -> AnyArray:
        part, is_foreign = self._part(j, rows), self._columns[j][1].endswith(("Decimal", "128"))
        return np.asarray((part.cast(float) if is_foreign else part).to_numpy())

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_polars(self._part(j, rows))

    def select(self, columns: list[int]) -> Frame:
        return PolarsTable(self.frame[:, columns])

    def for_few_rows(self) -> Table:
        return self._from_rows(self.frame.rows())


class ArrowTable(Frame):
    def __init__(self, table: Data) -> None:
        self.table, self.shape, self.labels = table, table.shape, table.column_names

    def declared(self, j: int) -> Kind | None:
        dtype = self.table.field(j).type
        return _kind_by_name(str(dtype), getattr(dtype, "tz", None))

    def array(self, j: int, rows: slice) -> AnyArray:
        part = self.table.column(j)[rows]
        return np.asarray(part.cast("float64") if str(part.type).startswith("decimal") else part)

    def distinct(self, j: int, rows: slice) -> Distinct:
        return distinct.in_arrow(self.table.column(j)[rows])

    def select(self, columns: list[int]) -> Frame:
        return ArrowTable(self.table.select(columns))

    def for_few_rows(self) -> Table:
        columns = (column.to_pylist() for column in self.table.columns)
        return self._from_rows(list(zip(*columns, strict=True)))
