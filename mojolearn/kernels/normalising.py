"""Finishers: turn a tile's ranked scores into the rows of one output.

A finisher takes (scores, count, stride, n_classes, out), with `out` at the tile's first row.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mojolearn.kernels.arithmetic import scalar_exp, scalar_log1p
from mojolearn.kernels.compiler import inlined, stage
from mojolearn.kernels.pointers import Bytes, view
from mojolearn.kernels.scoring import Scores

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
def joint_scores(scores: Scores, count: int, stride: int, n_classes: int, out: Any) -> None:
    shared = scores.values + n_classes * stride
    for r in range(count):
        for c in range(n_classes):
            out[r * n_classes + c] = scores.values[c * stride + r] + shared[r]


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
    for r in range(count):
        for c in range(n_classes):
            out[r * n_classes + c] = scores.values[c * stride + r] * scores.total[r]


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
    for r in range(count):
        for c in range(n_classes):
            out[r * n_classes + c] = scores.values[c * stride + r] - scores.total[r]
