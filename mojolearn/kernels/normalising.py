"""Finishers: turn a tile's ranked scores into the rows of one output.

A finisher takes (scores, count, stride, bias, n_classes, out), with `out` at the tile's first row.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mojolearn.kernels.arithmetic import (
    EXP_SCALE,
    EXP_SERIES,
    SHORT_EXP_SERIES,
    scalar_log1p,
    scaled_exp,
)
from mojolearn.kernels.compiler import inlined, stage
from mojolearn.kernels.pointers import Bytes, Doubles, view
from mojolearn.kernels.scoring import Scores, scores_of
from mojolearn.kernels.vectors import convert, lane, load, scatter, select, splat, store


class Block(NamedTuple):
    """Up to eight rows, one in each lane."""

    values: Any  # class c is at 8 * c
    bias: Any
    n_classes: int
    n_rows: int
    best: Any
    winner: Any


Formula = Callable[[Block, Callable[[Any], Any], Any], None]  # (block, EXP_SCALE * exp, out)


@inlined
def _odds_for_float64(gap: Any) -> Any:
    return scaled_exp(gap, EXP_SERIES)


@inlined
def _odds_for_float32(gap: Any) -> Any:
    return scaled_exp(select(gap > -708.0, gap, -np.inf), SHORT_EXP_SERIES)


@stage
def finisher(formula: Formula, dtype: Any) -> Callable[..., int]:
    odds_of = _odds_for_float64 if dtype is np.float64 else _odds_for_float32
    per_class = formula is not winners

    def finish(
        scores: Scores, count: int, stride: int, bias: Doubles, n_classes: int, out: Bytes
    ) -> int:
        for r in range(0, count, 8):
            ranks = load(scores.best + r, 8), load(scores.winner + r, 8)
            block = Block(scores_of(scores, r, stride), bias, n_classes, min(count - r, 8), *ranks)
            formula(block, odds_of, view(out, dtype) + (r * n_classes if per_class else r))
        return 0

    return finish


@inlined
def _score(block: Block, c: int) -> Any:
    return load(block.values + 8 * c, 8) + block.bias[c]


@inlined
def _write(block: Block, out: Any, stride: int, vector: Any) -> None:
    if block.n_rows == 8:
        scatter(out, stride, vector)
    else:
        for r in range(block.n_rows):
            out[r * stride] = lane(vector, r)


@inlined
def _write_classes(block: Block, combine: Any, per_row: Any, out: Any) -> None:
    for c in range(block.n_classes):
        combined = combine(load(block.values + 8 * c, 8), per_row)
        _write(block, out + c, block.n_classes, convert(combined, out))


@inlined
def winners(block: Block, odds_of: Any, out: Any) -> None:
    _write(block, out, 1, block.winner)


@inlined
def joint_scores(block: Block, odds_of: Any, out: Any) -> None:
    shared = load(block.values + 8 * block.n_classes, 8)
    for c in range(block.n_classes):
        _write(block, out + c, block.n_classes, convert(_score(block, c) + shared, out))


@inlined
def probabilities(block: Block, odds_of: Any, out: Any) -> None:
    total = splat(0.0, 8)
    for c in range(block.n_classes):
        odds = odds_of(_score(block, c) - block.best)
        store(block.values + 8 * c, odds)
        total += odds
    _write_classes(block, operator.mul, splat(1.0, 8) / total, out)


@inlined
def log_probabilities(block: Block, odds_of: Any, out: Any) -> None:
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
