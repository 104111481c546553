"""Cut numbers into bins, and turn a column's counts into smooth probabilities.

`reference/histogram.py` states the same recipe at more length.
"""

import numpy as np

from mojolearn.inputs.arrays import FloatArray
from mojolearn.tables.weighted.binning import MOST_BINS

WIDTHS = np.array([0.7, 1.5, 3, 6, 12])  # in bins
IMAGINARY_ROWS = 2
_DISTANCES = np.subtract.outer(np.arange(MOST_BINS), np.arange(MOST_BINS))
_BELLS = np.array([np.eye(MOST_BINS), *np.exp(-0.5 * (_DISTANCES / WIDTHS[:, None, None]) ** 2)])


def bin_edges(values: FloatArray, repeats: FloatArray | None) -> FloatArray:
    """Cuts halfway between neighbouring values: all of them, or those just above the quantiles."""
    if repeats is None:
        ordered = np.sort(values)
    else:
        order = np.flatnonzero(repeats)
        order = order[values[order].argsort()]
        ordered, repeats = values[order], repeats[order]
    ordered = ordered[: ordered.searchsorted(np.nan)]  # NaN sorts last
    steps = ordered[1:] != ordered[:-1]
    if np.count_nonzero(steps) < MOST_BINS:
        (above,) = steps.nonzero()
        above += 1
    else:
        levels = np.arange(1, MOST_BINS) / MOST_BINS
        if repeats is None:
            ranks = np.ceil(levels * len(ordered)).astype(np.intp) - 1
        else:
            up_to = repeats[: len(ordered)].cumsum()
            ranks = up_to.searchsorted(levels * up_to[-1])
        above = np.unique(ordered.searchsorted(ordered[ranks], side="right"))
        above = above[above < len(ordered)]
    low, high = ordered[above - 1], ordered[above]
    halfway = low / 2 + high / 2
    return np.asarray(np.where(halfway < high, halfway, low))


def category_probabilities(counts: FloatArray, one_row: FloatArray) -> FloatArray:
    """p_ck, then the same with one row of class c taken out of bin k: (2, classes, bins)."""
    return _estimate(counts, counts, one_row, one_row)


def bin_probabilities(counts: FloatArray, one_row: FloatArray, prior: FloatArray) -> FloatArray:
    """The same after sharing each row out among nearby bins.

    The widths are averaged, each by the leave-one-out probability that it gives to the labels.
    """
    n_bins = counts.shape[1]
    sharing = _BELLS[:, :n_bins, :n_bins] * counts.sum(axis=0)
    sharing /= sharing.sum(axis=2, keepdims=True)
    shared, kept = counts @ sharing, one_row * sharing.diagonal(axis1=1, axis2=2)[:, None]
    joint, own = prior[:, None] * _estimate(counts, shared, one_row, kept)
    rivals = joint.sum(axis=1, keepdims=True) - joint
    seen = counts > 0
    fits = -(np.log1p(rivals[:, seen] / own[:, seen]) * counts[seen]).sum(axis=1)
    shares = np.exp(fits - fits.max())[:, None, None]
    shares /= shares.sum()
    return _estimate(counts, (shares * shared).sum(axis=0), one_row, (shares * kept).sum(axis=0))


def _estimate(
    counts: FloatArray, shared: FloatArray, one_row: FloatArray, kept: FloatArray
) -> FloatArray:
    """Of the `one_row` that is taken out, the part `kept` was in its own bin."""
    imaginary = shared.sum(axis=-2, keepdims=True) * (IMAGINARY_ROWS / counts.sum())
    total = counts.sum(axis=1, keepdims=True) + IMAGINARY_ROWS
    others = np.maximum(shared - kept, 0)
    return np.array([(shared + imaginary) / total, (others + imaginary) / (total - one_row)])
