"""Count one column or one pair, and work out its terms with each row left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mojolearn.engine import log
from mojolearn.inputs.arrays import BoolArray, FloatArray
from mojolearn.statistics.additive import zero_table
from mojolearn.tables.by_column import count_codes
from mojolearn.tables.columns import COMMON
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.table import EVERY_ROW, Table
from mojolearn.tables.reading.vocabulary import NO_CATEGORIES, Vocabulary
from mojolearn.tables.text.training import Training
from mojolearn.tables.weighted import smoothing
from mojolearn.tables.weighted.binning import Bins, bin_edges
from mojolearn.tables.weighted.copies import Observations
from mojolearn.tables.weighted.histograms import Histogram
from mojolearn.tables.weighted.pairs import Groups, pair_terms
from mojolearn.tables.weighted.weighing import Terms

LEAST_EVIDENCE = 3.0  # nats in all, before a cell's being missing counts for anything


class Column(NamedTuple):
    """A column of the training table. Numbers stay there, so that memory stays small."""

    kind: Kind | None
    vocabulary: Vocabulary = NO_CATEGORIES
    codes: NDArray[np.integer] | None = None  # one past the last category if missing
    texts: Sequence[str] = ()  # the distinct ones, which the codes stand for


class Counted(NamedTuple):
    histogram: Histogram
    of_values: Terms | None = None
    of_gaps: Terms | None = None  # its two bins are "present" and "missing"


class Side(NamedTuple):
    """One column of a pair."""

    groups: Groups  # of each row
    n_groups: int
    is_ordered: bool


def count_column(table: Table, j: int, column: Column, rows: Observations) -> Counted:
    n_classes = len(rows.class_count)
    histogram = Histogram(np.zeros((n_classes, 0)))
    if column.kind is None:
        return Counted(histogram)
    if column.texts and column.codes is not None:
        texts = [column.texts[code] for code in column.codes[rows.rows].tolist()]
        return _count_text(texts, rows, histogram, is_alone=table.shape[1] == 1)
    if column.codes is None:
        values = np.require(table.numbers(j, EVERY_ROW, column.kind)[rows.rows], float, ["C", "A"])
        histogram = histogram._replace(edges=bin_edges(values, rows.repeats))
        bins, n_bins = Bins([histogram.edges])(values[:, None])[:, 0], len(histogram.edges) + 1
        is_missing = bins == n_bins
    else:
        codes = column.codes[rows.rows]
        vocabulary, bins, are_common = _common(column.vocabulary, codes, rows)
        zero_table(n_classes, n_bins := len(vocabulary))  # to refuse one that is too large
        if n_bins > 1:
            histogram = histogram._replace(vocabulary=vocabulary, are_common=are_common)
        is_missing = codes == len(column.vocabulary)
    of_gaps = _count_gaps(is_missing, rows)
    if n_bins < 2:
        return Counted(histogram, None, of_gaps)
    counts, one_row = counted(bins, n_bins, rows)
    both = smoothing.probabilities(counts, one_row, rows.class_count, histogram.is_ordered)
    terms = _terms(bins, counts, both, rows)
    return Counted(
        histogram._replace(log_p=terms.usual, information=terms.information), terms, of_gaps
    )


def _count_gaps(is_missing: BoolArray, rows: Observations) -> Terms | None:
    if not is_missing.any() or is_missing.all():
        return None
    counts, one_row = counted(bins := is_missing.view(np.uint8), 2, rows)
    both = smoothing.estimate(counts, counts, one_row, one_row, smoothing.WHILE_SHARING)
    terms = _terms(bins, counts, both, rows)
    return terms if terms.information * rows.class_count.sum() > LEAST_EVIDENCE else None


def _terms(
    bins: NDArray[np.integer], counts: FloatArray, both: FloatArray, rows: Observations
) -> Terms:
    """`both` holds the probabilities, then those with a row left out."""
    overall = (both[0] * counts.sum(axis=1, keepdims=True)).sum(axis=0) / counts.sum()
    usual, own = log(both)
    information = float((counts * (own - log(overall))).sum() / rows.class_count.sum())
    return Terms(bins.astype(np.min_scalar_type(counts.shape[1])), counts, usual, own, information)


def count_pair(first: Side, second: Side, rows: Observations) -> Terms:
    shape, n_cells = (-1, first.n_groups, second.n_groups), first.n_groups * second.n_groups
    cells = np.minimum(first.groups * second.n_groups + second.groups, n_cells)
    counts, one_row = counted(cells, n_cells, rows)
    found = pair_terms(
        counts.reshape(shape), one_row.reshape(shape), (first.is_ordered, second.is_ordered)
    )
    usual, own, overall = (each.reshape(-1, n_cells) for each in found)
    information = float((counts * (own - overall)).sum() / rows.class_count.sum())
    return Terms(cells, counts, usual, own, information, is_pair=True)


def _count_text(
    texts: list[str], rows: Observations, histogram: Histogram, is_alone: bool
) -> Counted:
    """Each distinct text is a bin, whose terms are its scores when it is left out."""
    _, labels, weights = rows.weighted
    weights = np.ones(len(labels)) if weights is None else weights
    training = Training(texts, labels.astype(np.int64), weights, len(rows.class_count))
    histogram = histogram._replace(text=training.evidence(), information=training.information)
    if is_alone or not histogram.is_used:
        return Counted(histogram)
    (known,) = training.scales.nonzero()
    bins = np.full(len(training.scales), len(known), np.min_scalar_type(len(known)))
    bins[known] = np.arange(len(known))
    bins, scores = bins[training.text_of_row], training.left_out_scores()[known].T
    counts = counted(bins, len(known), rows)[0]
    return Counted(histogram, Terms(bins, counts, scores, scores, training.information))


def _common(
    every: Vocabulary, codes: NDArray[np.integer], rows: Observations
) -> tuple[Vocabulary, NDArray[np.int32], bool]:
    """A category that one observation shows is unknown to all others, so nothing vouches for it.

    It stays all the same if it would otherwise be taken for another's spelling.
    """
    n_seen = np.bincount(codes, rows.repeats, len(every) + 1)[:-1]
    is_kept = n_seen > 1
    for alike in every.by_gist.values() if is_kept.any() and (n_seen == 1).any() else ():
        if len(alike) > 1 and is_kept[alike].any():
            is_kept[alike] = n_seen[alike] > 0
    (kept,) = is_kept.nonzero()
    new_codes = np.full(len(every) + 1, len(kept), np.int32)
    new_codes[kept] = np.arange(len(kept))
    are_common = bool((n_seen[n_seen > 0] >= COMMON).all())
    return Vocabulary(every.categories[k] for k in kept), new_codes.take(codes), are_common


def counted(
    bins: NDArray[np.integer], n_bins: int, rows: Observations
) -> tuple[FloatArray, FloatArray]:
    """The weight of each class and bin, and how much of it leaving one observation out takes.

    That is an average in which heavy observations count for more, as they do in the loss.
    """
    shape, weights = (len(rows.class_count), n_bins + 1), rows.weighted.weights
    counts = count_codes(bins, rows.weighted, shape)[:, :-1]
    if weights is None or rows.repeats is None:
        return counts, np.minimum(counts, 1)
    squares = count_codes(bins, rows.weighted._replace(weights=weights**2 / rows.repeats), shape)
    return counts, np.divide(squares[:, :-1], counts, out=np.zeros(counts.shape), where=counts > 0)
