"""A column that counts events, such as visits in a year: one rate for each class.

    rate         = (sum of x over class c + alpha r) / (N_c + alpha)     r: the column's mean
    log P(x | c) = x log(rate) - rate - log(x!)

We leave out log(x!). It is the same for every class, so Bayes' rule cancels it.
"""

import numpy as np

from reference import cells as checked
from reference import checks
from reference.bayes import Array, log
from reference.cells import Cells
from reference.normal import SMALLEST


class Poisson:
    """
    >>> column = Poisson(C=2)
    >>> column.add(np.array([0, 0, 3, 9], object), W=np.array([[1, 0], [1, 0], [0, 1], [0, 1]]))
    >>> column.rate(alpha=1)  # r = 3, so (0 + 3) / 3 and (12 + 3) / 3
    array([1., 5.])
    """

    def __init__(self, C: int) -> None:
        self.weight, self.total = np.zeros((2, C))  # N_c, and the sum of x

    def add(self, cells: Cells, W: Array) -> None:
        self.total += checks.counts(checked.numbers(cells)) @ W
        self.weight += W.sum(axis=0)

    def rate(self, alpha: float) -> Array:
        """Shape (C,)."""
        rate: Array = self.total + alpha * (self.total.sum() / self.weight.sum())
        return rate / (self.weight + alpha)

    def log_likelihood(self, cells: Cells, alpha: float) -> Array:
        """Shape (N, C). A column of zeros says nothing."""
        x, rate = checks.counts(checked.numbers(cells))[:, None], self.rate(alpha)
        if not self.total.any():
            return np.zeros((len(x), len(rate)))
        return x * log(np.maximum(rate, SMALLEST)) - rate
