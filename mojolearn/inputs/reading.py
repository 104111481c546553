"""How a model reads X: which values it accepts, and what it makes of them."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import checked_csr, summable
from mojolearn.kernels import domains, reading
from mojolearn.kernels.binarizing import binarized
from mojolearn.kernels.sorting import sorter
from mojolearn.kernels.sparse_reading import sparse_reader
from mojolearn.kernels.tiles import NOTHING, PADDING, TILE_ROWS, TILE_TERMS, RefusedError, Source

Result = TypeVar("Result")

DENSE_TILE = 1 << 14  # values
STRIDED_TILE = 1 << 17  # larger, so that each visit to a column uses whole cache lines


@dataclass
class Reading:
    model: str  # its name, for messages
    accepts: reading.Domain
    row_format: reading.RowFormat
    threshold: float = 0
    offsets: NDArray[np.int64] | None = None
    _readers: dict[Any, tuple[int, NDArray[Any], int]] = field(default_factory=dict, init=False)

    def apply(self, work: Callable[..., Result], X: Matrix, *arguments: Any) -> Result:
        """work(X, *arguments), where a reader's refusal becomes a repair or a clear error."""
        try:
            return work(X, *arguments)
        except RefusedError:
            pass
        return work(self.checked(X), *arguments)

    @property
    def skips_zeros(self) -> bool:
        return self.row_format in (reading.as_presence, reading.as_counts)

    def work(self, X: Matrix) -> int:
        """Roughly the cost of reading X, counted in dense values."""
        n_rows, n_columns = X.shape
        if not self.skips_zeros:
            return int(n_rows * (32 + 4 * n_columns))
        return int(n_rows * 32 + (X.size if type(X) is np.ndarray else 8 * len(X.data)))

    def source(self, X: Matrix) -> Source:
        dtype, (n_rows, n_columns) = X.dtype, X.shape
        # Numba has neither float16 nor long double. Where the latter is float64, as on Windows,
        # its size says so and it is read as it is.
        if dtype.kind == "f" and dtype.itemsize not in (4, 8):
            if self.row_format is reading.as_presence:
                return replace(self, threshold=0).source(self._above_threshold(X))
            with np.errstate(over="ignore"):  # beyond float64 is infinite, and refused as such
                return self.source(self.checked(self.checked(X).astype(np.float64)))

        null_column = n_columns if self.offsets is None else self.offsets[-1]
        offsets = NOTHING if self.offsets is None else self.offsets
        layout: Any
        if type(X) is np.ndarray:
            strided = X.strides[1] != dtype.itemsize
            read, threshold, always_on = self._reader(dtype, strided)
            budget = STRIDED_TILE if strided else DENSE_TILE
            rows = min(n_rows, TILE_ROWS, max(4, budget // n_columns & -4))
            layout = (X, n_columns, *X.strides, NOTHING, NOTHING, 0, 0)
            size = rows * (n_columns + PADDING)
        else:
            read, threshold, always_on = self._reader(dtype, X.indices.dtype.type)
            rows, n_stored, longest = min(n_rows, TILE_ROWS), len(X.data), n_columns
            if self.skips_zeros and n_stored <= TILE_TERMS:
                longest = n_stored
            elif self.skips_zeros and n_columns > TILE_TERMS:
                longest = min(n_columns, max(0, int(np.diff(X.indptr).max())))
            layout = (X.data, n_columns, 0, 0, X.indices, X.indptr, n_stored, sorter())
            size = TILE_TERMS + longest + PADDING
        return Source._make((read, *layout, threshold, always_on, offsets, null_column, rows, size))

    def _reader(self, dtype: np.dtype[Any], layout: Any) -> tuple[int, NDArray[Any], int]:
        """The reader and threshold for a dtype and layout: strided or not, or the index type."""
        if (known := self._readers.get((dtype, layout))) is None:
            scalar = np.dtype(dtype.str.replace("b", "u")).type  # bool reads as uint8
            # True may be any byte but 0. The reader refuses those above 1; `checked` mends them.
            accepts = domains.is_binary if dtype.kind == "b" else self.accepts
            if isinstance(layout, bool):
                read = reading.dense_reader(scalar, accepts, self.row_format, layout)
            else:
                self._refuse_negative_threshold()
                read = sparse_reader(scalar, layout, accepts, self.row_format)
            known = self._readers[dtype, layout] = read, *self._threshold_in(np.dtype(scalar))
        return known

    def _threshold_in(self, dtype: np.dtype[Any]) -> tuple[NDArray[Any], int]:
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
        return self.apply(lambda X: binarized(X, self.source(X), self.work(X)), X)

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
        return _with_values(X, on)

    def checked(self, X: Matrix) -> Matrix:
        """X with plain bools and no sparse duplicates, or an error that names a bad value."""
        if X.dtype.kind == "b":
            X = _plain_bools(X) if type(X) is np.ndarray else _with_values(X, _plain_bools(X.data))
        if type(X) is not np.ndarray:
            X = checked_csr(X)
            if not X.has_canonical_format:
                X = X.copy()
                X.data = summable(X.data)
                X.sum_duplicates()
        if X.dtype.kind == "b":  # every model accepts 0 and 1
            return X
        values = X if type(X) is np.ndarray else X.data[:, None]
        step = max(1, (1 << 16) // values.shape[1])
        for first in range(0, len(values), step):
            with np.errstate(invalid="ignore"):
                accepted = self.accepts(values[first : first + step])
            if not accepted.all():
                row, column = np.argwhere(~accepted)[0] + (first, 0)
                value = values[row, column]
                if type(X) is not np.ndarray:
                    row, column = np.searchsorted(X.indptr, row, side="right") - 1, X.indices[row]
                raise ValueError(f"{self._cause(value)}: {value} at row {row}, column {column}.")
        return X

    def _cause(self, value: Any) -> str:
        if not np.isfinite(value):
            return f"Input X contains {'NaN' if np.isnan(value) else 'infinity'}"
        if self.accepts is domains.is_binary:
            return "With binarize=None, X may hold only 0 and 1"
        if value < 0:
            return f"Negative values in data passed to {self.model} (input X)"
        return "Category codes in X must be whole numbers"


def _with_values(X: Matrix, values: NDArray[Any]) -> Matrix:
    """A sparse matrix that shares X's indices."""
    twin = copy.copy(X)
    twin.data = values
    return twin


def _plain_bools(values: NDArray[Any]) -> NDArray[Any]:
    """Bools whose True is the byte 1. In Pillow's one-bit images it is 255."""
    plain: NDArray[np.bool_] = values.view(np.uint8) != 0
    return plain
