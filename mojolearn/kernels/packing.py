"""Lay a linear model's weights out as `scoring.linear_scorer` reads them."""

import numpy as np

from mojolearn.kernels.compiler import entry
from mojolearn.kernels.pointers import Doubles, view
from mojolearn.kernels.scoring import Table, lanes_for

SMALLEST_FLOAT32 = 2.0**-126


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

    for panel in range(0, n_classes, 8):
        lanes = lanes_for(n_classes - panel, 8)
        out = view(exact.numbers, np.float64) + (panel * exact.width + first * lanes)
        for j in range(n):
            for lane in range(min(lanes, n_classes - panel)):
                out[j * lanes + lane] = weights[(panel + lane) * n + j]

    for panel in range(0, n_classes + 1, 16):
        lanes = lanes_for(n_classes + 1 - panel, 4)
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
