"""Scorers: turn rows of a tile into one score per class, without the prior.

A scorer takes (table, tile, scores, count, stride) and fills the rows listed in `scores.picks`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mojolearn.kernels.compiler import inlined, stage
from mojolearn.kernels.pointers import Bytes, Doubles, Int64s, prefetch, view
from mojolearn.kernels.tiles import LOOKAHEAD, Tile, upcoming_input
from mojolearn.kernels.vectors import convert, fma, load, scatter, select, splat, sum_lanes

CACHED_COLUMNS = 4096  # a panel of a wider table does not stay in the L2 cache
RUN = 64  # terms added in the table's precision before they move into a float64 total
# A term meets RUN / 4 roundings in its chain, two as the chains join, and one each as its weight
# and value become float32. One more covers second-order terms and the float64 total.
FLOAT32_ERROR = (RUN // 4 + 5) * 2.0**-24
FAR = 1e7  # a float64 sum this large can be off by 1e-7, which a float32 probability shows


class Table(NamedTuple):
    """A scorer and the numbers that it reads."""

    score: int  # the scorer's address; 0 for no table
    numbers: Bytes
    width: int  # columns, padding included
    n_scores: int


class Scores(NamedTuple):
    """A tile's scores, without the bias, and each row's two best with it.

    Scores lie in blocks of eight rows, class by class, so that vectors run along rows and are full
    at any number of classes.
    """

    values: Doubles
    picks: Int64s
    best: Doubles
    second: Doubles
    winner: Int64s


@inlined
def scores_of(scores: Scores, r: int, stride: int) -> Any:
    """Row r's scores, with class c at 8 * c. `stride` is the size of a block."""
    return scores.values + ((r >> 3) * stride + (r & 7))


@inlined
def _add_weight(chain: Any, weights: Any, values: Any, k: int) -> Any:
    return chain + weights


@inlined
def _add_product(chain: Any, weights: Any, values: Any, k: int) -> Any:
    return fma(weights, values[k], chain)


@inlined
def lanes_for(n_scores: int, itemsize: int) -> int:
    """The lanes of a panel for up to so many scores: 16, 32 or 64 bytes, at most a cache line."""
    size = n_scores * itemsize
    return (16 if size <= 16 else 32 if size <= 32 else 64) // itemsize


