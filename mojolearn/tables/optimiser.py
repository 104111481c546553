"""Minimise a smooth, convex function within bounds, by projected L-BFGS.

SciPy's version calls BLAS, whose sums differ from one CPU to the next. This one gives the same
bits everywhere.
"""

from collections.abc import Callable

import numpy as np

from mojolearn.inputs.arrays import FloatArray
from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.simd.pointers import Doubles

MEMORY = 30  # steps, from which the curvature is estimated
TOLERANCE = 1e-8  # it stops once two steps running each gain less than this share of the loss
MOST_STEPS, MOST_HALVINGS = 1000, 40


def minimum(
    objective: Callable[[FloatArray], tuple[float, FloatArray]],
    start: FloatArray,
    low: FloatArray,
    high: FloatArray,
    curvature: FloatArray,
    tolerance: float = TOLERANCE,
) -> FloatArray:
    """`objective` gives the loss and its gradient. `curvature` estimates the Hessian's diagonal."""
    point = np.clip(start, low, high)
    loss, gradient = objective(point)
    steps, changes = np.zeros((2, MEMORY, len(point)))
    n_kept = n_small_gains = 0
    for _ in range(MOST_STEPS):
        # A value stays at its bound for as long as the slope presses it there.
        is_free = ~np.where(gradient > 0, point <= low, point >= high)
        direction = gradient * is_free
        spare = np.empty(2 * MEMORY)
        _solve(direction, len(point), steps, changes, n_kept, curvature, spare)
        direction *= is_free
        for _ in range(MOST_HALVINGS):
            trial = np.clip(point - direction, low, high)
            step, (new_loss, new_gradient) = trial - point, objective(trial)
            if new_loss <= loss + 1e-4 * min((gradient * step).sum(), 0):
                break
            direction /= 2
        else:
            break
        change = (new_gradient - gradient) * (step != 0)
        if (step * change).sum() > 0:
            steps[n_kept % MEMORY], changes[n_kept % MEMORY] = step, change
            n_kept += 1
        n_small_gains = n_small_gains + 1 if loss - new_loss <= tolerance * max(loss, 1) else 0
        point, loss, gradient = trial, new_loss, new_gradient
        if n_small_gains == 2:
            break
    return point


@inlined
def _dot(a: Doubles, b: Doubles, n: int) -> float:
    total = 0.0
    for i in range(n):
        total += a[i] * b[i]
    return total


@entry
def _solve(
    vector: Doubles,
    n: int,
    steps: Doubles,
    changes: Doubles,
    n_kept: int,
    curvature: Doubles,
    spare: Doubles,
) -> None:
    """Divide the vector by the Hessian that the steps and their changes in gradient imply."""
    oldest, parts, products = max(n_kept - MEMORY, 0), spare, spare + MEMORY
    for newest_first in range(n_kept - 1, oldest - 1, -1):
        k = newest_first % MEMORY
        products[k] = _dot(steps + k * n, changes + k * n, n)
        parts[k] = _dot(steps + k * n, vector, n) / products[k]
        for i in range(n):
            vector[i] -= parts[k] * changes[k * n + i]
    scale = 1.0
    if n_kept:  # the latest step tells how far off the estimated curvature is
        k, size = (n_kept - 1) % MEMORY, 0.0
        for i in range(n):
            size += changes[k * n + i] * changes[k * n + i] / curvature[i]
        scale = products[k] / size
    for i in range(n):
        vector[i] *= scale / curvature[i]
    for oldest_first in range(oldest, n_kept):
        k = oldest_first % MEMORY
        part = parts[k] - _dot(changes + k * n, vector, n) / products[k]
        for i in range(n):
            vector[i] += part * steps[k * n + i]
