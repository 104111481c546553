"""The reader for CSR. It checks every index that it follows."""

from typing import NamedTuple

import numpy as np

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.read.row_formats import ROW_WRITERS, RowFormat, close_row
from mojolearn.kernels.read.tiles import PADDING, REFUSED, TILE_TERMS, Source, Tile, announce_input
from mojolearn.kernels.read.value_tests import Accepts, is_finite
from mojolearn.kernels.simd.lanes import Vector, bits, convert, load, load_first, store
from mojolearn.kernels.simd.pointers import Doubles, Pointer, call, prefetch, view

ROWS_AHEAD = 4


class Entries(NamedTuple):
    """One row's stored entries."""

    indices: Pointer
    values: Pointer
    n: int
    readable: int  # entries from its first to the end of X
    ahead: int  # entries from its first to that of a later row, which is prefetched


@stage
def csr_reader(dtype: type, accepts: Accepts, row_format: RowFormat, index_dtype: type) -> Stage:
    keeps_values, skips_zeros = row_format is not RowFormat.PRESENCE, row_format.skips_zeros
    copies = accepts if skips_zeros else is_finite  # the row's writer then checks the rest
    write_row = ROW_WRITERS[row_format]

    def read_csr(source: Source, tile: Tile, count: int) -> int:
        indices, values = view(source.indices, index_dtype), view(source.data, dtype)
        indptr = view(source.indptr, index_dtype)
        announce_input(tile, tile.spare, 0)
        for r in range(count):  # gathered first, so that the cache misses overlap
            tile.starts[r], tile.stops[r] = indptr[tile.rows[r]], indptr[tile.rows[r] + 1]
        start = 0
        for r in range(count):
            first, last = tile.starts[r], tile.stops[r]
            if not 0 <= first <= last <= source.n_stored:
                return REFUSED
            if start + last - first + PADDING > source.reader.tile_size:
                return REFUSED  # only a row with duplicates is this long
            ahead = tile.starts[min(r + ROWS_AHEAD, count - 1)] - first
            n, readable = last - first, source.n_stored - first
            row = Entries(
                indices=indices + first, values=values + first, n=n, readable=readable, ahead=ahead
            )
            sound, has_zeros = _copy(source, row, copies, keeps_values, tile, start)
            if not sound:
                return REFUSED
            if skips_zeros:
                end = _drop_zeros(tile, start, start + n) if has_zeros else start + n
            else:
                end = write_row(source, _spread(source, tile, start, n), accepts, tile, start)
            if end == REFUSED:
                return REFUSED
            start = close_row(source, tile, r, start, end)
            if start >= TILE_TERMS:
                return r + 1
        return count

    return read_csr


@inlined
def _copy(
    source: Source, row: Entries, accepts: Accepts, keeps_values: bool, tile: Tile, start: int
) -> tuple[bool, bool]:
    """Copy a row's entries, and sort them if asked; without `keeps_values`, as 0 or 1.

    Return whether they are sound, and whether any became 0.
    """
    threshold = view(source.reader.threshold, row.values)[0]
    columns, values = tile.columns + start, tile.values + start
    flaws = descents = zeros = negatives = 0
    for k in range(0, row.n, 8):
        prefetch(row.indices + (row.ahead + k))
        prefetch(row.values + (row.ahead + k))
        indices, stored = _eight(row.indices, k, row), _eight(row.values, k, row)
        inside, above = (1 << min(row.n - k, 9)) - 1, stored > threshold
        in_range = (indices >= 0) & (indices < source.reader.n_columns)
        flaws |= ~bits(in_range & accepts(stored)) & inside
        descents |= ~bits(_eight(row.indices, k + 1, row) > indices) & inside >> 1
        zeros |= (bits(stored == threshold) if keeps_values else ~bits(above)) & inside
        negatives |= bits(stored < 0) & inside
        store(columns + k, convert(indices, np.uint32))
        store(values + k, convert(stored, values) if keeps_values else convert(above, values))
    sound = not flaws & 0xFF
    # Duplicates of opposite signs must be summed first, or they would cancel only roughly.
    if sound and descents and (negatives or not source.reader.takes_duplicates):
        n_columns = source.reader.n_columns
        sound = call(source.reader.sort, (columns, values, row.n, n_columns, tile.spare)) != 0
    return sound, zeros & 0xFF != 0


@inlined
def _eight(array: Pointer, k: int, row: Entries) -> Vector:
    left = row.readable - k
    return load(array + k, 8) if left >= 8 else load_first(array + k, left, 8)


@inlined
def _drop_zeros(tile: Tile, start: int, stop: int) -> int:
    end = start
    for k in range(start, stop):
        column, value = tile.columns[k], tile.values[k]
        tile.columns[end], tile.values[end] = column, value
        end += value != 0
    return end


@inlined
def _spread(source: Source, tile: Tile, start: int, n: int) -> Doubles:
    """The copied entries as a dense row."""
    dense = view(tile.spare, np.float64)
    for j in range(source.reader.n_columns):
        dense[j] = 0
    for k in range(start, start + n):
        dense[tile.columns[k]] = tile.values[k]
    return dense
