"""The ways in which a row of X can enter a tile.

Each writer takes the source, one contiguous row in X's own dtype, the test of its values, the tile
and where to write. It returns where it ended, or REFUSED.
"""

from collections.abc import Callable
from enum import StrEnum

import numpy as np

from mojolearn.kernels.compiler import inlined
from mojolearn.kernels.read.tiles import REFUSED, Source, Tile
from mojolearn.kernels.read.value_tests import Accepts
from mojolearn.kernels.simd.lanes import (
    Vector,
    all_lanes,
    bits,
    convert,
    count_bits,
    load,
    load_first,
    set_bit_positions,
    splat,
    store,
)
from mojolearn.kernels.simd.pointers import POINTER_WORDS, Pointer, prefetch, store_pointer, view


class RowFormat(StrEnum):
    PRESENCE = "the columns whose value is above a threshold"
    COUNTS = "the columns whose value is not 0, with their values"
    CODES = "one column of the model for each feature's category"
    WHOLE = "every value"
    IN_PLACE = "only a pointer to the row, in its own dtype"

    def __init__(self, description: str) -> None:
        self.skips_zeros = self.name in ("PRESENCE", "COUNTS")


@inlined
def _is_above(values: Vector, threshold: float) -> int:
    return int(bits(values > threshold))


@inlined
def _is_other_than(values: Vector, zero: float) -> int:
    return int(bits(values == zero)) ^ 0xFF


@inlined
def _write_presence(source: Source, row: Pointer, accepts: Accepts, tile: Tile, end: int) -> int:
    return _list_columns(_is_above, source, row, accepts, tile, end)


@inlined
def _list_columns(
    keeps: Callable[[Vector, float], int],
    source: Source,
    row: Pointer,
    accepts: Accepts,
    tile: Tile,
    end: int,
) -> int:
    threshold, n = view(source.reader.threshold, row)[0], source.reader.n_columns
    first_column, valid = splat(np.uint32(0), 8), splat(True, 8)
    for j in range(0, n - 7, 8):
        values = load(row + j, 8)
        prefetch(view(row + j, np.uint8) + 2048)
        valid &= accepts(values)
        end = _append(keeps(values, threshold) | source.reader.always_on, first_column, tile, end)
        first_column += 8
    left = n & 7
    if left:
        values = load_first(row + (n - left), left, 8)
        valid &= accepts(values)
        on = (keeps(values, threshold) | source.reader.always_on) & ((1 << left) - 1)
        end = _append(on, first_column, tile, end)
    return end if bits(valid) == 0xFF else REFUSED


@inlined
def _append(on: int, first_column: Vector, tile: Tile, end: int) -> int:
    store(tile.columns + end, set_bit_positions(on) + first_column)
    return end + int(count_bits(on))


@inlined
def _write_counts(source: Source, row: Pointer, accepts: Accepts, tile: Tile, start: int) -> int:
    end = _list_columns(_is_other_than, source, row, accepts, tile, start)
    columns, k = tile.columns, start
    # With few gaps, the branch in this loop is well predicted.
    if 16 * (end - start) > 15 * source.reader.n_columns:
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
def _write_codes(source: Source, row: Pointer, accepts: Accepts, tile: Tile, end: int) -> int:
    """An unknown code gives no term."""
    valid = True
    for j in range(source.reader.n_columns):
        first, accepted = source.reader.offsets[j], accepts(row[j])
        known = accepted & (row[j] < source.reader.offsets[j + 1] - first)
        tile.columns[end] = first + (np.int64(row[j]) if known else 0)
        end += known
        valid &= accepted
    return end if valid else REFUSED


@inlined
def _write_whole(source: Source, row: Pointer, accepts: Accepts, tile: Tile, start: int) -> int:
    n, valid = source.reader.n_columns, True
    values = tile.values + start
    store(values + (n - 1 & -8), splat(0.0, 8))
    for j in range(n):
        values[j] = row[j]
        valid &= accepts(row[j])
    return start + (n + 7 & -8) if valid else REFUSED


@inlined
def _write_address(source: Source, row: Pointer, accepts: Accepts, tile: Tile, start: int) -> int:
    n, valid = source.reader.n_columns, True
    for j in range(0, n - 63, 64):
        valid &= all_lanes(accepts(load(row + j, 64)))
    for j in range(n & -64, n):
        valid &= accepts(row[j])
    store_pointer(tile.values + start, row)
    return start + POINTER_WORDS if valid else REFUSED


ROW_WRITERS = {
    RowFormat.PRESENCE: _write_presence,
    RowFormat.COUNTS: _write_counts,
    RowFormat.CODES: _write_codes,
    RowFormat.WHOLE: _write_whole,
    RowFormat.IN_PLACE: _write_address,
}


@inlined
def close_row(source: Source, tile: Tile, r: int, start: int, end: int) -> int:
    """Record row r's terms, pad them, and return where the next row starts."""
    tile.starts[r], tile.stops[r] = start, end
    store(tile.columns + end, splat(np.uint32(source.reader.null_column), 4))
    store(tile.values + end, splat(0.0, 4))
    return end + 3 & -4
