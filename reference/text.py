"""A column of text, by the textbook: each class is a die whose faces are words.

    p_cj = (N_cj + alpha) / (N_c + alpha V)     N_cj: how often class c used word j

N_c counts all the words of class c, and V the distinct words of all classes. That is a column of
categories (``nominal.py``) in which one cell holds many values.
"""

import numpy as np

from reference.bayes import Array
from reference.cells import Cells, texts
from reference.nominal import Nominal
from reference.words import words


class Text:
    """
    >>> column = Text(C=2)
    >>> column.add(np.array(["See you", "Win, win!"]), W=np.eye(2))
    >>> np.exp(column.log_likelihood(np.array(["win a prize"]), alpha=1))  # 0 + 1 and 2 + 1, of 5
    array([[0.2, 0.6]])
    """

    def __init__(self, C: int) -> None:
        self.die = Nominal(C)
        self.weight = self.die.weight  # N_c

    def add(self, cells: Cells, W: Array) -> None:
        for text, weights in zip(texts(cells), W, strict=True):
            found = np.array(words(text), object)
            self.die.add(found, np.tile(weights, (len(found), 1)))

    def log_likelihood(self, cells: Cells, alpha: float) -> Array:
        """Shape (N, C). A word that training never saw says nothing."""
        total = np.zeros((len(cells), len(self.weight)))
        if self.die.counts:
            log_p = dict(zip(self.die.categories(), self.die.log_p(alpha).T, strict=True))
            for i, text in enumerate(texts(cells)):
                total[i] = sum(log_p[word] for word in words(text) if word in log_p)
        return total
