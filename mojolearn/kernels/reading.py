"""Readers: check rows of X in X's own dtype, and turn them into a tile.

A reader is built from a dtype, a domain (`accepts`) and one of the four row formats below.
It takes (source, tile, count) and returns how many rows it read, or REFUSED.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mojolearn.kernels.compiler import inlined, stage
from mojolearn.kernels.pointers import call, prefetch, view
from mojolearn.kernels.tiles import REFUSED, TILE_TERMS, Source, Tile
from mojolearn.kernels.vectors import (
    bits,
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
def as_presence(source: Source, row: Any, accepts: Domain, tile: Tile, end: int) -> int:
    """The columns whose value is above the threshold."""
    threshold, n = view(source.threshold, row)[0], source.n_columns
    first_column, valid = splat(np.uint32(0), 8), splat(True, 8)
    for j in range(0, n - 7, 8):
        values = load(row + j, 8)
        valid &= accepts(values)
        end = _append(bits(values > threshold) | source.always_on, first_column, tile, end)
        first_column += 8
    left = n & 7
    if left:
        values = load_first(row + (n - left), left, 8)
        valid &= accepts(values)
        on = (bits(values > threshold) | source.always_on) & ((1 << left) - 1)
        end = _append(on, first_column, tile, end)
    return end if bits(valid) == 0xFF else REFUSED


@inlined
def _append(on: int, first_column: Any, tile: Tile, end: int) -> int:
    store(tile.columns + end, set_bit_positions(on) + first_column)
    return end + int(count_bits(on))


@inlined
def as_counts(source: Source, row: Any, accepts: Domain, tile: Tile, start: int) -> int:
    """The columns whose value is above the threshold, which is 0, and those values."""
    end = as_presence(source, row, accepts, tile, start)
    for k in range(start, end):
        tile.values[k] = row[tile.columns[k]]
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
def _close_row(source: Source, tile: Tile, r: int, start: int, end: int) -> int:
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
            start = _close_row(source, tile, r, start, end)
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


@stage
def sparse_reader(
    dtype: Any, index_dtype: Any, accepts: Domain, row_format: RowFormat
) -> Callable[..., int]:
    keeps_values = row_format is as_counts
    needs_zeros = row_format in (as_codes, as_measurements)

    def read_sparse(source: Source, tile: Tile, count: int) -> int:
        indptr, threshold = view(source.indptr, index_dtype), view(source.threshold, dtype)[0]
        start = 0
        for r in range(count):
            first, last = np.int64(indptr[tile.rows[r]]), np.int64(indptr[tile.rows[r] + 1])
            n = last - first
            if first < 0 or n < 0 or last > source.n_stored or n > source.n_columns:
                return REFUSED
            indices = view(source.indices, index_dtype) + first
            values = view(source.values, dtype) + first
            shuffled, order = _sort_if_needed(source, indices, n, tile.spare)
            if shuffled == REFUSED:
                return REFUSED

            if needs_zeros:
                row = view(tile.spare + 16 * (n + 72), dtype)
                for j in range(source.n_columns):
                    row[j] = 0
            end, previous, valid = start, -1, True
            for k in range(n):
                position = np.int64(order[k]) if shuffled else k
                column, value = np.int64(indices[position]), values[position]
                if not previous < column < source.n_columns:  # broken, or a duplicate
                    return REFUSED
                previous = column
                if needs_zeros:
                    row[column] = value
                else:
                    valid &= accepts(value)
                    tile.columns[end] = column
                    if keeps_values:
                        tile.values[end] = value
                    end += value > threshold
            if needs_zeros:
                end = row_format(source, row, accepts, tile, start)
            if end == REFUSED or not valid:
                return REFUSED
            start = _close_row(source, tile, r, start, end)
            if start >= TILE_TERMS:
                return r + 1
        return count

    return read_sparse


@inlined
def _sort_if_needed(source: Source, indices: Any, n: int, spare: Any) -> tuple[int, Any]:
    """Return 1 and the order in which to visit the entries, or 0 if they are in order."""
    keys = view(spare, np.int32)
    order = view(keys + (n + 8), np.uint32)
    for k in range(1, n):
        if indices[k] < indices[k - 1]:
            for i in range(n):
                keys[i] = indices[i]
            return 1 if call(source.sort, (keys, n, source.n_columns, order)) else REFUSED, order
    return 0, order
