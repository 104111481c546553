"""Readers: check rows of X in X's own dtype, and turn them into a tile.

A reader is built from a dtype, a domain (`accepts`) and one of the four row formats below.
It takes (source, tile, count) and returns how many rows it read, or REFUSED.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mojolearn.kernels.compiler import inlined, stage
from mojolearn.kernels.pointers import address_of, prefetch, view
from mojolearn.kernels.tiles import REFUSED, Source, Tile
from mojolearn.kernels.vectors import (
    bits,
    convert,
    count_bits,
    load,
    load_first,
    set_bit_positions,
    splat,
    store,
)

Domain = Callable[[Any], Any]
# (source, one contiguous row, its domain, tile, where to write) -> where it ended, or REFUSED
RowFormat = Callable[[Source, Any, Domain, Tile, int], int]


@inlined
def is_above(values: Any, threshold: Any) -> int:
    return int(bits(values > threshold))


@inlined
def is_other_than(values: Any, zero: Any) -> int:
    return int(bits(values == zero)) ^ 0xFF


@inlined
def as_presence(source: Source, row: Any, accepts: Domain, tile: Tile, end: int) -> int:
    """The columns whose value is above the threshold."""
    return _list_columns(is_above, source, row, accepts, tile, end)


@inlined
def _list_columns(
    keeps: Any, source: Source, row: Any, accepts: Domain, tile: Tile, end: int
) -> int:
    threshold, n = view(source.threshold, row)[0], source.n_columns
    first_column, valid = splat(np.uint32(0), 8), splat(True, 8)
    for j in range(0, n - 7, 8):
        values = load(row + j, 8)
        prefetch(view(row + j, np.uint8) + 2048)
        valid &= accepts(values)
        end = _append(keeps(values, threshold) | source.always_on, first_column, tile, end)
        first_column += 8
    left = n & 7
    if left:
        values = load_first(row + (n - left), left, 8)
        valid &= accepts(values)
        on = (keeps(values, threshold) | source.always_on) & ((1 << left) - 1)
        end = _append(on, first_column, tile, end)
    return end if bits(valid) == 0xFF else REFUSED


@inlined
def _append(on: int, first_column: Any, tile: Tile, end: int) -> int:
    store(tile.columns + end, set_bit_positions(on) + first_column)
    return end + int(count_bits(on))


@inlined
def as_counts(source: Source, row: Any, accepts: Domain, tile: Tile, start: int) -> int:
    """The columns whose value is not 0, and those values."""
    end = _list_columns(is_other_than, source, row, accepts, tile, start)
    columns, k = tile.columns, start
    if 16 * (end - start) > 15 * source.n_columns:  # few gaps, so the branch is well predicted
        while k + 8 <= end:
            if columns[k + 7] - columns[k] == 7:
                store(tile.values + k, convert(load(row + columns[k], 8), np.float64))
                k += 8
            else:
                tile.values[k] = row[columns[k]]
                k += 1
    for i in range(k, end):
        tile.values[i] = row[columns[i]]
    return end


@inlined
def as_codes(source: Source, row: Any, accepts: Domain, tile: Tile, end: int) -> int:
    """One column of the model for each feature's code. An unknown code gives no term."""
    valid = True
    for j in range(source.n_columns):
        first, accepted = source.offsets[j], accepts(row[j])
        known = accepted & (row[j] < source.offsets[j + 1] - first)
        tile.columns[end] = first + (np.int64(row[j]) if known else 0)
        end += known
        valid &= accepted
    return end if valid else REFUSED


@inlined
def as_measurements(source: Source, row: Any, accepts: Domain, tile: Tile, start: int) -> int:
    """Every value, as float64."""
    n, valid = source.n_columns, True
    values = tile.values + start
    store(values + (n - 1 & -8), splat(0.0, 8))
    for j in range(n):
        values[j] = row[j]
        valid &= accepts(row[j])
    return start + (n + 7 & -8) if valid else REFUSED


@inlined
def close_row(source: Source, tile: Tile, r: int, start: int, end: int) -> int:
    """Record row r's terms, pad them, and return where the next row starts."""
    tile.starts[r], tile.stops[r] = start, end
    store(tile.columns + end, splat(np.uint32(source.null_column), 4))
    store(tile.values + end, splat(0.0, 4))
    return end + 3 & -4


@stage
def dense_reader(
    dtype: Any, accepts: Domain, row_format: RowFormat, strided: bool
) -> Callable[..., int]:
    def read_dense(source: Source, tile: Tile, count: int) -> int:
        tile.upcoming[0], tile.upcoming[1] = address_of(tile.spare), 0
        if strided:
            _gather_rows(source, tile, count, view(tile.spare, dtype))
        start = 0
        for r in range(count):
            if strided:
                row = view(tile.spare, dtype) + r * (source.n_columns + 8)
            else:
                row = view(source.values + tile.rows[r] * source.row_stride, dtype)
            end = row_format(source, row, accepts, tile, start)
            if end == REFUSED:
                return REFUSED
            start = close_row(source, tile, r, start, end)
        if count and not strided:
            following = source.values + (tile.rows[count - 1] + 1) * source.row_stride
            tile.upcoming[0], tile.upcoming[1] = address_of(following), count * source.row_stride
        return count

    return read_dense


@inlined
def _gather_rows(source: Source, tile: Tile, count: int, out: Any) -> None:
    """Copy a tile of a Fortran-ordered or strided array into contiguous rows."""
    n, step = source.n_columns, source.column_stride
    for first in range(0, n, 8):
        for r in range(count):
            values = source.values + (tile.rows[r] * source.row_stride + first * step)
            # No hardware prefetcher follows this many streams.
            prefetch(values + (16 + (r & 7)) * step)
            target = out + (r * (n + 8) + first)
            if n - first >= 8:
                for j in range(8):
                    target[j] = view(values + j * step, out)[0]
            else:
                for j in range(n - first):
                    target[j] = view(values + j * step, out)[0]
