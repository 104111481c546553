"""One message at a time, for a model of nothing but text.

The general way gives the same bits. Its steps are small, but together they take twice as long.
"""

import numpy as np

from mojolearn.engine import NOTHING, Result, keeping_subnormals
from mojolearn.inputs.arrays import AnyArray
from mojolearn.tables.mixed.summaries import Summaries
from mojolearn.tables.model import TableModel
from mojolearn.tables.text.counts import WordCounts
from mojolearn.tables.text.scanning import BLOCK, scan

ONE = np.ones(1)


def counts_for_message(statistics: Summaries, X: object) -> WordCounts | None:
    """The model's only column, if that is text and X is a list of one message."""
    is_message = type(X) is list and len(X) == 1 and type(X[0]) is str and len(X[0]) <= BLOCK
    return statistics.texts[0] if is_message and len(statistics.texts) == 1 else None


@keeping_subnormals
def answer(
    model: TableModel[Summaries], counts: WordCounts, X: list[str], result: Result
) -> AnyArray:
    sums = np.zeros((1, len(model.classes) + 1))
    counts.fill_scores(*scan(X), model.parameters["alpha"], NOTHING, sums)
    return model.from_sums(sums, result)


def with_message(statistics: Summaries, counts: WordCounts, X: list[str], label: int) -> Summaries:
    """A weight of 1 can make nothing overflow."""
    grown = statistics.copy()
    grown.texts[0] = counts.added_block(*scan(X), np.array([label]), ONE)
    grown.class_count[label] += 1
    grown.history.n_rows += 1
    return grown
