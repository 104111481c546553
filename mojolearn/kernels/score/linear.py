"""Scores that are a sum of value * weight over a row's terms."""

from collections.abc import Callable

import numpy as np

from mojolearn.kernels.compiler import Address, Stage, entry, inlined, stage
from mojolearn.kernels.read.csc import Rows, walk_column
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.read.tiles import LOOKAHEAD, REFUSED, Source, Tile, upcoming_input
from mojolearn.kernels.read.value_tests import Accepts
from mojolearn.kernels.score.panels import PANEL_BYTES, last_panel, panel_at, weights_of
from mojolearn.kernels.score.scores import PackedWeights, Scores, scores_of
from mojolearn.kernels.simd.lanes import (
    Vector,
    convert,
    fma,
    load,
    load_first,
    scatter,
    splat,
    store,
)
from mojolearn.kernels.simd.pointers import Bytes, Doubles, Pointer, call, prefetch, view

CACHED_COLUMNS = 4096  # a wider panel does not stay in the L2 cache
RUN = 64  # terms added in the weights' precision before they move into a float64 total
# A term meets RUN / 4 roundings in its partial sum, two as the four join, and one each as its
# weight and value become float32. One more covers second-order terms and the float64 total.
FLOAT32_ERROR = (RUN // 4 + 5) * 2.0**-24


@inlined
def _add_weight(total: Vector, weights: Vector, values: Pointer, k: int) -> Vector:
    return total + weights


@inlined
def _add_product(total: Vector, weights: Vector, values: Pointer, k: int) -> Vector:
    return fma(weights, values[k], total)


@stage
def linear_scorer(dtype: type, last_lanes: int, has_values: bool, has_many_panels: bool) -> Stage:
    add = _add_product if has_values else _add_weight
    narrows = has_values and dtype is np.float32
    itemsize = np.dtype(dtype).itemsize
    lanes = PANEL_BYTES // itemsize

    def score_linear(
        packed: PackedWeights, tile: Tile, scores: Scores, count: int, stride: int
    ) -> int:
        n_terms = tile.stops[scores.picks[count - 1]] + 3 & -4
        values = view(tile.spare, dtype) if narrows else view(tile.values, dtype)
        if narrows:
            for k in range(n_terms):
                # The error bound needs values of one sign. NaN sends the row to float64.
                values[k] = tile.values[k] if tile.values[k] >= 0 else np.nan
        last = last_panel(packed.n_scores, itemsize)[0]
        ahead = upcoming_input(tile, (last // lanes + 1) * n_terms // 4)
        work = packed, tile, values, scores, count, stride
        if has_many_panels:  # otherwise this is not even compiled
            for first in range(0, last, lanes):
                ahead = _score_panel(add, splat(dtype(0), lanes), first, work, ahead)
        _score_panel(add, splat(dtype(0), last_lanes), last, work, ahead)
        return 0

    return score_linear


@inlined
def _score_panel(
    add: Callable[..., Vector],
    zero: Vector,
    first: int,
    work: tuple[PackedWeights, Tile, Pointer, Scores, int, int],
    ahead: tuple[Bytes, int],
) -> tuple[Bytes, int]:
    """Score as many classes, from `first`, as `zero` has lanes. Return how far prefetching got.

    Term k joins partial sum k % 4. Four of them hide the adder's latency and shorten the error
    bound, and the order depends on nothing but the row's own terms.
    """
    (packed, tile, values, scores, count, stride), (upcoming, pace) = work, ahead
    panel, columns = panel_at(packed, first, values), tile.columns
    weights = view(panel, zero)  # one vector for each column; panels are aligned for it
    for pick in range(count):
        r = scores.picks[pick]
        k, stop, total = tile.starts[r], tile.stops[r], convert(zero, np.float64)
        while k < stop:
            a = b = c = d = zero
            run_end = min(k + RUN, stop)
            while k < run_end:
                a = add(a, weights[columns[k]], values, k)
                b = add(b, weights[columns[k + 1]], values, k + 1)
                c = add(c, weights[columns[k + 2]], values, k + 2)
                d = add(d, weights[columns[k + 3]], values, k + 3)
                if packed.width > CACHED_COLUMNS:
                    for i in range(4):
                        prefetch(weights + columns[k + LOOKAHEAD + i])
                prefetch(upcoming)
                upcoming, k = upcoming + pace, k + 4
            total += convert((a + b) + (c + d), np.float64)
        scatter(scores_of(scores, r, stride) + 8 * first, 8, total)
    return upcoming, pace


@inlined
def _add_to_row(work: tuple[Doubles, Vector], row: int, value: float) -> None:
    sums, weights = work
    store(sums + 8 * row, fma(weights, value, load(sums + 8 * row, 8)))


@stage
def column_scorer(dtype: type, accepts: Accepts, row_format: RowFormat, index_dtype: type) -> Stage:
    """For CSC in fast mode: each entry adds to the float64 sums of its own row."""
    has_values = row_format is RowFormat.COUNTS

    def score_by_column(
        source: Source, packed: PackedWeights, rows: Rows, spare: Doubles, out: Doubles
    ) -> int:
        """Fill these rows of `out` with PARTIAL_SUMS. `spare` holds eight values for each."""
        sums, n = spare + -8 * rows.first, packed.n_scores
        for first in range(0, n, 8):
            weights, step = weights_of(packed, first, np.float64, 8)
            for row in range(rows.first, rows.last):
                store(sums + 8 * row, splat(0.0, 8))
            for j in range(source.reader.n_columns):
                work = sums, load_first(weights + j * step, step, 8)
                reading = dtype, index_dtype, accepts, has_values
                if not walk_column(_add_to_row, work, source, j, rows, reading):
                    return REFUSED
            for row in range(rows.first, rows.last):
                for c in range(first, min(first + 8, n)):
                    out[row * (n + 1) + c] = sums[8 * row + c - first]
        return 0

    return score_by_column


@entry
def score_columns(
    address: Address,
    source: Source,
    packed: PackedWeights,
    rows: Rows,
    spare: Doubles,
    out: Doubles,
) -> int:
    status: int = call(address, (source, packed, rows, spare, out))
    return status
