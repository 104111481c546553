"""Newton's method within bounds: machinery for `weighted.py`, with no naive Bayes in it."""

from collections.abc import Callable

import numpy as np

from reference.bayes import Array


def minimum(
    loss: Callable[[Array], float],
    derivatives: Callable[[Array], tuple[Array, Array]],
    start: Array,
    low: Array,
    high: Array,
) -> Array:
    """The lowest point of a convex loss, whose `derivatives` are its gradient and curvature.

    >>> bowl, slopes = lambda x: ((x - 3) ** 2).sum(), lambda x: (2 * (x - 3), 2 * np.eye(2))
    >>> minimum(bowl, slopes, np.zeros(2), np.zeros(2), high=np.array([1, 9]))
    array([1., 3.])
    """
    point, least = start, np.inf
    while True:
        gradient, curvature = derivatives(point)
        # A value that its own slope would push past a bound moves apart from the others.
        alone = point - gradient / curvature.diagonal()
        free = (low < alone) & (alone < high)
        coupled = np.outer(free, free) | np.eye(len(point), dtype=bool)
        step = np.linalg.solve(curvature * coupled, gradient)
        for length in 0.5 ** np.arange(30):
            trial = np.clip(point - length * step, low, high)
            if abs(trial - point).max() < 1e-9:  # the loss can no longer tell the two apart
                return np.asarray(trial)
            if (found := loss(trial)) < least:
                point, least = trial, found
                break
        else:
            return point


def of_log_loss(P: Array, W: Array, slopes: Array) -> tuple[Array, Array]:
    """Its gradient and curvature, given probabilities and targets (N, C) and slopes (N, C, K)."""
    row_weight, centred = W.sum(axis=1, keepdims=True), slopes - P[:, None, :] @ slopes
    spread = (np.sqrt(row_weight * P)[..., None] * centred).reshape(-1, slopes.shape[2])
    return np.tensordot(row_weight * P - W, slopes), spread.T @ spread
