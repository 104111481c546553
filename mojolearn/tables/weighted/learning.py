"""Fit WeightedNB: read the columns, pool copies, count each column, then weigh them all."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mojolearn.engine import Batch, log
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.distinct import in_list
from mojolearn.statistics.additive import zero_table
from mojolearn.tables.by_column import count_codes, shared_out
from mojolearn.tables.choices import kind_for
from mojolearn.tables.columns import COMMON
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.matching import headers_of
from mojolearn.tables.reading.table import EVERY_ROW, LARGEST, Table
from mojolearn.tables.reading.vocabulary import NO_CATEGORIES, Vocabulary
from mojolearn.tables.text.training import Training
from mojolearn.tables.weighted import smoothing
from mojolearn.tables.weighted.binning import Bins, bin_edges
from mojolearn.tables.weighted.copies import Observations, observations
from mojolearn.tables.weighted.histograms import Histogram, Histograms
from mojolearn.tables.weighted.weighing import Terms, best_weights


class Column(NamedTuple):
    """A column of the training table. Numbers stay there, so that memory stays small."""

    kind: Kind | None
    vocabulary: Vocabulary = NO_CATEGORIES
    codes: NDArray[np.integer] | None = None  # one past the last category if missing
    texts: Sequence[str] = ()  # the distinct ones, which the codes stand for


def learned(batch: Batch, n_classes: int, choices: Sequence[str | None]) -> Histograms:
    table: Table = batch.X
    n_rows, n_columns = table.shape
    columns = shared_out(lambda j: _read(table, j, choices[j]), n_columns, n_rows)
    rows = observations(partial(_keys, table, columns), batch, n_classes)
    counted = shared_out(lambda j: _count(table, j, columns[j], rows), n_columns, n_rows)
    weights, offsets = np.zeros(n_columns), np.zeros(n_classes)
    if n_columns == 1 and counted[0][0].text:  # its own fit has left nothing to weigh
        weights[0] = counted[0][0].is_used
    elif useful := {j: terms for j, (_, terms) in enumerate(counted) if terms}:
        weights[list(useful)], offsets = best_weights(list(useful.values()), rows)
    return Histograms(
        class_count=np.bincount(batch.labels, batch.weights, n_classes).astype(np.float64),
        headers=headers_of(table),
        kinds=[column.kind for column in columns],
        histograms=[histogram for histogram, _ in counted],
        weights=weights,
        offsets=offsets,
    )


def _read(table: Table, j: int, choice: str | None) -> Column:
    kind = kind_for(table, j, choice)
    if kind is Kind.TEXT:
        codes, texts = in_list(table.texts(j, EVERY_ROW))
        return Column(kind, codes=codes, texts=texts)
    if kind is not Kind.WORDS:
        return Column(kind and (None if np.isnan(table.checked_numbers(j, kind)).all() else kind))
    codes, categories = table.categories(j, EVERY_ROW)
    vocabulary = NO_CATEGORIES.extended(categories)
    vocabulary.warn_of_cases(table.label(j), NO_CATEGORIES)
    found = vocabulary.codes(categories).astype(np.min_scalar_type(len(vocabulary)))
    return Column(kind if len(vocabulary) else None, vocabulary, found.take(codes))


def _keys(table: Table, columns: list[Column], j: int) -> AnyArray:
    kind, _, codes, _ = columns[j]
    if kind is None or codes is not None:
        return np.zeros(table.shape[0]) if codes is None else codes
    # Adding 0 makes -0 like 0, and every NaN becomes one number that no column holds.
    return np.fmax(np.add(table.numbers(j, EVERY_ROW, kind), 0.0, dtype=float), -2 * LARGEST)


def _count(
    table: Table, j: int, column: Column, rows: Observations
) -> tuple[Histogram, Terms | None]:
    n_classes = len(rows.class_count)
    histogram = Histogram(np.zeros((n_classes, 0)))
    if column.kind is None:
        return histogram, None
    if column.texts and column.codes is not None:
        texts = [column.texts[code] for code in column.codes[rows.rows].tolist()]
        return _count_text(texts, rows, histogram, is_alone=table.shape[1] == 1)
    if column.codes is None:
        values = np.require(table.numbers(j, EVERY_ROW, column.kind)[rows.rows], float, ["C", "A"])
        histogram = histogram._replace(edges=bin_edges(values, rows.repeats))
        bins, n_bins = Bins([histogram.edges])(values[:, None])[:, 0], len(histogram.edges) + 1
    else:
        vocabulary, bins, are_common = _common(column.vocabulary, column.codes[rows.rows], rows)
        zero_table(n_classes, n_bins := len(vocabulary))  # to refuse one that is too large
        if n_bins > 1:
            histogram = histogram._replace(vocabulary=vocabulary, are_common=are_common)
    if n_bins < 2:
        return histogram, None

    counts, one_row = counted(bins, n_bins, rows)
    if column.codes is None:
        usual, own = smoothing.bin_probabilities(counts, one_row, rows.class_count)
    else:
        usual, own = smoothing.category_probabilities(counts, one_row)
    overall = (usual * counts.sum(axis=1, keepdims=True)).sum(axis=0) / counts.sum()
    terms = Terms(bins.astype(np.min_scalar_type(n_bins)), counts, log(usual), log(own))
    information = (counts * (terms.own - log(overall))).sum() / rows.class_count.sum()
    return histogram._replace(log_p=terms.usual, information=float(information)), terms


def _count_text(
    texts: list[str], rows: Observations, histogram: Histogram, is_alone: bool
) -> tuple[Histogram, Terms | None]:
    """Each distinct text is a bin, whose terms are its scores when it is left out."""
    _, labels, weights = rows.weighted
    weights = np.ones(len(labels)) if weights is None else weights
    training = Training(texts, labels.astype(np.int64), weights, len(rows.class_count))
    histogram = histogram._replace(text=training.evidence(), information=training.information)
    if is_alone or not histogram.is_used:
        return histogram, None
    (known,) = training.scales.nonzero()
    bins = np.full(len(training.scales), len(known), np.min_scalar_type(len(known)))
    bins[known] = np.arange(len(known))
    bins, scores = bins[training.text_of_row], training.left_out_scores()[known].T
    return histogram, Terms(bins, counted(bins, len(known), rows)[0], scores, scores)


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
