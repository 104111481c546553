"""Check a block of a dense X, and copy it column by column for `score/product.py`.

A loader takes (source, first row, first column, how many columns, out), and returns 0 or REFUSED.
Column j of the block lies at out[j * rows]. Up to seven columns before `out` may be written too.
"""

from enum import StrEnum

import numpy as np

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.read.tiles import REFUSED, Source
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
        reader, out, is_valid, signs = source.reader, view(target, to), True, 0
        threshold = view(reader.threshold, dtype)[0]
        corner = source.values + (row * reader.row_stride + first * reader.column_stride)
        if by_column:
            for j in range(n):
                for r in range(0, rows, 8):
                    start = view(corner + (j * reader.column_stride + r * reader.row_stride), dtype)
                    if gathers:
                        values = gather(start, reader.row_stride)
                    else:
                        prefetch(start + 256 // itemsize)
                        values = load(start, 8)
                    is_valid &= all_lanes(accepts(values))
                    numbers = recode(values, threshold, out)
                    signs |= has_sign_bit(numbers)
                    store(out + (j * rows + r), numbers)
        else:
            for r in range(0, rows, 8):
                for column in range(0, n, 8):
                    j = min(column, n - 8)  # the last eight overlap those before them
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
