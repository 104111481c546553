"""Take rows back from MixedNB's counts of categories and words."""

import numpy as np

from mojolearn.engine import Batch
from mojolearn.inputs.arrays import FloatArray
from mojolearn.statistics.forgetting import OverdrawnError, settled
from mojolearn.tables.mixed.summaries import Summaries, counted_categories
from mojolearn.tables.mixed.tally import Tally
from mojolearn.tables.reading.table import EVERY_ROW
from mojolearn.tables.reading.vocabulary import Vocabulary


def without(earlier: Summaries, batch: Batch) -> Summaries:
    """It raises OverdrawnError, with a class and a column, for more than was learned."""
    left, n_classes = earlier.copy(), len(earlier.class_count)
    weights = np.ones(len(batch.labels)) if batch.weights is None else batch.weights
    taken = np.bincount(batch.labels, weights, n_classes)[:, None]
    left.history = earlier.history.after(len(weights), taken[:, 0])

    def less(counts: FloatArray, amounts: FloatArray, j: int | None) -> FloatArray:
        rounding = left.history.rounding(counts) * (amounts > 0)
        return settled(counts - amounts, rounding, np.full(counts.shape[1], j))

    left.class_count = less(earlier.class_count[:, None], taken, None)[:, 0].copy()
    are_emptied = (left.class_count == 0) & (taken[:, 0] > 0)
    for j, text in enumerate(earlier.texts):
        if text:
            try:
                left.texts[j] = text = text.added(
                    batch.X.texts(j, EVERY_ROW), batch.labels, -weights
                )
            except OverdrawnError as error:
                raise OverdrawnError(error.args[0], j) from None
            totals = text.totals
        else:
            tally = earlier.tallies[j].whole
            categories, amounts = counted_categories(batch, j, n_classes)
            # After the known categories come those that were never learned, then missing cells.
            counts = np.pad(tally.counts, [(0, 0), (0, 2)])
            codes = tally.vocabulary.codes(categories)
            is_blank = [category is None or not str(category).strip() for category in categories]
            codes += (codes == len(tally.vocabulary)) & np.array(is_blank)
            by_code = np.zeros(counts.shape)
            np.add.at(by_code.T, codes, amounts.T)
            counts = less(counts[:, :-1], by_code[:, :-1], j)
            left.tallies[j], totals = _of_seen(tally.vocabulary, counts[:, :-1]), counts.sum(axis=1)
        if totals[are_emptied].any():  # a class without rows can have no counts
            raise OverdrawnError((totals * are_emptied).argmax(), j)
    return left


def _of_seen(vocabulary: Vocabulary, counts: FloatArray) -> Tally:
    if len(seen := np.flatnonzero(counts.any(axis=0))) < len(vocabulary):
        vocabulary = Vocabulary((vocabulary.categories[k] for k in seen), vocabulary.is_literal)
    return Tally(vocabulary, counts.take(seen, axis=1))
