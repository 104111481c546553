"""Count WeightedNB's terms once, and weigh their measures."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mojolearn.engine import log
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.kernels import threads
from mojolearn.tables.text.cells import Cells
from mojolearn.tables.text.evidence import Evidence, scales_of
from mojolearn.tables.text.lexicon import UNKNOWN, Lexicon
from mojolearn.tables.text.measures import N_MEASURES, Counted, fill_evidence, fill_left_out
from mojolearn.tables.text.scanning import in_blocks
from mojolearn.tables.text.terms import Bags, Sequences, bags_of, pairs_of, stems_of
from mojolearn.tables.text.weighing import N_WEIGHTS, LeftOut, best_weights

GRAIN = 2.0**-12  # Weights are multiples of it, so that sums are exact and a text leaves no trace.
HEAVIEST = 2.0**16
SAMPLE_CELLS, SMALLEST_SAMPLE = 1 << 17, 1000  # texts times classes; texts
MOST_SAY = 0.01  # of the loss, for one text that is repeated very often


class Tally(NamedTuple):
    """One kind of term in the distinct training texts."""

    counted: Counted
    sizes: IntArray  # how many terms of each text were counted
    bags: Bags  # what each text has of them when it is left out


class Training:
    """Equal texts are one text of greater weight, or else each would vouch for its copies."""

    def __init__(
        self, texts: Sequence[str], labels: IntArray, weights: FloatArray, n_classes: int
    ) -> None:
        """Each row must have some weight."""
        self.n_classes = n_classes
        self.words, words, self.text_of_row = _distinct(texts)
        # A power of two changes no digit, and keeps the sums finite.
        weights = np.ldexp(weights, -np.frexp(weights.max())[1])
        self.targets = _targets(self.text_of_row, labels, weights, words, n_classes)
        self.stem_of = stems_of(self.words)
        self.pairs, self.tallies = self._count(words)
        self.scales = scales_of(self.tallies[0].bags)

        rows = np.flatnonzero(self.scales)
        size = min(len(rows), max(SAMPLE_CELLS // n_classes, SMALLEST_SAMPLE))
        rows = rows[np.arange(size) * len(rows) // max(size, 1)]
        targets = self.targets[rows].toarray()
        measures = self._measures(rows, targets)
        targets *= np.minimum(1, max(1, MOST_SAY * size) / targets.sum(axis=1, keepdims=True))
        class_weights = np.bincount(labels, weights, n_classes)
        log_prior = log(np.maximum(class_weights / class_weights.sum(), np.finfo(float).tiny))
        left_out = LeftOut(measures, targets, log_prior, n_classes)
        self.weights, self.offsets, gain = best_weights(left_out)
        # What a left-out row's text tells of its class, in nats.
        share = weights[self.scales[self.text_of_row] > 0].sum() / weights.sum()
        self.information = float(share * gain / targets.sum()) if size else 0.0

    def _count(self, words: Sequences) -> tuple[Lexicon, list[Tally]]:
        # A text that is left out does not know the words that it alone has.
        word_bags, numbers = bags_of(words), np.arange(self.words.size, dtype=np.int32)
        is_shared = np.bincount(word_bags.terms, minlength=self.words.size) > 1
        shared = words.mapped(np.where(is_shared, numbers, UNKNOWN)).known()
        done: dict[str, Any] = {}

        def count_pairs() -> None:
            spelled, starts = pairs_of(shared)
            done["lexicon"], numbers = Lexicon().extended(spelled)
            done["pairs"] = self._tally(bags := bags_of(Sequences(numbers, starts)), bags)

        def count_words() -> None:
            done["words"] = self._tally(word_bags, bags_of(shared))
            stems = (bags_of(each.mapped(self.stem_of)) for each in (words, shared))
            done["stems"] = self._tally(*stems)

        n_threads = threads.threads_for(len(words.terms) * N_WEIGHTS)
        threads.run(operator.call, [[count_pairs], [count_words]], n_threads)
        return done["lexicon"], [done["words"], done["stems"], done["pairs"]]

    def _tally(self, bags: Bags, left_out: Bags) -> Tally:
        shape = len(bags.starts) - 1, int(bags.terms.max(initial=UNKNOWN)) + 1
        has_term = sparse.csr_array((np.ones(len(bags.terms)), bags.terms, bags.starts), shape)
        counts = (self.targets.T.tocsr() @ has_term).tocsc()
        cells = Cells(counts.indptr.astype(np.int64), counts.indices.astype(np.int32), counts.data)
        totals = counts.sum(axis=0), counts.sum(axis=1)
        counted = Counted(cells, *totals, shape[1], self.n_classes, float(self.targets.sum()))
        return Tally(counted, np.diff(bags.starts), left_out)

    def _measures(self, rows: IntArray, targets: FloatArray) -> AnyArray:
        """Of these texts, each left out: (texts, classes, N_WEIGHTS)."""
        out = np.empty((len(rows), self.n_classes, N_WEIGHTS), np.float32)

        def fill(first: int, last: int) -> int:
            spare = np.empty((2 + N_MEASURES) * self.n_classes)
            texts = rows[first:], last - first, targets[first:], self.scales
            for k, (counted, sizes, bags) in enumerate(self.tallies):
                part = out[first:].reshape(-1)[k * N_MEASURES :]
                fill_left_out(counted, sizes, bags, *texts, spare, N_WEIGHTS, part)
            return 0

        n_words = int(self.tallies[0].sizes[rows].sum())
        threads.sum_over_rows(fill, len(rows), n_words * N_WEIGHTS * self.n_classes)
        return out

    def evidence(self) -> Evidence:
        tables, zeros, spare = [], np.zeros(self.n_classes), np.empty(2 * self.n_classes)
        for (counted, *_), weights in zip(self.tallies, np.split(self.weights, 3), strict=True):
            values = np.empty(len(counted.counts.values))
            fill_evidence(counted, weights, zeros, spare, values)
            tables.append(counted.counts._replace(values=values))
        n_texts = self.tallies[0].counted.term_totals
        return Evidence(self.words, n_texts, self.stem_of, self.pairs, tables, self.offsets)

    def left_out_scores(self) -> FloatArray:
        """What the evidence would say of each distinct text, had that not been counted."""
        scores: FloatArray = (self.scales > 0)[:, None] * self.offsets
        for first, last in threads.split(0, len(scores), 1 + scores.size // SAMPLE_CELLS):
            measures = self._measures(np.arange(first, last), self.targets[first:last].toarray())
            for k, weight in enumerate(self.weights):
                scores[first:last] += measures[:, :, k] * weight
        return scores


def _distinct(texts: Sequence[str]) -> tuple[Lexicon, Sequences, IntArray]:
    """The words, those of each distinct text, and which of these texts each row has."""
    lexicon, places, text_of_row = Lexicon(), dict[bytes, int](), list[int]()
    for words, starts, _ in in_blocks(texts, lambda *block: block):
        lexicon, numbers = lexicon.extended(words)
        raw, cuts = numbers.tobytes(), itertools.pairwise((starts * numbers.itemsize).tolist())
        text_of_row += [places.setdefault(raw[start:end], len(places)) for start, end in cuts]
    numbers = np.frombuffer(b"".join(places), np.int32)
    starts = np.cumsum([0, *map(len, places)]) // numbers.itemsize
    return lexicon, Sequences(numbers, starts), np.array(text_of_row)


def _targets(
    text_of_row: IntArray, labels: IntArray, weights: FloatArray, words: Sequences, n_classes: int
) -> Any:
    """Each text's weight in each class, where the median text weighs 1 and an empty one nothing."""
    has_words = np.diff(words.starts) > 0
    kept = np.flatnonzero(has_words[text_of_row])
    places, place_of_row = np.unique(
        text_of_row[kept] * n_classes + labels[kept], return_inverse=True
    )
    sums = np.bincount(place_of_row, np.maximum(weights[kept], np.finfo(float).tiny))
    texts, classes = np.divmod(places, n_classes)
    unit = np.median(np.bincount(texts, sums, len(has_words))[has_words]) if len(kept) else 1.0
    grains = np.maximum(np.rint(np.minimum(sums, HEAVIEST * unit) / unit / GRAIN), 1)
    return sparse.csr_array((grains * GRAIN, (texts, classes)), (len(has_words), n_classes))
