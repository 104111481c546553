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
from mojolearn.tables.text.column import Text
from mojolearn.tables.text.likelihood import Likelihood

NAMES = [Categories.name, BellCurves.name, Rates.name, Text.name]


def families_of(
    statistics: Summaries, choices: Sequence[str | None], alpha: float
) -> list[Family | Text]:
    n_classes = len(statistics.class_count)
    texts = [
        Text(j, Likelihood(counts, alpha), n_classes)
        for j, counts in enumerate(statistics.texts)
        if counts
    ]
    others = _of_cells(statistics, choices, alpha) if len(texts) < len(choices) else []
    return [*others, *texts]


@np.errstate(over="ignore", invalid="ignore")  # the model's `check` has reported it
def _of_cells(statistics: Summaries, choices: Sequence[str | None], alpha: float) -> list[Family]:
    """A column that has had no value yet is, for now, categorical without a category."""
    by_kind = {None: Categories.name, Kind.WORDS: Categories.name, Kind.TEXT: Text.name}
    names = np.array(
        [
            by_kind.get(kind) or choice or BellCurves.name
            for kind, choice in zip(statistics.kinds, choices, strict=True)
        ]
    )
    words, measurements, counts, _ = (np.flatnonzero(names == name) for name in NAMES)
    log_p = [_log_shares(statistics.category_counts(j), alpha) for j in words.tolist()]
    return [
        Categories(statistics, words, log_p, log_p),
        BellCurves(statistics, measurements, alpha),
        Rates(statistics, counts, alpha),
    ]


def _log_shares(counts: FloatArray, alpha: float) -> FloatArray:
    """p_cjk = (N_cjk + alpha) / (N_cj + alpha K_j)."""
    return log(counts + alpha) - log(row_sums(counts) + alpha * counts.shape[1])
