"""A column of measurements: one bell curve for each class.

    mean     = the class's own, m_c
    variance = (N_c v_c + alpha v) / (N_c + alpha)     v: the column's variance over all classes

That is alpha imaginary rows, spread as widely as the whole column. So the column's unit does not
matter, and a class with a single row still has a curve.
"""

import numpy as np

from reference import cells as checked
from reference.bayes import Array, log
from reference.cells import Cells
from reference.checks import require
from reference.pooling import average, pool

SMALLEST = np.finfo(np.float64).tiny  # below it, a variance has lost its digits


class Normal:
    """
    >>> column = Normal(C=2)
    >>> column.add(np.array([0, 2, 4, 6], object), W=np.array([[1, 0], [1, 0], [0, 1], [0, 1]]))
    >>> column.curves(alpha=2)  # v_c = 1 and v = 5, so the variance is (2 * 1 + 2 * 5) / 4
    (array([1., 5.]), array([3., 3.]))
    """

    def __init__(self, C: int) -> None:
        self.weight, self.mean, self.variance = np.zeros((3, C))  # N_c, m_c and v_c

    def add(self, cells: Cells, W: Array) -> None:
        x = checked.numbers(cells)
        for c in np.flatnonzero(W.any(axis=0)):
            mean = average(x, W[:, c])
            variance = average((x - mean) ** 2, W[:, c])
            if self.weight[c] > 0:  # a later batch joins the earlier ones
                weights = np.array([self.weight[c], W[:, c].sum()])
                means, variances = [self.mean[c], mean], [self.variance[c], variance]
                mean, variance = pool(weights, np.array(means), np.array(variances))
            self.mean[c], self.variance[c] = mean, variance
        self.weight += W.sum(axis=0)

    def curves(self, alpha: float) -> tuple[Array, Array]:
        """The means and variances, each (C,). A class without a value takes the column's."""
        mean, variance = pool(self.weight, self.mean, self.variance)
        total = self.weight + alpha
        smoothed = self.weight / total * self.variance + alpha / total * variance
        return np.where(self.weight > 0, self.mean, mean), smoothed

    def log_likelihood(self, cells: Cells, alpha: float) -> Array:
        """Shape (N, C). A constant column says nothing."""
        x, (mean, variance) = checked.numbers(cells)[:, None], self.curves(alpha)
        if not (self.variance.any() or np.ptp(mean)):
            return np.zeros((len(x), len(mean)))
        require(variance >= SMALLEST, "A column varies too little for float64.")
        return -0.5 * (log(2 * np.pi) + log(variance) + ((x - mean) / np.sqrt(variance)) ** 2)
