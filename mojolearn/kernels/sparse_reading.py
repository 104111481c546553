"""The reader for CSR. It checks every index that it follows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mojolearn.kernels.compiler import inlined, stage
from mojolearn.kernels.pointers import address_of, call, prefetch, view
from mojolearn.kernels.reading import (
    Domain,
    RowFormat,
    as_counts,
    as_presence,
    close_row,
)
from mojolearn.kernels.tiles import PADDING, REFUSED, TILE_TERMS, Source, Tile
from mojolearn.kernels.vectors import bits, convert, load, load_first, splat, store

ROWS_AHEAD = 4


class Entries(NamedTuple):
    """One row's stored entries."""

    indices: Any
    values: Any
    n: int


@stage
def sparse_reader(
    dtype: Any, index_dtype: Any, accepts: Domain, row_format: RowFormat
) -> Callable[..., int]:
    keeps_values = row_format is as_counts
    skips_zeros = row_format in (as_presence, as_counts)

    def read_sparse(source: Source, tile: Tile, count: int) -> int:
        indices, values = view(source.indices, index_dtype), view(source.values, dtype)
        indptr = view(source.indptr, index_dtype)
        tile.upcoming[0], tile.upcoming[1] = address_of(tile.spare), 0
        for r in range(count):  # gathered first, so that the cache misses overlap
            tile.starts[r], tile.stops[r] = indptr[tile.rows[r]], indptr[tile.rows[r] + 1]
        start = 0
        for r in range(count):
            first, last = tile.starts[r], tile.stops[r]
            if not 0 <= first <= last <= source.n_stored:
                return REFUSED
            row = Entries(indices + first, values + first, last - first)
            if start + row.n + PADDING > source.tile_size:  # only duplicates make it this long
                return REFUSED
            if not skips_zeros:
                dense = view(tile.spare + 16 * (row.n + 72), dtype)
                spread = _spread(source, row, tile, dense)
                end = row_format(source, dense, accepts, tile, start) if spread else REFUSED
            else:
                ahead = tile.starts[min(r + ROWS_AHEAD, count - 1)] - first
                has_room = last + 8 < source.n_stored
                if has_room and _copy(source, row, accepts, keeps_values, tile, start, ahead):
                    end = start + row.n
                else:
                    end = _filter(source, row, accepts, keeps_values, tile, start)
            if end == REFUSED:
                return REFUSED
            start = close_row(source, tile, r, start, end)
            if start >= TILE_TERMS:
                return r + 1
        return count

    return read_sparse


@inlined
def _copy(
    source: Source, row: Entries, accepts: Domain, keep: bool, tile: Tile, start: int, ahead: int
) -> bool:
    """Copy eight entries at a time. Return whether they were sorted, with nothing to drop."""
    threshold = view(source.threshold, row.values)[0]
    for k in range(0, row.n, 8):
        prefetch(row.indices + (ahead + k))
        prefetch(row.values + (ahead + k))
        columns, values = load(row.indices + k, 8), load(row.values + k, 8)
        inside = (1 << min(row.n - k, 9)) - 1
        flaws = ~bits(load(row.indices + (k + 1), 8) > columns) & (inside >> 1)
        flaws |= ~bits(accepts(values) & (values > threshold)) & inside & 0xFF
        if flaws:
            return False
        store(tile.columns + (start + k), convert(columns, np.uint32))
        if keep:
            store(tile.values + (start + k), convert(values, np.float64))
    return row.n == 0 or bool(row.indices[0] >= 0 and row.indices[row.n - 1] < source.n_columns)


@inlined
def _filter(source: Source, row: Entries, accepts: Domain, keep: bool, tile: Tile, end: int) -> int:
    """Write the entries above the threshold in column order. Return where they end."""
    threshold, order, valid = view(source.threshold, row.values)[0], _order_in(tile, row), True
    if not _sort(source, row, tile):
        return REFUSED
    for k in range(row.n):
        value = row.values[order[k]]
        valid &= accepts(value)
        tile.columns[end] = row.indices[order[k]]
        if keep:
            tile.values[end] = value
        end += value > threshold
    return end if valid else REFUSED


@inlined
def _spread(source: Source, row: Entries, tile: Tile, dense: Any) -> bool:
    """Write the row out with its zeros. Return whether its indices were sound."""
    if not _sort(source, row, tile):
        return False
    for j in range(source.n_columns):
        dense[j] = 0
    for k in range(row.n):
        dense[row.indices[k]] = row.values[k]
    return True


@inlined
def _order_in(tile: Tile, row: Entries) -> Any:
    return view(tile.spare, np.uint32) + (row.n + 8)


@inlined
def _sort(source: Source, row: Entries, tile: Tile) -> bool:
    """Find the entries' order. Return whether their indices are distinct and in range."""
    keys, in_range = view(tile.spare, np.int32), splat(True, 8)
    for k in range(0, row.n, 8):
        indices = load_first(row.indices + k, row.n - k, 8)
        store(keys + k, convert(indices, np.int32))
        in_range &= (indices >= 0) & (indices < source.n_columns)
    arguments = keys, row.n, source.n_columns, _order_in(tile, row)
    return bool(bits(in_range) == 0xFF and call(source.sort, arguments) != 0)
