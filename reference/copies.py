"""How many observations a set of equal rows stands for.

`WeightedNB` judges each row by the others. A copy of the row, left in, would vouch for it, and a
column of noise would look perfect. So equal rows with one label form a *pool*, and copies are left
out together. But in a table of frequencies, 300 equal rows are 300 observations. Two signs tell:

1. A class has many pools, and every size is a multiple of one number. That many are one copy.
2. A pool is *unlikely*: by the columns' own frequencies, a second such row would hardly come by
   chance. The sizes of a class's unlikely pools then show how often its rows were copied.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from reference.bayes import Array
from reference.cells import Cells, is_present

MANY_POOLS, FEW_POOLS, UNLIKELY = 20, 10, 0.05


def pooled(X: Cells, W: Array) -> tuple[Cells, Array, Array]:
    """One row for each pool, its weight in its class (P, C), and its observations (P,).

    Whole weights repeat rows. Each class's weights are scaled to add up to its observations, so
    balancing the classes moves the priors and nothing else.

    >>> X, W = np.array([["a"], ["a"], ["b"]], object), np.array([[200.0], [100], [100]])
    >>> pooled(X, W)[2]  # a table of frequencies
    array([300., 100.])
    >>> pooled(np.c_[:30.0], np.full((30, 1), 5.0))[2].max().item()  # every row five times
    1.0
    """
    X, W = np.where(is_present(X), X, np.array(None))[W.any(axis=1)], W[W.any(axis=1)]
    are_whole = not (W % 1).any() and W.sum() < 2**53
    numbers: dict[tuple[object, ...], int] = {}
    rows = zip(X.tolist(), W.argmax(axis=1), strict=True)
    pool = np.array([numbers.setdefault((*row, label), len(numbers)) for row, label in rows])
    X = X[np.unique(pool, return_index=True)[1]]
    sizes = np.bincount(pool, W.sum(axis=1) if are_whole else np.ones(len(pool))).astype(float)
    W = np.column_stack([np.bincount(pool, weights) for weights in W.T])
    repeats = observations(X, W.argmax(axis=1), sizes)
    totals = np.where(W.any(axis=0), W.sum(axis=0), 1)
    return X, W / totals * (repeats @ (W > 0)), repeats


def observations(X: Cells, labels: NDArray[np.intp], sizes: Array) -> Array:
    chance = np.ones(len(X))
    for column in X.T.tolist():
        frequency = Counter(column)
        chance *= [frequency[cell] / len(X) for cell in column]
    is_unlikely = np.bincount(labels)[labels] * chance < UNLIKELY
    found = sizes.astype(float)
    for c in np.unique(labels):
        own = labels == c
        if own.sum() >= MANY_POOLS:
            found[own] /= np.gcd.reduce(sizes[own].astype(int))
        if is_unlikely.sum() >= MANY_POOLS and (own & is_unlikely).any():
            telling = np.sort(found[own & is_unlikely])
            usual = telling[(len(telling) - 1) // 2]
            # Copying befalls many rows alike. The few largest pools are real.
            most = max(usual, telling[-FEW_POOLS:][0])
            if most == 2 and (telling > 1).sum() < 2 * UNLIKELY * len(telling):
                most = usual  # chance alone makes so many pairs
            found[own] = np.maximum(found[own] / np.where(is_unlikely[own], most, usual), 1)
    return found