@stage
def linear_scorer(dtype: Any, last_lanes: int, has_values: bool) -> Callable[..., int]:
    """Sum value * weight over a row's terms. The table is panels of (width, lanes of classes)."""
    add = _add_product if has_values else _add_weight
    narrows = has_values and dtype is np.float32
    lanes = 64 // np.dtype(dtype).itemsize

    def score_linear(table: Table, tile: Tile, scores: Scores, count: int, stride: int) -> int:
        n_terms = tile.stops[scores.picks[count - 1]] + 3 & -4
        values = view(tile.spare, dtype) if narrows else view(tile.values, dtype)
        if narrows:
            for k in range(n_terms):
                # The error bound needs values of one sign. NaN sends the row to float64.
                values[k] = tile.values[k] if tile.values[k] >= 0 else np.nan
        last = (table.n_scores - 1) // lanes * lanes
        ahead = upcoming_input(tile, (last // lanes + 1) * n_terms // 4)
        work = table, tile, values, scores, count, stride
        for first in range(0, last, lanes):
            ahead = _score_panel(add, splat(dtype(0), lanes), first, work, ahead)
        _score_panel(add, splat(dtype(0), last_lanes), last, work, ahead)
        return 0

    return score_linear


@inlined
def _score_panel(add: Any, zero: Any, first: int, work: Any, ahead: Any) -> tuple[Any, int]:
    """Score as many classes, from `first`, as `zero` has lanes. Return how far prefetching got.

    Term k joins chain k % 4. Four chains hide the adder's latency and shorten the error bound,
    and the order depends on nothing but the row's own terms.
    """
    (table, tile, values, scores, count, stride), (upcoming, pace) = work, ahead
    panel, columns = view(table.numbers, values) + first * table.width, tile.columns
    weights = view(panel, zero)  # one vector for each column; tables are aligned for it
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
                if table.width > CACHED_COLUMNS:
                    for i in range(4):
                        prefetch(weights + columns[k + LOOKAHEAD + i])
                prefetch(upcoming)
                upcoming, k = upcoming + pace, k + 4
            total += convert((a + b) + (c + d), np.float64)
        scatter(scores_of(scores, r, stride) + 8 * first, 8, total)
    return upcoming, pace


@inlined
def _add_square(chain: Any, row: Any, mean: Any, scale: Any) -> Any:
    z = (mean - load(row, 8)) * scale
    return fma(z, z, chain)


@stage
def gaussian_scorer() -> Callable[..., int]:
    """-sum(((x - mean) * scale) ** 2), four rows at once. The table is (classes, 2, width)."""

    def score_gaussian(table: Table, tile: Tile, scores: Scores, count: int, stride: int) -> int:
        width = table.width
        upcoming, pace = upcoming_input(tile, count * table.n_scores * width // 32)
        for r in range(0, count, 4):  # rows are never picked: there is no quicker first pass
            row_a = tile.values + tile.starts[r]
            row_b = tile.values + tile.starts[min(r + 1, count - 1)]
            row_c = tile.values + tile.starts[min(r + 2, count - 1)]
            row_d = tile.values + tile.starts[min(r + 3, count - 1)]
            for label in range(table.n_scores):
                curve = view(table.numbers, np.float64) + 2 * label * width
                a = b = c = d = splat(0.0, 8)
                for j in range(0, width, 8):
                    mean, scale = load(curve + j, 8), load(curve + (width + j), 8)
                    a = _add_square(a, row_a + j, mean, scale)
                    b = _add_square(b, row_b + j, mean, scale)
                    c = _add_square(c, row_c + j, mean, scale)
                    d = _add_square(d, row_d + j, mean, scale)
                    prefetch(upcoming)
                    upcoming = upcoming + pace
                out = scores_of(scores, r, stride) + 8 * label
                out[0], out[1] = -sum_lanes(a), -sum_lanes(b)
                out[2], out[3] = -sum_lanes(c), -sum_lanes(d)
        return 0

    return score_gaussian


@stage
def far_row_scorer() -> Callable[..., int]:
    """Score rows that lie far from every class again, as differences from the leading class.

    A sentinel such as -9999 in a constant column adds 1e16 to each score, and rounding then wipes
    out the other features. Subtracted feature by feature, equal terms cancel exactly.
    """

    def score_far_rows(
        table: Table, tile: Tile, scores: Scores, count: int, stride: int, bias: Doubles
    ) -> int:
        for r in range(count):
            if scores.best[r] > -FAR:
                continue
            row, values = tile.values + tile.starts[r], scores_of(scores, r, stride)
            for _ in range(table.n_scores):  # the rounded scores may have named the wrong leader
                leader, scores.best[r] = scores.winner[r], -np.inf
                values[8 * table.n_scores] += values[8 * leader]
                for label in range(table.n_scores):
                    values[8 * label] = -_extra_distance(table, row, label, leader)
                    if values[8 * label] + bias[label] > scores.best[r]:
                        scores.winner[r], scores.best[r] = label, values[8 * label] + bias[label]
                if scores.winner[r] == leader:
                    break
        return 0

    return score_far_rows


@inlined
def _extra_distance(table: Table, row: Any, label: int, leader: int) -> Any:
    """The sum of z**2 - leader's z**2, each factored as a difference times a sum."""
    width, total = table.width, splat(0.0, 8)
    own = view(table.numbers, np.float64) + 2 * label * width
    leading = view(table.numbers, np.float64) + 2 * leader * width
    for j in range(0, width, 8):
        mean, scale = load(own + j, 8), load(own + (width + j), 8)
        lead_mean, lead_scale = load(leading + j, 8), load(leading + (width + j), 8)
        z, lead_z = (load(row + j, 8) - mean) * scale, (load(row + j, 8) - lead_mean) * lead_scale
        difference = select(scale == lead_scale, (lead_mean - mean) * scale, z - lead_z)
        total = fma(difference, z + lead_z, total)
    return sum_lanes(total)
