"""The two ways to read an array: a reader lists rows' terms, and a loader feeds the product."""

from enum import StrEnum

import numpy as np

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.read.row_formats import ROW_WRITERS, RowFormat, close_row
from mojolearn.kernels.read.tiles import REFUSED, Source, Tile, announce_input
from mojolearn.kernels.read.value_tests import Accepts, is_finite
from mojolearn.kernels.simd.lanes import (
    Vector,
    all_lanes,
    convert,
    gather,
    has_sign_bit,
    load,
    load_square,
    store,
    store_transposed,
)
from mojolearn.kernels.simd.pointers import Bytes, Pointer, prefetch, view

# Columns. The product prefetches its next rows, but wider ones would leave the cache again before
# their turn. The loader prefetches the next columns instead.
WIDE = 1024
COLUMNS_AHEAD = 8


@stage
def dense_reader(dtype: type, accepts: Accepts, row_format: RowFormat, strided: bool) -> Stage:
    write_row = ROW_WRITERS[row_format]

    def read_dense(source: Source, tile: Tile, count: int) -> int:
        """Return count, or REFUSED."""
        announce_input(tile, tile.spare, 0)
        if strided:
            _gather_rows(source, tile, count, view(tile.spare, dtype))
        start = 0
        for r in range(count):
            if strided:
                row = view(tile.spare, dtype) + r * (source.reader.n_columns + 8)
            else:
                row = view(source.values + tile.rows[r] * source.reader.row_stride, dtype)
            end = write_row(source, row, accepts, tile, start)
            if end == REFUSED:
                return REFUSED
            start = close_row(source, tile, r, start, end)
        if count and not strided:
            following = source.values + (tile.rows[count - 1] + 1) * source.reader.row_stride
            announce_input(tile, following, count * source.reader.row_stride)
        return count

    return read_dense


@inlined
def _gather_rows(source: Source, tile: Tile, count: int, out: Pointer) -> None:
    """Copy a tile of a Fortran-ordered or strided array into contiguous rows."""
    n, step = source.reader.n_columns, source.reader.column_stride
    for first in range(0, n, 8):
        for r in range(count):
            values = source.values + (tile.rows[r] * source.reader.row_stride + first * step)
            # No hardware prefetcher follows this many streams.
            prefetch(values + (16 + (r & 7)) * step)
            target = out + (r * (n + 8) + first)
            if n - first >= 8:
                for j in range(8):
                    target[j] = view(values + j * step, out)[0]
            else:
                for j in range(n - first):
                    target[j] = view(values + j * step, out)[0]


class Layout(StrEnum):
    ROWS = "contiguous rows of at least eight values"
    COLUMNS = "contiguous columns"
    STRIDED = "any other"


@inlined
def _as_presence(values: Vector, threshold: float, out: Pointer) -> Vector:
    return convert(values > threshold, out)


@inlined
def _as_number(values: Vector, threshold: float, out: Pointer) -> Vector:
    return convert(values, out)


@inlined
def _as_small_number(values: Vector, threshold: float, out: Pointer) -> Vector:
    """Most CPUs convert 64-bit integers one by one, and 32-bit ones a vector at a time."""
    if all_lanes((values & -(2**31)) == 0):
        return convert(convert(values, np.int32), out)
    return convert(values, out)


@inlined
def _accepts_all(values: Vector) -> Vector:
    return (values == 0) | True


@stage
def column_loader(
    dtype: type, accepts: Accepts, row_format: RowFormat, layout: Layout, to: type, rows: int
) -> Stage:
    by_column, gathers = layout is not Layout.ROWS, layout is Layout.STRIDED
    itemsize, is_counts = np.dtype(dtype).itemsize, row_format is RowFormat.COUNTS
    recode = _as_small_number if dtype in (np.int64, np.uint64) else _as_number
    recode = recode if is_counts else _as_presence
    if is_counts and accepts is is_finite:  # NaN and infinity show in the scores, for nothing
        accepts = _accepts_all
    needs_one_sign = is_counts and to is np.float32 and np.dtype(dtype).kind != "u"

    def load_columns(source: Source, row: int, first: int, n: int, target: Bytes) -> int:
        """Check a block of n columns, and copy its column j to out[j * rows]. 0 or REFUSED."""
        reader, out, is_valid, signs = source.reader, view(target, to), True, 0
        threshold = view(reader.threshold, dtype)[0]
        corner = source.values + (row * reader.row_stride + first * reader.column_stride)
        is_wide = reader.n_columns > WIDE
        if by_column:
            ahead = COLUMNS_AHEAD * reader.column_stride if is_wide else 256
            for j in range(n):
                for r in range(0, rows, 8):
                    start = view(corner + (j * reader.column_stride + r * reader.row_stride), dtype)
                    if gathers:
                        values = gather(start, reader.row_stride)
                    else:
                        prefetch(view(start, np.uint8) + ahead)
                        values = load(start, 8)
                    is_valid &= all_lanes(accepts(values))
                    numbers = recode(values, threshold, out)
                    signs |= has_sign_bit(numbers)
                    store(out + (j * rows + r), numbers)
        else:
            for r in range(0, rows, 8):
                for column in range(0, n, 8):
                    j = min(column, n - 8)  # the last eight overlap those before them
                    if is_wide:  # each square prefetches for one of its rows, a block ahead
                        later = corner + (r + (column >> 3 & 7)) * reader.row_stride
                        for k in range(itemsize):
                            prefetch(later + ((n + (column & -64)) * itemsize + 64 * k))
                    square = load_square(
                        view(corner + r * reader.row_stride, dtype) + j, reader.row_stride
                    )
                    is_valid &= all_lanes(accepts(square))
                    recoded = recode(square, threshold, out)
                    signs |= has_sign_bit(recoded)
                    store_transposed(out + (j * rows + r), rows, recoded)
        if needs_one_sign and signs:  # for the error bound. NaN sends a row to float64.
            for k in range(n * rows):
                out[k] = out[k] if out[k] >= 0 else np.nan
        return 0 if is_valid else REFUSED

    return load_columns
