"""The textbook distribution of each column, from MixedNB's sums."""

from collections.abc import Sequence

import numpy as np

from mojolearn.engine import log, row_sums
from mojolearn.inputs.arrays import FloatArray
from mojolearn.tables.family import Categories, Family
from mojolearn.tables.mixed.curves import BellCurves
from mojolearn.tables.mixed.rates import Rates
from mojolearn.tables.mixed.summaries import Summaries
from mojolearn.tables.reading.cells import Kind

NAMES = [Categories.name, BellCurves.name, Rates.name]


@np.errstate(over="ignore", invalid="ignore")  # the model's `check` has reported it
def families_of(statistics: Summaries, choices: Sequence[str | None], alpha: float) -> list[Family]:
    """A column that has had no value yet is, for now, categorical without a category."""
    names = np.array(
        [
            Categories.name if kind in (None, Kind.WORDS) else choice or BellCurves.name
            for kind, choice in zip(statistics.kinds, choices, strict=True)
        ]
    )
    words, measurements, counts = (np.flatnonzero(names == name) for name in NAMES)
    log_p = [_log_shares(statistics.category_counts(j), alpha) for j in words.tolist()]
    return [
        Categories(statistics, words, log_p, log_p),
        BellCurves(statistics, measurements, alpha),
        Rates(statistics, counts, alpha),
    ]


def _log_shares(counts: FloatArray, alpha: float) -> FloatArray:
    """p_cjk = (N_cjk + alpha) / (N_cj + alpha K_j)."""
    return log(counts + alpha) - log(row_sums(counts) + alpha * counts.shape[1])
