"""Scores of dense rows as a matrix product, for fast mode.

Vectors run along rows: one multiply-add applies one weight to a whole vector of rows, so no lane
is wasted at any number of classes. Three vectors of rows by up to four classes stay in registers.
"""

from functools import cache
from typing import TypeAlias

import numpy as np
from numba.core.registry import cpu_target

from mojolearn.kernels.compiler import Address, Stage, inlined, stage
from mojolearn.kernels.read.tiles import REFUSED, Source, Tile
from mojolearn.kernels.score.panels import weights_of
from mojolearn.kernels.score.scores import PackedTable
from mojolearn.kernels.simd.lanes import Vector, convert, fma, load, splat, store
from mojolearn.kernels.simd.pointers import Bytes, Doubles, Pointer, call, prefetch, view

PRODUCT_RUN = 32  # columns added in the table's precision before they move into a float64 total
# A term meets up to that many roundings in its sum, and one each as its weight and value become
# float32. One more covers second-order terms and the float64 total.
PRODUCT_ERROR = (PRODUCT_RUN + 3) * 2.0**-24

Three: TypeAlias = tuple[Vector, Vector, Vector]
Work: TypeAlias = tuple[int, int, Pointer, int, int]


@cache
def product_rows() -> int:
    """How many rows a product takes at once: three registers of float32."""
    return 48 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 24


@inlined
def _multiply(
    n: int, zero: Vector, x: Pointer, sums: Pointer, upcoming: Bytes, work: Work
) -> Bytes:
    """Three vectors of each column of x, times n classes' weights. n is a constant from 1 to 4."""
    rows, width, weights, step, pace = work
    a = b = c = d = zero, zero, zero
    for j in range(width):
        vectors = view(x + j * rows, zero)
        three, w = (vectors[0], vectors[1], vectors[2]), weights + j * step
        a = _add_products(a, three, w[0])
        b = _add_products(b, three, w[1]) if n > 1 else b
        c = _add_products(c, three, w[2]) if n > 2 else c
        d = _add_products(d, three, w[3]) if n > 3 else d
        prefetch(upcoming)
        prefetch(upcoming + 64)
        upcoming = upcoming + pace
    for k in range(n):
        found = view(sums + k * rows, zero)
        found[0], found[1], found[2] = (a, b, c, d)[k]
    return upcoming


@inlined
def _add_products(sums: Three, x: Three, weight: float) -> Three:
    return fma(x[0], weight, sums[0]), fma(x[1], weight, sums[1]), fma(x[2], weight, sums[2])


@stage
def product_scorer(dtype: type, n_last: int, rows: int) -> Stage:
    """Classes go four at a time, and the last group has `n_last`."""
    itemsize = np.dtype(dtype).itemsize
    lanes = rows // 3 * 4 // itemsize
    run = PRODUCT_RUN if dtype is np.float32 else 3 * PRODUCT_RUN  # float64 has no bound to keep

    def score_product(
        table: PackedTable,
        loader: Address,
        source: Source,
        tile: Tile,
        totals: Doubles,
        stride: int,
    ) -> int:
        """Score `rows` rows from tile.rows[0]. Return 0 or REFUSED."""
        reader, row, zero = source.reader, tile.rows[0], splat(dtype(0), lanes)
        sums = view(tile.spare, dtype)
        x, last = sums + 12 * rows, table.n_scores - n_last
        for r in range(rows >> 3):
            for c in range(table.n_scores):
                store(totals + (r * stride + 8 * c), splat(0.0, 8))
        upcoming, pace = source.values + (row + rows) * reader.row_stride, 0
        if reader.column_stride < reader.row_stride:  # the next rows follow these in memory
            pace = min(128, 3 * lanes * reader.column_stride // (last // 4 + 1) + 1)
        for first in range(0, reader.n_columns, run):
            width = min(run, reader.n_columns - first)
            if call(loader, (source, row, first, width, view(x, np.uint8))) == REFUSED:
                return REFUSED
            for c in range(0, table.n_scores, 4):
                weights, step = weights_of(table, c, dtype, itemsize)
                work = rows, width, weights + first * step, step, pace
                for r in range(0, rows, 3 * lanes):
                    if n_last == 4 or c < last:
                        upcoming = _multiply(4, zero, x + r, sums + r, upcoming, work)
                    else:
                        upcoming = _multiply(n_last, zero, x + r, sums + r, upcoming, work)
                for k in range(4 if c < last else n_last):
                    for r in range(0, rows, 8):
                        total = totals + ((r >> 3) * stride + 8 * (c + k))
                        store(
                            total, load(total, 8) + convert(load(sums + (k * rows + r), 8), total)
                        )
        return 0

    return score_product
