"""Sort one sparse row by column, inside the reader.

Text vectorisers leave their rows unsorted, and sorting the whole matrix first would cost a copy
and more time than the rest of the call.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mojolearn.kernels.compiler import inlined, stage
from mojolearn.kernels.pointers import Indices, Int32s, view
from mojolearn.kernels.vectors import convert, load, splat, store

SHORT_ROW = 256


@stage
def sorter() -> Callable[..., int]:
    def sort(keys: Int32s, n: int, n_columns: int, order: Indices) -> int:
        """Fill `order` with the positions of the keys, ascending. Return 0 if two are equal.

        `keys` may be read 32 past its end, and `order` has room for n + 256 more.
        """
        k = 0
        while k < n and (k == 0 or keys[k] > keys[k - 1]):
            order[k] = k
            k += 1
        if k == n:
            return 1
        if n <= SHORT_ROW:
            return _rank_sort(keys, n, order)
        return _radix_sort(keys, n, n_columns, order)

    return sort


@inlined
def _rank_sort(keys: Any, n: int, order: Any) -> int:
    """A key's place is the number of smaller keys: quadratic, but without a branch to miss."""
    rank_sum, ranks = 0, view(order + n, np.int32)
    for first in range(0, n, 32):
        block, smaller = load(keys + first, 32), splat(np.int32(0), 32)
        for k in range(n):
            smaller += convert(block > keys[k], np.int32)
        store(ranks + first, smaller)
    for k in range(n):
        order[ranks[k]] = k
        rank_sum += ranks[k]
    return int(2 * rank_sum == n * (n - 1))  # equal keys share a rank, which lowers the sum


@inlined
def _radix_sort(keys: Any, n: int, n_columns: int, order: Any) -> int:
    current, following, starts = order, order + n, view(order + 2 * n, np.int32)
    for i in range(n):
        current[i] = i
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
            digit = int(keys[current[i]]) >> shift & 255
            following[starts[digit]] = current[i]
            starts[digit] += 1
        current, following = following, current
        shift += 8
    distinct = True
    for i in range(n):
        order[i] = current[i]
        distinct &= i == 0 or keys[order[i]] != keys[order[i - 1]]
    return int(distinct)
