"""What a reader takes (a Source) and what it fills (a Tile)."""

from typing import NamedTuple

import numpy as np

from mojolearn.kernels.compiler import Address, Unseen, inlined
from mojolearn.kernels.scratch import Scratch, aligned_zeros
from mojolearn.kernels.simd.pointers import (
    NOTHING,
    POINTER_WORDS,
    Bytes,
    Doubles,
    Indices,
    Int64s,
    StridedBytes,
    load_pointer,
    store_pointer,
)

TILE_ROWS = 64
TILE_TERMS = 1 << 13  # a sparse tile ends here, so that it stays in the L2 cache
PADDING = 16  # room after each row for whole-vector stores
LOOKAHEAD = 32  # terms by which prefetching runs ahead in weights too many for the cache
REFUSED = -1  # a reader's answer to a value or an index that it may not take


class RefusedError(Exception):
    """A reader refused a tile. Python then looks at X again, to mend it or to name the cause."""


class Reader(NamedTuple):
    """How to read X of one dtype and layout."""

    read: Address
    threshold: Bytes  # one value of X's dtype: what lies above it is present
    always_on: int  # 0xFF if the true threshold is below every value of X's dtype, else 0
    offsets: Int64s  # codes only: each feature's first column in the model, and the end
    n_columns: int
    null_column: int  # a column of the model that is all zeros, for padding
    tile_rows: int
    tile_size: int  # the capacity that a tile needs
    row_stride: int = 0  # dense only, in bytes
    column_stride: int = 0
    sort: Address = 0  # sparse only: what is done to a row whose columns do not ascend
    form: Unseen = None  # the dtypes and strides of the X that it was made for
    takes_duplicates: int = 0  # whether such a row is left as it lies, if it has no negative value


class Source(NamedTuple):
    """X where it lies."""

    reader: Reader
    values: StridedBytes  # dense only
    data: Bytes = NOTHING  # sparse only, as in CSR
    indices: Bytes = NOTHING
    indptr: Bytes = NOTHING
    n_stored: int = 0


class Tile(NamedTuple):
    """A few rows of X as *terms*: (column, value) pairs in column order, without the zeros.

    Row r's terms lie at starts[r]:stops[r], followed by null terms up to a multiple of four.
    Where every value is 1, `values` means nothing. Whole rows keep their zeros and fill only
    `values`, up to a multiple of eight.
    """

    rows: Int64s  # which rows of X to read
    starts: Int64s
    stops: Int64s
    columns: Indices
    values: Doubles
    spare: Bytes  # 24 bytes a term, for whichever stage is running
    upcoming: Int64s  # the size of the next tile's input in bytes, then a pointer to it


@inlined
def announce_input(tile: Tile, start: Bytes, size: int) -> None:
    tile.upcoming[0] = size
    store_pointer(tile.upcoming + 1, start)


@inlined
def upcoming_input(tile: Tile, n_steps: int) -> tuple[Bytes, int]:
    """An address and a stride by which a loop of n steps can prefetch the next tile's input.

    Otherwise memory would be idle while a tile is counted or scored.
    """
    return load_pointer(tile.upcoming + 1), min(64, tile.upcoming[0] // (n_steps + 1) + 1)


def _allocate_tile(size: int) -> Tile:
    rows, starts, stops = np.empty((3, TILE_ROWS), np.int64)
    columns, values = (aligned_zeros(size + LOOKAHEAD, dtype) for dtype in (np.uint32, np.float64))
    spare = aligned_zeros(24 * size + 2048, np.uint8)
    upcoming = np.zeros(1 + POINTER_WORDS, np.int64)
    return Tile(
        rows=rows,
        starts=starts,
        stops=stops,
        columns=columns,
        values=values,
        spare=spare,
        upcoming=upcoming,
    )


tiles = Scratch(_allocate_tile)
