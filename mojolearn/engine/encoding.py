"""How X is to be read, and which reader does so for each dtype and layout."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from mojolearn.inputs.arrays import AnyArray, IntArray
from mojolearn.inputs.domains import Domain, checked_values
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import with_values
from mojolearn.kernels.read.binarizing import binarized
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
from mojolearn.kernels.read.value_tests import is_binary
from mojolearn.kernels.simd.pointers import NOTHING

Outcome = TypeVar("Outcome")

DENSE_TILE = 1 << 14  # values
STRIDED_TILE = 1 << 17  # larger, so that each visit to a column uses whole cache lines


@dataclass(eq=False)
class Encoding:
    """Which values X may hold, and which terms each of its rows becomes."""

    domain: Domain
    row_format: RowFormat
    threshold: float = 0  # PRESENCE only
    offsets: IntArray | None = None  # CODES only: each feature's first column, and the end
    _readers: dict[object, Reader] = field(default_factory=dict, init=False)

    def checked(self, X: Matrix) -> Matrix:
        """X as a reader will take it, or an error that names a bad value."""
        return checked_values(X, self.domain)

    def apply(self, work: Callable[..., Outcome], X: Matrix, *arguments: object) -> Outcome:
        """work(X, *arguments), where a reader's refusal becomes a repair or a clear error."""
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

    def source(self, X: Matrix) -> Source:
        dtype, (n_rows, n_columns) = X.dtype, X.shape
        # Numba has neither float16 nor long double. Where the latter is float64, as on Windows,
        # its size says so and it is read as it is.
        if dtype.kind == "f" and dtype.itemsize not in (4, 8):
            if self.row_format is RowFormat.PRESENCE:
                return replace(self, threshold=0).source(self._above_threshold(X))
            with np.errstate(over="ignore"):  # beyond float64 is infinite, and refused as such
                return self.source(self.checked(self.checked(X).astype(np.float64)))

        if type(X) is np.ndarray:
            row_stride, column_stride = X.strides
            strided = column_stride != dtype.itemsize
            budget = STRIDED_TILE if strided else DENSE_TILE
            rows = min(n_rows, TILE_ROWS, max(4, budget // n_columns & -4))
            return Source(
                reader=self._reader(dtype, strided, n_columns),
                values=X,
                n_columns=n_columns,
                tile_rows=rows,
                tile_size=rows * (n_columns + PADDING),
                row_stride=row_stride,
                column_stride=column_stride,
            )
        n_stored, longest = len(X.data), n_columns
        if self.row_format.skips_zeros and n_stored <= TILE_TERMS:
            longest = n_stored
        elif self.row_format.skips_zeros and n_columns > TILE_TERMS:
            longest = min(n_columns, max(0, int(np.diff(X.indptr).max())))
        return Source(
            reader=self._reader(dtype, X.indices.dtype.type, n_columns),
            values=X.data,
            n_columns=n_columns,
            tile_rows=min(n_rows, TILE_ROWS),
            tile_size=TILE_TERMS + longest + PADDING,
            indices=X.indices,
            indptr=X.indptr,
            n_stored=n_stored,
        )

    def _reader(self, dtype: np.dtype[Any], layout: bool | type, n_columns: int) -> Reader:
        """The layout is whether an array is strided, or the type of a sparse matrix's indices."""
        if known := self._readers.get((dtype, layout, n_columns)):
            return known
        scalar = np.dtype(dtype.str.replace("b", "u")).type  # bool reads as uint8
        # True may be any byte but 0. The reader refuses those above 1, and `checked` mends them.
        accepts = is_binary if dtype.kind == "b" else self.domain.accepts
        if isinstance(layout, bool):
            read, sort = dense_reader(scalar, accepts, self.row_format, layout), 0
        else:
            self._refuse_negative_threshold()
            read, sort = csr_reader(scalar, layout, accepts, self.row_format), sorter()
        threshold, always_on = self._threshold_in(np.dtype(scalar))
        reader = self._readers[dtype, layout, n_columns] = Reader(
            read=read,
            sort=sort,
            threshold=threshold,
            always_on=always_on,
            offsets=NOTHING if self.offsets is None else self.offsets,
            null_column=n_columns if self.offsets is None else self.offsets[-1],
        )
        return reader

    def _threshold_in(self, dtype: np.dtype[Any]) -> tuple[AnyArray, int]:
        if dtype.kind == "f":
            with np.errstate(over="ignore"):
                return np.array(self.threshold, dtype), 0
        whole, limits = math.floor(self.threshold), np.iinfo(dtype)
        clamped = min(max(whole, limits.min), limits.max)
        return np.array(clamped, dtype), 0xFF if whole < limits.min else 0

    def _refuse_negative_threshold(self) -> None:
        if self.threshold < 0:
            raise ValueError("A negative binarize would turn on every zero of a sparse X.")

    def binarize(self, X: Matrix) -> Matrix:
        """The 0/1 float32 matrix of the values above the threshold."""
        if type(X) is np.ndarray:
            return self._above_threshold(X)
        return self.apply(lambda X: binarized(X, self.source(X), self.cost(X)), X)

    def _above_threshold(self, X: Matrix) -> Matrix:
        """The same in NumPy, which has every dtype. A sparse result may store zeros."""
        X = self.checked(X)
        values = X if type(X) is np.ndarray else X.data
        values = values.view(np.uint8) if values.dtype.kind == "b" else values
        threshold, always_on = self._threshold_in(values.dtype)
        on = np.empty_like(values, np.float32)
        np.greater(values, -np.inf if always_on else threshold, out=on)
        if type(X) is np.ndarray:
            return on
        self._refuse_negative_threshold()
        return with_values(X, on)
