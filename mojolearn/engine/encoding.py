"""How X is to be read, and which reader does so for each dtype and layout."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, lru_cache
from typing import Any

import numpy as np

from mojolearn.inputs.arrays import AnyArray, IntArray, is_readable_type
from mojolearn.inputs.domains import Domain, checked_values
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import with_values
from mojolearn.kernels.read.csr import csr_reader
from mojolearn.kernels.read.dense import dense_reader
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.read.sorting import sorter
from mojolearn.kernels.read.tiles import (
    PADDING,
    TILE_ROWS,
    TILE_TERMS,
    Reader,
    RefusedError,
    Source,
)
from mojolearn.kernels.read.value_tests import Accepts, is_binary
from mojolearn.kernels.simd.pointers import NOTHING

NO_OFFSETS = np.empty(0, np.int64)
DENSE_TILE = 1 << 14  # values
STRIDED_TILE = 3 << 17  # larger, so that each visit to a column uses whole cache lines


class Order(StrEnum):
    """How the terms of a sparse row must come."""

    ASCENDING = "by column, as those of a dense row do"
    ANY_IF_DISTINCT = "each column once, in any order"
    ANY = "as they lie"


@dataclass(eq=False)
class Encoding:
    """Which values X may hold, and which terms each of its rows becomes."""

    domain: Domain
    row_format: RowFormat
    threshold: float = 0  # PRESENCE only
    offsets: IntArray | None = None  # CODES only: each feature's first column, and the end
    _latest: tuple[object, Reader] | None = field(default=None, init=False)

    def checked(self, X: Matrix) -> Matrix:
        """X as a reader will take it, or an error that names a bad value."""
        return checked_values(X, self.domain)

    def apply[Outcome](
        self, work: Callable[..., Outcome], X: Matrix, *arguments: object
    ) -> Outcome:
        """work(X, *arguments). If a reader refuses X, mend it and try again, or name the cause."""
        try:
            return work(X, *arguments)
        except RefusedError:
            pass
        return work(self.checked(X), *arguments)

    def cost(self, X: Matrix) -> int:
        """Roughly the cost of reading X, counted in dense values."""
        n_rows, n_columns = X.shape
        if not self.row_format.skips_zeros:
            return int(n_rows * (32 + 4 * n_columns))
        return int(n_rows * 32 + (X.size if type(X) is np.ndarray else 8 * len(X.data)))

    def source(self, X: Matrix, order: Order = Order.ANY_IF_DISTINCT) -> Source:
        if not is_readable_type(X.dtype):
            if self.row_format is RowFormat.PRESENCE:
                return replace(self, threshold=0).source(self._above_threshold(X), order)
            with np.errstate(over="ignore"):  # beyond float64 is infinite, and refused as such
                return self.source(self.checked(self.checked(X).astype(np.float64)), order)
        return source_for(
            self._dense_reader(X) if type(X) is np.ndarray else self._csr_reader(X, order), X
        )

    def _dense_reader(self, X: AnyArray) -> Reader:
        (n_rows, n_columns), (row_stride, column_stride) = X.shape, X.strides
        strided = column_stride != X.itemsize
        budget = STRIDED_TILE if strided else DENSE_TILE
        rows = min(n_rows, TILE_ROWS, max(4, budget // n_columns & -4))
        return self._reader(
            X,
            read=dense_reader(*self.kernel_arguments(X.dtype), strided),
            n_columns=n_columns,
            tile_rows=rows,
            tile_size=rows * (n_columns + PADDING),
            row_stride=row_stride,
            column_stride=column_stride,
        )

    def _csr_reader(self, X: Matrix, order: Order) -> Reader:
        if len(X.data) > TILE_TERMS:  # the reader then depends on the longest row
            return self._new_csr_reader(X, order)
        key, latest = (order, X.data.dtype, X.indices.dtype, X.shape), self._latest
        if latest is None or latest[0] != key:
            latest = self._latest = key, self._new_csr_reader(X, order)
        return latest[1]

    def _new_csr_reader(self, X: Matrix, order: Order) -> Reader:
        self._refuse_negative_threshold()
        n_rows, longest = X.shape
        if self.row_format.skips_zeros and len(X.data) <= TILE_TERMS:
            longest = TILE_TERMS
        elif self.row_format.skips_zeros and longest > TILE_TERMS:
            longest = min(longest, max(0, int(np.diff(X.indptr).max())))
        if order is Order.ANY and (self.row_format is not RowFormat.COUNTS or X.dtype.kind == "b"):
            order = Order.ASCENDING  # only numbers that are added up may come twice
        return self._reader(
            X,
            read=csr_reader(*self.kernel_arguments(X.dtype), X.indices.dtype.type),
            n_columns=X.shape[1],
            tile_rows=min(n_rows, TILE_ROWS),
            tile_size=TILE_TERMS + longest + PADDING,
            sort=sorter(order is not Order.ANY_IF_DISTINCT),
            takes_duplicates=int(order is Order.ANY),
        )

    def kernel_arguments(self, dtype: np.dtype[Any]) -> tuple[type, Accepts, RowFormat]:
        """What every kernel that reads X is compiled for."""
        if dtype.kind == "b":
            # True may be any byte but 0. Kernels refuse those above 1, and `checked` mends them.
            return np.uint8, is_binary, self.row_format
        return _scalar_type(dtype), self.domain.accepts, self.row_format

    def _reader(self, X: Matrix, n_columns: int, **layout: int) -> Reader:
        threshold, always_on = _threshold_in(_scalar_type(X.dtype), self.threshold)
        return Reader(
            form=_form(X),
            threshold=threshold,
            always_on=always_on,
            offsets=NO_OFFSETS if self.offsets is None else self.offsets,
            n_columns=n_columns,
            null_column=n_columns if self.offsets is None else self.offsets[-1],
            **layout,
        )

    def _refuse_negative_threshold(self) -> None:
        if self.threshold < 0:
            raise ValueError("A negative binarize would turn on every zero of a sparse X.")

    def binarize(self, X: Matrix) -> Matrix:
        """The 0/1 float32 matrix of the values above the threshold."""
        if type(X) is np.ndarray:
            return self._above_threshold(X)
        on = self._above_threshold(X)
        binary = type(on)((on.data, on.indices.copy(), on.indptr.copy()), shape=on.shape)
        if not binary.data.all():
            binary.eliminate_zeros()
        return binary

    def _above_threshold(self, X: Matrix) -> Matrix:
        """The same, but a sparse result shares X's indices, and may store zeros."""
        X = self.checked(X)
        values = X if type(X) is np.ndarray else X.data
        values = values.view(np.uint8) if values.dtype.kind == "b" else values
        threshold, always_on = _threshold_in(values.dtype.type, self.threshold)
        on = np.empty_like(values, np.float32)
        np.greater(values, -np.inf if always_on else threshold, out=on)
        if type(X) is np.ndarray:
            return on
        self._refuse_negative_threshold()
        return with_values(X, on)


