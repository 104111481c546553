"""Scores of dense rows as a matrix product, for fast mode.

Vectors run along rows: one multiply-add applies one weight to a whole vector of rows, so no lane
is wasted at any number of classes. Three vectors of rows by up to four classes stay in registers.
"""

from functools import cache

import numpy as np
from numba.core.registry import cpu_target

from mojolearn.kernels.compiler import Address, Stage, inlined, stage
from mojolearn.kernels.read.dense import WIDE
from mojolearn.kernels.read.tiles import REFUSED, Source, Tile
from mojolearn.kernels.score.panels import weights_of
from mojolearn.kernels.score.scores import PackedWeights
from mojolearn.kernels.simd.lanes import Vector, convert, fma, load, splat, store
from mojolearn.kernels.simd.pointers import Bytes, Doubles, Pointer, call, prefetch, view

RUN = 32  # columns that are added up in registers
BLOCK_BYTES = 512  # of a row. A block adds up its runs in the weights' precision, a row its blocks.
# A term meets up to RUN roundings in its run, one as each later run of its block joins, and one
# each as its weight and value become float32. One more covers second-order terms and the total of
# the blocks, which is float64.
PRODUCT_ERROR = (RUN + BLOCK_BYTES // 4 // RUN + 2) * 2.0**-24

type Three = tuple[Vector, Vector, Vector]
type Work = tuple[int, int, int, Pointer, int, int]


@cache
def product_rows() -> int:
    """How many rows a product takes at once: three registers of float32."""
    return 48 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 24


@inlined
def _multiply(
    n: int, zero: Vector, x: Pointer, sums: Pointer, upcoming: Bytes, work: Work
) -> Bytes:
    """Three vectors of each column of x, times n classes' weights. n is a constant from 1 to 4."""
    rows, width, run, weights, step, pace = work
    for first in range(0, width, run):
        a = b = c = d = zero, zero, zero
        for j in range(first, min(first + run, width)):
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
            found, new = view(sums + k * rows, zero), (a, b, c, d)[k]
            if first:
                new = found[0] + new[0], found[1] + new[1], found[2] + new[2]
            found[0], found[1], found[2] = new
    return upcoming


@inlined
def _add_products(sums: Three, x: Three, weight: float) -> Three:
    return fma(x[0], weight, sums[0]), fma(x[1], weight, sums[1]), fma(x[2], weight, sums[2])


@stage
def product_scorer(dtype: type, n_last: int, rows: int) -> Stage:
    """Classes go four at a time, and the last group has `n_last`."""
    itemsize = np.dtype(dtype).itemsize
    lanes = rows // 3 * 4 // itemsize
    block = BLOCK_BYTES // itemsize
    run = RUN if dtype is np.float32 else block  # float64 has no bound to keep

    def score_product(
        packed: PackedWeights,
        loader: Address,
        source: Source,
        tile: Tile,
        totals: Doubles,
        stride: int,
    ) -> int:
        """Score `rows` rows from tile.rows[0]. Return 0 or REFUSED."""
        reader, row, zero = source.reader, tile.rows[0], splat(dtype(0), lanes)
        sums = view(tile.spare, dtype)
        x, last = sums + 12 * rows, packed.n_scores - n_last
        upcoming = next_rows = source.values + (row + rows) * reader.row_stride
        pace = min(128, 3 * lanes * reader.column_stride // (last // 4 + 1) + 1)
        for first in range(0, reader.n_columns, block):
            width, fetched = min(block, reader.n_columns - first), 0
            if call(loader, (source, row, first, width, view(x, np.uint8))) == REFUSED:
                return REFUSED
            for c in range(0, packed.n_scores, 4):
                weights, step = weights_of(packed, c, dtype, itemsize)
                for r in range(0, rows, 3 * lanes):
                    if reader.n_columns > WIDE:
                        upcoming, pace = tile.spare, 0
                    elif reader.row_stride < reader.column_stride:
                        # In Fortran order, each pass prefetches two more lines of every column.
                        upcoming = next_rows + (first * reader.column_stride + fetched)
                        pace = reader.column_stride if fetched < rows * reader.row_stride else 0
                        fetched += 128
                    work = rows, width, run, weights + first * step, step, pace
                    if n_last == 4 or c < last:
                        upcoming = _multiply(4, zero, x + r, sums + r, upcoming, work)
                    else:
                        upcoming = _multiply(n_last, zero, x + r, sums + r, upcoming, work)
                for k in range(4 if c < last else n_last):
                    for r in range(0, rows, 8):
                        total = totals + ((r >> 3) * stride + 8 * (c + k))
                        new = convert(load(sums + (k * rows + r), 8), total)
                        store(total, load(total, 8) + new if first else new)
        return 0

    return score_product
