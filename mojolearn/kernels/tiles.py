"""What a reader takes (a Source) and what it fills (a Tile)."""

import threading
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mojolearn.kernels.compiler import inlined
from mojolearn.kernels.pointers import Bytes, Doubles, Indices, Int64s, view

TILE_ROWS = 64
TILE_TERMS = 1 << 13  # a sparse tile ends here, so that it stays in the L2 cache
PADDING = 16  # room after each row for whole-vector stores
LOOKAHEAD = 32  # terms by which prefetching runs ahead in a table too large for the cache
REFUSED = -1  # a reader's answer to a value or an index that it may not take
NOTHING = np.empty(0)  # stands in for a pointer that a kernel will not follow

Buffers = TypeVar("Buffers")


class RefusedError(Exception):
    """A reader refused a tile. `Reading.checked` finds out why."""


class Source(NamedTuple):
    """X where it lies, and how to read it."""

    read: int  # the reader's address
    values: Bytes
    n_columns: int
    row_stride: int  # dense only, in bytes
    column_stride: int
    indices: Bytes  # sparse only, as in CSR
    indptr: Bytes
    n_stored: int
    sort: int  # the address of `sorting.sorter`
    threshold: Bytes  # one value of X's dtype: what lies above it becomes a term
    always_on: int  # 0xFF if the true threshold is below every value of X's dtype, else 0
    offsets: Int64s  # codes only: each feature's first column in the model, and the end
    null_column: int  # a column of the model that is all zeros, for padding
    tile_rows: int
    tile_size: int  # the capacity that a tile needs


class Tile(NamedTuple):
    """A few rows of X as *terms*: (column, value) pairs in column order, without the zeros.

    Row r's terms lie at starts[r]:stops[r], followed by null terms up to a multiple of four.
    Where every value is 1, `values` means nothing. Measurements keep their zeros and fill only
    `values`, up to a multiple of eight.
    """

    rows: Int64s  # which rows of X to read
    starts: Int64s
    stops: Int64s
    columns: Indices
    values: Doubles
    spare: Bytes  # 24 bytes a term, for whichever stage is running
    upcoming: Int64s  # the address and the size of the next tile's input


@inlined
def upcoming_input(tile: Tile, n_steps: int) -> tuple[Any, int]:
    """An address and a stride by which a loop of n steps can prefetch the next tile's input.

    Otherwise memory would be idle while a tile is counted or scored.
    """
    return view(tile.upcoming[0], np.uint8), min(64, tile.upcoming[1] // (n_steps + 1) + 1)


def aligned_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line."""
    raw = np.zeros(size * np.dtype(dtype).itemsize + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][: len(raw) - 64].view(dtype)


class Scratch(threading.local, Generic[Buffers]):
    """Working memory that each thread keeps between calls, unless it is unusually large."""

    def __init__(self, allocate: Callable[[int], Buffers]) -> None:
        self.allocate, self.size = allocate, 0

    def at_least(self, size: int) -> Buffers:
        if size > 1 << 19:
            return self.allocate(size)
        if size > self.size:
            self.kept, self.size = self.allocate(size), size
        return self.kept


def _allocate_tile(size: int) -> Tile:
    rows, starts, stops = np.empty((3, TILE_ROWS), np.int64)
    columns, values = (aligned_zeros(size + LOOKAHEAD, dtype) for dtype in (np.uint32, np.float64))
    spare = aligned_zeros(24 * size + 2048, np.uint8)
    return Tile(rows, starts, stops, columns, values, spare, np.zeros(2, np.int64))


tiles = Scratch(_allocate_tile)
