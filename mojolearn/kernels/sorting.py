"""Sort one sparse row by column, inside the reader.

Text vectorisers leave their rows unsorted, and sorting the whole matrix first would cost a copy
and more time than the rest of the call.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mojolearn.kernels.compiler import inlined, stage
from mojolearn.kernels.pointers import Indices, Int32s, view
from mojolearn.kernels.vectors import bits, count_bits, load, splat, store

SHORT_ROW = 160


@stage
def sorter() -> Callable[..., int]:
    def sort(keys: Int32s, n: int, n_columns: int, order: Indices) -> int:
        """Fill `order` with the positions of the keys, ascending. Return 0 on failure.

        `keys` has room for 8 more, and `order` for n + 256 more. A short row fails if it has
        equal keys; otherwise the caller finds them next to each other.
        """
        if n <= SHORT_ROW:
            return _rank_sort(keys, n, order)
        return _radix_sort(view(keys, np.uint32), n, n_columns, order)

    return sort


@inlined
def _rank_sort(keys: Any, n: int, order: Any) -> int:
    """A key's place is the number of smaller keys: quadratic, but without a branch to miss."""
    store(keys + n, splat(np.int32(2**31 - 1), 8))
    rank_sum = 0
    for i in range(n):
        key = splat(keys[i], 8)
        rank = 0
        for k in range(0, n, 8):
            rank += count_bits(bits(key > load(keys + k, 8)))
        order[rank] = i
        rank_sum += rank
    return int(2 * rank_sum == n * (n - 1))  # equal keys share a rank, which lowers the sum


@inlined
def _radix_sort(keys: Any, n: int, n_columns: int, order: Any) -> int:
    current, following, starts = order, order + n, order + 2 * n
    for i in range(n):
        current[i] = i
    shift = 0
    while (n_columns - 1) >> shift:
        for digit in range(256):
            starts[digit] = 0
        for i in range(n):
            starts[np.int64(keys[i]) >> shift & 255] += 1
        start = 0
        for digit in range(256):
            starts[digit], start = start, start + np.int64(starts[digit])
        for i in range(n):
            digit = np.int64(keys[current[i]]) >> shift & 255
            following[starts[digit]] = current[i]
            starts[digit] += 1
        current, following = following, current
        shift += 8
    for i in range(n):
        order[i] = current[i]
    return 1
