"""Means and variances of groups that are put together, as batches or classes are."""

from reference.bayes import Array


def average(values: Array, weights: Array) -> Array:
    """The weighted average (D,) of the rows of values (N, D): sum of w x, over sum of w.

    Measuring from one of the rows keeps the digits of, say, timestamps, and gives a constant
    column exactly its value.
    """
    present = weights > 0
    share, values = weights[present] / weights.sum(), values[present]
    origin = values[share.argmax()]
    mean: Array = origin + share @ (values - origin)
    return mean


def pool(weights: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    """The mean and variance (D,) of G groups together, from each group's own (G, D).

    The variance is the average variance within the groups plus the variance of their means:

    >>> import numpy as np
    >>> pool(np.array([2.0, 2.0]), means=np.array([[1.0], [5.0]]), variances=np.ones((2, 1)))
    (array([3.]), array([5.]))
    """
    mean = average(means, weights)
    return mean, average(variances, weights) + average((means - mean) ** 2, weights)
