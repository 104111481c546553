"""Lay a linear model's weights out as `scoring.linear_scorer` reads them."""

import numpy as np

from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.pointers import Doubles, view
from mojolearn.kernels.scoring import Table

SMALLEST_FLOAT32 = 2.0**-126


@inlined
def lanes_for(n_scores: int, itemsize: int) -> int:
    """The classes in one panel: 16, 32 or 64 bytes, so at most one cache line a column."""
    size = n_scores * itemsize
    return (16 if size <= 16 else 32 if size <= 32 else 64) // itemsize


@entry
def pack(weights: Doubles, first: int, n: int, spare: Doubles, quick: Table, exact: Table) -> int:
    """Write weights (classes, n) into n columns of both tables. Return whether all are finite.

    Probabilities depend only on differences between classes, so the float32 table holds each
    weight's distance from the middle of its column, and the largest distance as one more class.
    """
    n_classes, finite = exact.n_scores, True
    low, high = spare, spare + n
    for j in range(n):
        low[j] = high[j] = weights[j]
    for c in range(n_classes):
        for j in range(n):
            weight = weights[c * n + j]
            finite &= abs(weight) < np.inf
            low[j], high[j] = min(low[j], weight), max(high[j], weight)

    lanes = lanes_for(n_classes, 8)
    for panel in range(0, n_classes, lanes):
        out = view(exact.numbers, np.float64) + (panel * exact.width + first * lanes)
        for j in range(n):
            for lane in range(min(lanes, n_classes - panel)):
                out[j * lanes + lane] = weights[(panel + lane) * n + j]

    lanes = lanes_for(n_classes + 1, 4)
    for panel in range(0, n_classes + 1, lanes):
        narrow = view(quick.numbers, np.float32) + (panel * quick.width + first * lanes)
        for j in range(n):
            middle = (low[j] + high[j]) / 2
            for lane in range(min(lanes, n_classes - panel)):
                narrow[j * lanes + lane] = weights[(panel + lane) * n + j] - middle
            if n_classes - panel < lanes:
                # The floor covers weights that underflow float32.
                largest = max(high[j] - middle, middle - low[j], SMALLEST_FLOAT32)
                narrow[j * lanes + n_classes - panel] = largest
    return int(finite)
