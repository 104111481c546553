"""Finishers: turn a tile's ranked scores into the rows of one output.

A finisher takes (scores, count, stride, n_classes, out), with `out` at the tile's first row.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mojolearn.kernels.arithmetic import scalar_exp, scalar_log1p
from mojolearn.kernels.compiler import inlined, stage
from mojolearn.kernels.pointers import Bytes, view
from mojolearn.kernels.scoring import Scores
from mojolearn.kernels.vectors import convert, load, scatter

Formula = Callable[[Scores, int, int, int, Any], None]


@stage
def finisher(formula: Formula, dtype: Any) -> Callable[..., int]:
    def finish(scores: Scores, count: int, stride: int, n_classes: int, out: Bytes) -> int:
        formula(scores, count, stride, n_classes, view(out, dtype))
        return 0

    return finish


@inlined
def winners(scores: Scores, count: int, stride: int, n_classes: int, out: Any) -> None:
    for r in range(count):
        out[r] = scores.winner[r]


@inlined
def _write(
    combine: Any, scores: Scores, per_row: Any, count: int, stride: int, n_classes: int, out: Any
) -> None:
    """out[r, c] = combine(value, per_row[r]), in blocks of classes that stay in the L1 cache."""
    whole_rows = count & -4
    for first in range(0, n_classes, 16):
        last = min(first + 16, n_classes)
        for r in range(0, whole_rows, 4):
            for c in range(first, last):
                four = combine(load(scores.values + (c * stride + r), 4), load(per_row + r, 4))
                scatter(out + (r * n_classes + c), n_classes, convert(four, out))
        for r in range(whole_rows, count):
            for c in range(first, last):
                out[r * n_classes + c] = combine(scores.values[c * stride + r], per_row[r])


@inlined
def joint_scores(scores: Scores, count: int, stride: int, n_classes: int, out: Any) -> None:
    shared = scores.values + n_classes * stride
    _write(operator.add, scores, shared, count, stride, n_classes, out)


@inlined
def probabilities(scores: Scores, count: int, stride: int, n_classes: int, out: Any) -> None:
    for r in range(count):
        scores.total[r] = 0.0
    for c in range(n_classes):
        values = scores.values + c * stride
        for r in range(count):
            values[r] = odds = scalar_exp(values[r] - scores.best[r])
            scores.total[r] += odds
    for r in range(count):
        scores.total[r] = 1.0 / scores.total[r]
    _write(operator.mul, scores, scores.total, count, stride, n_classes, out)


@inlined
def log_probabilities(scores: Scores, count: int, stride: int, n_classes: int, out: Any) -> None:
    # The winner's 1 stays out of the total, so that its log probability is -4.8e-30 and not 0.
    for r in range(count):
        scores.total[r] = 0.0
    for c in range(n_classes):
        values = scores.values + c * stride
        for r in range(count):
            values[r] = gap = values[r] - scores.best[r]
            scores.total[r] += scalar_exp(-np.inf if c == scores.winner[r] else gap)
    for r in range(count):
        scores.total[r] = scalar_log1p(scores.total[r])
    _write(operator.sub, scores, scores.total, count, stride, n_classes, out)
