"""A pair's term: the log of how much more often a class shows two values together than apart."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from mojolearn.engine import log
from mojolearn.inputs.arrays import FloatArray
from mojolearn.tables.weighted.smoothing import bells, product

type Groups = NDArray[np.uint16]

N_RANGES, N_CATEGORIES = 12, 24  # for each side of a pair
NONE = 1000  # the group of a cell that is left out. It puts any pair's cell past the last.
IMAGINARY_ROWS = 1  # in each cell, which draw its term towards 0


def grouped(
    counts: FloatArray,
    is_ordered: bool,
    n_ranges: int = N_RANGES,
    n_categories: int = N_CATEGORIES,
    none: int = NONE,
) -> Groups:
    """Each bin's group, then `none`: ranges of equal weight, or the commonest and the rest."""
    sizes = counts.sum(axis=0)
    if not is_ordered:  # rounded, so that equal counts stay in their order
        groups = np.minimum(np.argsort(-sizes.round(6), kind="stable").argsort(), n_categories)
    elif len(sizes) <= n_ranges:
        groups = np.arange(len(sizes))
    else:
        ranges = ((sizes.cumsum() - sizes / 2) / sizes.sum() * n_ranges + 1e-9).astype(np.int64)
        groups = np.cumsum(np.diff(np.minimum(ranges, n_ranges - 1), prepend=ranges[0]) > 0)
    return np.append(groups, none).astype(np.uint16)


def n_groups(groups: Groups) -> int:
    return int(groups[:-1].max()) + 1


@cache
def _sharing(n: int, is_ordered: bool) -> FloatArray:
    """How much of a row counts in each other group: some in a neighbouring range, else none."""
    return np.ascontiguousarray(bells()[1, :n, :n]) if is_ordered and n > 2 else np.eye(n)


def pair_terms(
    counts: FloatArray, one_row: FloatArray, are_ordered: tuple[bool, bool]
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For (classes, groups, groups): the terms, those with a row left out, and the overall."""
    _, height, width = counts.shape
    down, across = _sharing(height, are_ordered[0]), _sharing(width, are_ordered[1])
    together = product(down, product(counts.reshape(-1, width), across[None]).reshape(counts.shape))
    first = (counts.sum(axis=2)[:, None] * down).sum(axis=2)[:, :, None]
    second = (counts.sum(axis=1)[:, None] * across).sum(axis=2)[:, None, :]
    total = counts.sum(axis=(1, 2), keepdims=True)

    def seen_and_expected(taken: FloatArray | float) -> tuple[FloatArray, FloatArray]:
        margins = np.maximum(first - taken, 0) * np.maximum(second - taken, 0)
        expected = margins / np.maximum(total - taken, 1e-9)
        return np.maximum(together - taken, 0) + IMAGINARY_ROWS, expected + IMAGINARY_ROWS

    seen, expected = seen_and_expected(0.0)
    seen_without, expected_without = seen_and_expected(one_row)
    overall = seen.sum(axis=0) / expected.sum(axis=0)
    return log(seen / expected), log(seen_without / expected_without), log(overall)