def source_for(reader: Reader, X: Matrix) -> Source:
    """Only a reader's stages know what X's bytes hold, so that is checked here."""
    if (form := _form(X)) != reader.form:
        raise TypeError(f"A kernel for {reader.form} was handed {form}.")
    return unchecked_source(reader, X)


def unchecked_source(reader: Reader, X: Matrix) -> Source:
    if type(X) is np.ndarray:
        return Source(reader, X)
    return Source(reader, NOTHING, X.data, X.indices, X.indptr, len(X.data))


def _form(X: Matrix) -> tuple[object, ...]:
    if type(X) is np.ndarray:
        return X.dtype, X.strides
    return X.data.dtype, X.indices.dtype, X.indptr.dtype


@cache
def _scalar_type(dtype: np.dtype[Any]) -> type:
    """One type for each size and kind: NumPy has two names for some, and bool is a byte."""
    return np.dtype(dtype.str.replace("b", "u")).type


@lru_cache(maxsize=64)
def _threshold_in(scalar: type, threshold: float) -> tuple[AnyArray, int]:
    """The threshold as a value of X's type, and whether every such value is above the true one."""
    if issubclass(scalar, np.floating):
        with np.errstate(over="ignore"):
            return np.array(threshold, scalar), 0
    whole, limits = math.floor(threshold), np.iinfo(np.dtype(scalar).name)
    clamped = min(max(whole, limits.min), limits.max)
    return np.array(clamped, scalar), 0xFF if whole < limits.min else 0
