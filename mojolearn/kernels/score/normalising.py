"""Finishers: turn a tile's ranked scores into the rows of one output.

A finisher takes (scores, count, stride, bias, n_classes, out, row_bytes), with `out` at the tile's
first row.
"""

import operator
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.score.scores import Scores, scores_of
from mojolearn.kernels.simd.arithmetic import (
    EXP_SCALE,
    EXP_SERIES,
    SHORT_EXP_SERIES,
    scalar_log1p,
    scaled_exp,
)
from mojolearn.kernels.simd.lanes import (
    Vector,
    convert,
    lane,
    load,
    load_square,
    scatter,
    select,
    splat,
    store,
    store_transposed,
)
from mojolearn.kernels.simd.pointers import Bytes, Doubles, Pointer, prefetch, view


class Result(StrEnum):
    WINNERS = "the index of each row's best class"
    PROBABILITIES = "the softmax of the scores"
    LOG_PROBABILITIES = "its log"
    JOINT_SCORES = "the scores as they are"
    PARTIAL_SUMS = "the scores without the bias, then the part that all classes share"


class Block(NamedTuple):
    """Up to eight rows, one in each lane."""

    values: Doubles  # class c is at 8 * c
    bias: Doubles
    n_classes: int
    n_rows: int
    best: Vector
    winner: Vector


type Odds = Callable[[Vector], Vector]  # EXP_SCALE * exp
Writer = Callable[[Block, Odds, Pointer], None]


@inlined
def _odds_for_float64(gap: Vector) -> Vector:
    return scaled_exp(gap, EXP_SERIES)


@inlined
def _odds_for_rough_scores(gap: Vector) -> Vector:
    return scaled_exp(gap, SHORT_EXP_SERIES)


@inlined
def _odds_for_float32(gap: Vector) -> Vector:
    return scaled_exp(select(gap > -708.0, gap, -np.inf), SHORT_EXP_SERIES)


@stage
def finisher(result: Result, dtype: type, is_rough: bool) -> Stage:
    """Rough scores, which may be summed in float32, need no more than float32's digits of exp."""
    odds_of = _odds_for_rough_scores if is_rough else _odds_for_float64
    odds_of = odds_of if dtype is np.float64 else _odds_for_float32
    write = WRITERS[result]

    def finish(
        scores: Scores,
        count: int,
        stride: int,
        bias: Doubles,
        n_classes: int,
        out: Bytes,
        row_bytes: int,
    ) -> int:
        for r in range(0, count, 8):
            block = Block(
                values=scores_of(scores, r, stride),
                bias=bias,
                n_classes=n_classes,
                n_rows=min(count - r, 8),
                best=load(scores.best + r, 8),
                winner=load(scores.winner + r, 8),
            )
            write(block, odds_of, view(out + r * row_bytes, dtype))
        return 0

    return finish


@inlined
def _score(block: Block, c: int) -> Vector:
    return load(block.values + 8 * c, 8) + block.bias[c]


@inlined
def _write(block: Block, out: Pointer, stride: int, vector: Vector) -> None:
    if block.n_rows == 8:
        scatter(out, stride, vector)
    else:
        for r in range(block.n_rows):
            out[r * stride] = lane(vector, r)


@inlined
def _write_classes(
    block: Block, combine: Callable[..., Vector], per_row: Vector, out: Pointer
) -> None:
    n = block.n_classes
    if block.n_rows < 8 or n < 8:
        for c in range(n):
            _write(block, out + c, n, convert(combine(load(block.values + 8 * c, 8), per_row), out))
        return
    store(block.values + 8 * (n + 1), per_row)
    repeated = load_square(block.values + 8 * (n + 1), 0)
    for first in range(0, n, 8):
        c = min(first, n - 8)  # the last eight overlap those before them
        square = combine(load(block.values + 8 * c, 64), repeated)
        store_transposed(out + c, n, convert(square, out))


@inlined
def _winners(block: Block, odds_of: Odds, out: Pointer) -> None:
    _write(block, out, 1, block.winner)


@inlined
def _joint_scores(block: Block, odds_of: Odds, out: Pointer) -> None:
    for c in range(block.n_classes):
        store(block.values + 8 * c, _score(block, c))
    _write_classes(block, operator.add, load(block.values + 8 * block.n_classes, 8), out)


@inlined
def _partial_sums(block: Block, odds_of: Odds, out: Pointer) -> None:
    for c in range(block.n_classes + 1):
        _write(block, out + c, block.n_classes + 1, load(block.values + 8 * c, 8))


@inlined
def _probabilities(block: Block, odds_of: Odds, out: Pointer) -> None:
    total = splat(0.0, 8)
    for c in range(block.n_classes):
        prefetch(out + 8 * c)
        odds = odds_of(_score(block, c) - block.best)
        store(block.values + 8 * c, odds)
        total += odds
    _write_classes(block, operator.mul, splat(1.0, 8) / total, out)


@inlined
def _log_probabilities(block: Block, odds_of: Odds, out: Pointer) -> None:
    # The winner's 1 stays out of the total, so that its log probability is -4.8e-30 and not 0.
    total = splat(0.0, 8)
    for c in range(block.n_classes):
        gap = _score(block, c) - block.best
        store(block.values + 8 * c, gap)
        total += select(block.winner == c, 0.0, odds_of(gap))
    logs = block.values + 8 * block.n_classes
    store(logs, total * (1 / EXP_SCALE))
    for r in range(8):
        logs[r] = scalar_log1p(logs[r])
    _write_classes(block, operator.sub, load(logs, 8), out)


WRITERS: dict[Result, Writer] = {
    Result.WINNERS: _winners,
    Result.PROBABILITIES: _probabilities,
    Result.LOG_PROBABILITIES: _log_probabilities,
    Result.JOINT_SCORES: _joint_scores,
    Result.PARTIAL_SUMS: _partial_sums,
}
