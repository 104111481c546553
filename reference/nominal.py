"""A column of categories, known by their values: one die for each class.

    p_ck = (N_ck + alpha) / (N_c + alpha K)     K: how many categories training has seen

Here, as in the other kinds of column, N_c counts only the rows that have a value in this column.
"""

from typing import Any

import numpy as np

from reference.bayes import Array, log
from reference.cells import Cells, in_order, positions


class Nominal:
    """
    >>> column = Nominal(C=2)
    >>> column.add(np.array(["red", "red", "blue"]), W=np.array([[1, 0], [1, 0], [0, 1]]))
    >>> np.exp(column.log_p(alpha=1))  # blue and red: [0 + 1, 2 + 1] / 4 and [1 + 1, 0 + 1] / 3
    array([[0.25      , 0.75      ],
           [0.66666667, 0.33333333]])
    """

    def __init__(self, C: int) -> None:
        self.weight = np.zeros(C)  # N_c
        self.counts: dict[Any, Array] = {}  # N_ck, (C,) for each category

    def add(self, cells: Cells, W: Array) -> None:
        self.weight += W.sum(axis=0)
        for category, weights in zip(cells.tolist(), W, strict=True):
            self.counts[category] = self.counts.get(category, 0.0) + weights

    def categories(self) -> list[Any]:
        return in_order(set(self.counts))

    def log_p(self, alpha: float) -> Array:
        """Shape (C, K)."""
        counts = np.array([self.counts[category] for category in self.categories()]).T  # (C, K)
        return log(counts + alpha) - log(self.weight[:, None] + alpha * len(self.counts))

    def log_likelihood(self, cells: Cells, alpha: float) -> Array:
        """Shape (N, C). A category that training never saw says nothing."""
        nothing = np.zeros((len(self.weight), 1))  # at position -1
        return np.hstack([self.log_p(alpha), nothing]).T[positions(cells, self.categories())]
