"""Sort one sparse row by column, inside the reader.

Text vectorisers leave their rows unsorted, and sorting the whole matrix first would cost a copy
and more time than the rest of the call.
"""

import numpy as np

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.read.tiles import TILE_TERMS
from mojolearn.kernels.simd.lanes import convert, load, splat, store
from mojolearn.kernels.simd.pointers import Bytes, Doubles, Indices, Int32s, view

SHORT_ROW = 256
SLOTS = 4 * TILE_TERMS  # of four bytes, which the spare memory of any sparse tile holds


@stage
def sorter(always: bool) -> Stage:
    """Unless `always`, a row that plainly has no duplicates stays in its order."""

    def sort(columns: Indices, values: Doubles, n: int, n_columns: int, spare: Bytes) -> int:
        """Sort n terms in place. Return 0 if two share a column.

        Up to 31 more are read, and `spare` takes 24 bytes for each of them and 1,024 more.
        """
        if not always and _are_plainly_distinct(columns, n, view(spare, np.int32)):
            return 1
        room, unsorted = n + 31 & -32, view(spare, np.float64)
        keys = view(unsorted + room, np.int32)
        ranks = keys + room
        for k in range(0, n, 32):
            store(keys + k, load(view(columns, keys) + k, 32))
            store(unsorted + k, load(values + k, 32))
        if n <= SHORT_ROW:
            _rank_by_counting(keys, n, ranks)
        else:
            _rank_by_radix(keys, n, n_columns, ranks)
        rank_sum = 0
        for k in range(n):
            rank = ranks[k]
            columns[rank], values[rank] = keys[k], unsorted[k]
            rank_sum += rank
        return int(2 * rank_sum == n * (n - 1))  # equal keys share a rank, which lowers the sum

    return sort


@inlined
def _are_plainly_distinct(columns: Indices, n: int, slots: Int32s) -> bool:
    """Each term signs the slot of its column. If every signature survives, no two share a slot."""
    overwritten = 0
    for k in range(n):
        slots[columns[k] & SLOTS - 1] = k
    for k in range(n):
        overwritten |= slots[columns[k] & SLOTS - 1] ^ k
    return overwritten == 0


@inlined
def _rank_by_counting(keys: Int32s, n: int, ranks: Int32s) -> None:
    """A key's rank is the number of smaller keys: quadratic, but without a branch to miss."""
    for first in range(0, n, 32):
        block, smaller = load(keys + first, 32), splat(np.int32(0), 32)
        for k in range(n):
            smaller += convert(block > keys[k], np.int32)
        store(ranks + first, smaller)


@inlined
def _rank_by_radix(keys: Int32s, n: int, n_columns: int, ranks: Int32s) -> None:
    order, following, starts = ranks + n, ranks + 2 * n, ranks + 3 * n
    for i in range(n):
        order[i] = i
    shift = 0
    while (n_columns - 1) >> shift:
        for digit in range(256):
            starts[digit] = 0
        for i in range(n):
            starts[int(keys[i]) >> shift & 255] += 1
        start = 0
        for digit in range(256):
            starts[digit], start = start, start + starts[digit]
        for i in range(n):
            digit = int(keys[order[i]]) >> shift & 255
            following[starts[digit]] = order[i]
            starts[digit] += 1
        order, following = following, order
        shift += 8
    rank = 0
    for i in range(n):
        if keys[order[i]] != keys[order[rank]]:
            rank = i
        ranks[order[i]] = rank
