"""What WeightedNB has learned of a text column: one number for each term and class that met."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.kernels.compiler import entry
from mojolearn.kernels.simd.pointers import Doubles
from mojolearn.statistics.additive import stored_array
from mojolearn.tables.text.cells import Cells
from mojolearn.tables.text.lexicon import UNKNOWN, Lexicon, Numbers
from mojolearn.tables.text.scanning import Words
from mojolearn.tables.text.terms import Bags, Sequences, bags_of, pairs_of, rows_of, stems_of

RARE = 10  # texts


@dataclass(frozen=True)
class Evidence:
    lexicon: Lexicon
    n_texts: FloatArray  # that had each word
    stem_of: Numbers
    pairs: Lexicon
    tables: Sequence[Cells]  # of words, stems and pairs
    offsets: FloatArray  # for a text that has a known word

    @property
    def n_words(self) -> int:
        return self.lexicon.size

    def weighted(self, weight: float, offsets: FloatArray) -> Self:
        """Beside other columns, a text gets a weight, and a share of the table's offsets."""
        if weight == 1 and not offsets.any():
            return self
        tables = [table._replace(values=weight * table.values) for table in self.tables]
        return replace(self, tables=tables, offsets=weight * self.offsets + offsets)

    def _bags(self, words: Words, starts: IntArray) -> tuple[IntArray, list[Bags]]:
        """Where each text's known words begin, and its terms of each kind."""
        known = Sequences(self.lexicon.numbers(words), starts).known()
        pairs, pair_starts = pairs_of(known)
        kinds = known, known.mapped(self.stem_of), Sequences(self.pairs.numbers(pairs), pair_starts)
        return known.starts, [*map(bags_of, kinds)]

    def scores(self, words: Words, starts: IntArray) -> FloatArray:
        """What each text adds to each class's score."""
        _, kinds = self._bags(words, starts)
        scales = scales_of(kinds[0])[:, None]
        sums = np.zeros((len(scales), len(self.offsets)))
        for bags, table in zip(kinds, self.tables, strict=True):
            _add_sums(bags, table, *sums.shape, sums)
        return np.asarray(sums * scales + (scales > 0) * self.offsets)

    def terms(self, words: Words, starts: IntArray, compared: IntArray) -> tuple[Bags, FloatArray]:
        """Each text's known words, and what each adds to the log-odds of the text's two classes.

        A pair's term is halved between its two words, and the offsets are shared by all.
        """
        starts, kinds = self._bags(words, starts)
        rows, lengths = rows_of(starts), np.diff(starts)
        pair_starts = np.append(0, (lengths + (lengths > 0)).cumsum())
        own, stem, pair = (
            _by_occurrence(bags, cuts, table, compared)
            for bags, cuts, table in zip(
                kinds, (starts, starts, pair_starts), self.tables, strict=True
            )
        )
        pair[pair_starts[:-1][lengths > 0]] *= 2  # a text's ends are no words, and take no half
        pair[pair_starts[1:][lengths > 0] - 1] *= 2
        before = np.arange(len(rows)) + (pair_starts - starts)[rows]
        terms = (own + stem + (pair[before] + pair[before + 1]) / 2) * scales_of(kinds[0])[rows]
        terms += np.subtract(*self.offsets[compared.T])[rows] / lengths[rows]
        return kinds[0], np.bincount(kinds[0].starts[rows] + kinds[0].places, terms)

    def word_scores(self, numbers: Numbers) -> FloatArray:
        """What these words and their stems say: (classes, words).

        It is shrunk for a rare word, or the rare forms of a telling stem would lead every list.
        """
        words, stems, _ = (table.matrix(len(self.offsets)) for table in self.tables)
        scores, n = words[numbers] + stems[self.stem_of[numbers]], self.n_texts[numbers]
        return np.asarray(scores.toarray().T * (n / (n + RARE)))

    def known_words(self) -> Numbers:
        return np.arange(self.lexicon.size, dtype=np.int32)

    def stored(self) -> dict[str, Any]:
        return {
            "words": self.lexicon.spelling().decode(),
            "n_texts": self.n_texts.copy(),
            "pairs": self.pairs.spelling(),
            "tables": tuple(table.stored() for table in self.tables),
            "offsets": self.offsets.copy(),
        }

    @classmethod
    def from_stored(cls, state: dict[str, Any], n_classes: int) -> Self:
        words, pairs = Lexicon.spelled(state["words"].encode()), Lexicon.spelled(state["pairs"])
        stem_of = stems_of(words)
        sizes = words.size, int(stem_of.max(initial=UNKNOWN)) + 1, pairs.size
        tables = [
            Cells.from_stored(table, size, n_classes)
            for table, size in zip(state["tables"], sizes, strict=True)
        ]
        n_texts = stored_array(state["n_texts"], words.size)
        offsets = stored_array(state["offsets"], n_classes)
        return cls(words, n_texts, stem_of, pairs, tables, offsets)


def _by_occurrence(bags: Bags, starts: IntArray, table: Cells, compared: IntArray) -> FloatArray:
    """Each term's part of the log-odds, shared among its occurrences in its text."""
    terms = bags.strengths * np.subtract(*table.at(bags.terms, compared[rows_of(bags.starts)]))
    found, is_known = np.zeros(len(bags.places)), bags.places != UNKNOWN
    places = (bags.starts[rows_of(starts)] + bags.places)[is_known]
    found[is_known] = (terms / np.bincount(places))[places]
    return found


def scales_of(words: Bags) -> FloatArray:
    """1 over the length of each text's vector of strengths, or 0 for a text without known words."""
    sizes = np.diff(words.starts)
    squares = np.bincount(rows_of(words.starts), words.strengths**2, len(sizes))
    return np.asarray((sizes > 0) / np.sqrt(np.maximum(squares, 1)))


@entry
def _add_sums(bags: Bags, table: Cells, n_rows: int, n_classes: int, out: Doubles) -> None:
    for row in range(n_rows):
        for i in range(bags.starts[row], bags.starts[row + 1]):
            term, strength = bags.terms[i], bags.strengths[i]
            for cell in range(table.starts[term], table.starts[term + 1]):
                out[row * n_classes + table.classes[cell]] += strength * table.values[cell]
