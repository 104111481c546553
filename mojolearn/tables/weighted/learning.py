"""Fit WeightedNB: read the columns, pool copies, count, weigh, add pairs, and weigh again."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from mojolearn.engine import Batch
from mojolearn.inputs.arrays import AnyArray
from mojolearn.inputs.distinct import in_list
from mojolearn.tables.by_column import shared_out
from mojolearn.tables.choices import kind_for
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.matching import headers_of
from mojolearn.tables.reading.table import EVERY_ROW, LARGEST, Table
from mojolearn.tables.reading.vocabulary import NO_CATEGORIES
from mojolearn.tables.weighted.copies import Observations, observations
from mojolearn.tables.weighted.counting import Column, Side, count_column, count_pair
from mojolearn.tables.weighted.histograms import Extra, Histograms
from mojolearn.tables.weighted.pairs import grouped, n_groups
from mojolearn.tables.weighted.screening import MOST_COLUMNS, best_pairs, sample_of
from mojolearn.tables.weighted.weighing import DOUBTFUL, Terms, best_point, residuals


def learned(
    batch: Batch, n_classes: int, choices: Sequence[str | None], max_pairs: int
) -> Histograms:
    table: Table = batch.X
    n_rows, n_columns = table.shape
    columns = shared_out(lambda j: _read(table, j, choices[j]), n_columns, n_rows)
    rows = observations(partial(_keys, table, columns), batch, n_classes)
    found = shared_out(lambda j: count_column(table, j, columns[j], rows), n_columns, n_rows)
    statistics = Histograms(
        class_count=np.bincount(batch.labels, batch.weights, n_classes).astype(np.float64),
        headers=headers_of(table),
        kinds=[column.kind for column in columns],
        histograms=[each.histogram for each in found],
        weights=np.zeros(n_columns),
        offsets=np.zeros(n_classes),
    )
    own = {j: each.of_values for j, each in enumerate(found) if each.of_values}
    gaps: dict[tuple[int, ...], Terms] = {
        (j,): each.of_gaps for j, each in enumerate(found) if each.of_gaps
    }
    if n_columns == 1 and statistics.histograms[0].text:  # its own fit has left nothing to weigh
        statistics.weights[0] = statistics.histograms[0].is_used
    elif own or gaps:
        _weigh(statistics, own, gaps, rows, max_pairs)
    return statistics


def _weigh(
    statistics: Histograms,
    own: dict[int, Terms],
    extra: dict[tuple[int, ...], Terms],
    rows: Observations,
    max_pairs: int,
) -> None:
    """Weigh the columns, find the pairs in what they leave unexplained, and weigh all again."""
    terms = [*own.values(), *extra.values()]
    point = best_point(terms, len(own), rows)
    statistics.weights[list(own)] = point[: len(own)]
    candidates = _candidates(statistics, own)
    if max_pairs and len(candidates) > 1 and np.count_nonzero(rows.class_count) > 1:
        sample = sample_of(len(rows.weighted.labels), len(rows.class_count))
        columns = [own[j] for j in candidates]
        chosen = best_pairs(
            columns,
            [statistics.histograms[j].is_ordered for j in candidates],
            np.array([each.information for each in columns]) * rows.class_count.sum() <= DOUBTFUL,
            sample,
            residuals(terms, len(own), rows, point, sample),
            rows,
            max_pairs,
        )
        if pairs := [(candidates[a], candidates[b]) for a, b in chosen]:
            extra |= zip(pairs, _count_pairs(statistics, own, pairs, rows), strict=True)
            point = best_point([*own.values(), *extra.values()], len(own), rows, point)
    weights, more, statistics.offsets = np.split(point, [len(own), len(own) + len(extra)])
    statistics.weights[list(own)] = weights
    statistics.extras = [
        Extra(columns, each.usual, weight, each.information)
        for (columns, each), weight in zip(extra.items(), more.tolist(), strict=True)
        if weight > 0
    ]


def _candidates(statistics: Histograms, own: dict[int, Terms]) -> list[int]:
    """The columns that may pair up. Of too many, those that have said the most so far."""
    binned = [j for j in own if not statistics.histograms[j].text]
    binned.sort(key=lambda j: -max(own[j].information, 0) * (statistics.weights[j] + 0.1))
    return sorted(binned[:MOST_COLUMNS])


def _count_pairs(
    statistics: Histograms, own: dict[int, Terms], pairs: list[tuple[int, int]], rows: Observations
) -> list[Terms]:
    histograms, sides = statistics.histograms, {}
    for j in {j for pair in pairs for j in pair}:
        groups = grouped(own[j].counts, histograms[j].is_ordered)
        histograms[j] = histograms[j]._replace(groups=groups)
        sides[j] = Side(groups.take(own[j].bins), n_groups(groups), histograms[j].is_ordered)

    def count(i: int) -> Terms:
        return count_pair(sides[pairs[i][0]], sides[pairs[i][1]], rows)

    return shared_out(count, len(pairs), len(rows.weighted.labels))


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
