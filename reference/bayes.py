"""Bayes' rule, in logarithms.

    P(c | x) = P(c) P(x | c) / P(x)        posterior = prior * likelihood / evidence

A likelihood is a product of many small numbers and soon underflows to 0, so we add logs
instead. The *joint score* of class c is log P(c) + log P(x | c).
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def log(values: ArrayLike) -> Array:
    """The natural log, where log 0 = -inf is an answer ("impossible") and not a mistake."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(values, dtype=np.float64))


def log_prior(class_count: Array, given: Array | None = None, learn: bool = True) -> Array:
    """log P(c), shape (C,): as given, else each class's share of the weight, else uniform.

    >>> np.exp(log_prior(np.array([3.0, 1.0])))
    array([0.75, 0.25])
    """
    if given is not None:
        return log(given)
    if learn and class_count.any():
        return log(class_count) - log(class_count.sum())  # P(c) = N_c / N
    return np.full(len(class_count), -log(len(class_count)))  # P(c) = 1 / C


def log_posterior(joint: Array) -> Array:
    """log P(c | x) from joint scores. Both have shape (N, C).

    The evidence P(x) is the sum of exp(joint) over the classes. Joint probabilities of 3/100
    and 1/100 give posteriors of 3/4 and 1/4:

    >>> np.exp(log_posterior(np.log([[0.03, 0.01]])))
    array([[0.75, 0.25]])
    """
    # Only differences between scores matter. Measuring from the winner keeps exp() in range.
    gap = joint - joint.max(axis=1, keepdims=True)  # (N, C), 0 for the winner
    is_winner = np.arange(joint.shape[1]) == joint.argmax(axis=1, keepdims=True)  # (N, C)
    losers = np.where(is_winner, 0.0, np.exp(gap)).sum(axis=1, keepdims=True)  # (N, 1)
    # The winner's own term is exp(0) = 1. log1p keeps a tiny `losers` that 1 + losers would lose.
    posterior: Array = gap - np.log1p(losers)
    return posterior
