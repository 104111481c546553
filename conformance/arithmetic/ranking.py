"""How well probabilities rank rows: each class's area under the ROC curve (AUC).

Probabilities that are all right to 1e-30 can still rank no better than chance, once they have
rounded to the same number.
"""

import numpy as np

from conformance.arithmetic.bounds import Array, Bounded

MOST_AUC_CHANGE = 1e-3


def areas(proba: Array, codes: Array, rivals: Array | None = None) -> Array:
    """For each class, the chance that one of its rows outranks a row of another. Ties count half.

    Those other rows have the probabilities in `rivals`, if given. A class with no pair gets 1/2.
    """
    n_rows, n_classes = proba.shape
    columns, rivals = np.arange(n_classes), proba if rivals is None else rivals
    # Complex numbers sort by their real part first, so that one sort serves every class.
    others = np.sort((columns + 1j * rivals.astype(float))[codes[:, None] != columns])
    own = codes + 1j * proba[np.arange(n_rows), codes].astype(float)
    n_own = np.bincount(codes, minlength=n_classes)
    n_others = n_rows - n_own
    first = n_others.cumsum() - n_others
    beaten = (others.searchsorted(own, "left") + others.searchsorted(own, "right")) / 2
    wins, pairs = np.bincount(codes, beaten - first[codes], n_classes), n_own * n_others
    return np.where(pairs, wins / np.maximum(pairs, 1), 0.5)


def bounded_areas(proba: Array, log_range: tuple[Array, Array], codes: Array) -> Bounded:
    """The reference's areas, and their doubt: rows whose ranges overlap may come in any order."""
    lowest, highest = np.exp(log_range[0]), np.exp(np.minimum(log_range[1], 1))
    lowest[lowest < np.finfo(float).tiny] = 0
    value = areas(proba, codes)
    doubt = np.maximum(areas(highest, codes, lowest) - value, value - areas(lowest, codes, highest))
    return Bounded(value, doubt)
