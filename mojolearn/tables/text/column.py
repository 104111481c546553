"""A text column of a fitted model: its scores, and the words behind them."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from mojolearn.core.explanation import largest, leads_of, listed
from mojolearn.core.fitted_model import FittedModel
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray, IntArray
from mojolearn.tables.family import Profile
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.table import EVERY_ROW, Table
from mojolearn.tables.text.evidence import Evidence
from mojolearn.tables.text.lexicon import Numbers
from mojolearn.tables.text.likelihood import Likelihood
from mojolearn.tables.text.scanning import Words, composed, in_blocks
from mojolearn.tables.text.terms import rows_of

CHUNK_CELLS = 1 << 20  # of classes by words, which are never all in memory at once
MOST_DRAWN = 12


class WordTerms(NamedTuple):
    """What each known word of each row adds to that row's log-odds."""

    rows: IntArray
    words: IntArray  # places in `names`
    terms: FloatArray
    names: list[str]


class Text:
    """It describes itself as a `Family` of one column does, and needs no engine to score it."""

    name = "text"
    kinds = (Kind.TEXT,)

    def __init__(self, j: int, model: Evidence | Likelihood, n_classes: int) -> None:
        self.j, self.columns, self.model, self.n_classes = j, (j,), model, n_classes

    def add_scores(self, table: Table, rows: slice, sums: FloatArray) -> None:
        def add(words: Words, starts: IntArray, block: slice) -> None:
            sums[block] += self.model.scores(words, starts)

        in_blocks(table.texts(self.j, rows), add)

    def word_terms(self, table: Table, compared: IntArray) -> WordTerms:
        def of_block(words: Words, starts: IntArray, block: slice) -> tuple[AnyArray, ...]:
            bags, terms = self.model.terms(words, starts, compared[block])
            return block.start + rows_of(bags.starts), bags.terms, terms

        blocks = in_blocks(table.texts(self.j, EVERY_ROW), of_block)
        rows, numbers, terms = map(np.concatenate, zip(*blocks, strict=True))
        distinct, places = np.unique(numbers, return_inverse=True)
        names, in_order = self._sorted(distinct)
        return WordTerms(rows, in_order.argsort()[places], terms, names)

    def _sorted(self, numbers: Numbers) -> tuple[list[str], Numbers]:
        names = composed(self.model.lexicon.spelling_of(numbers.tolist()))
        order = sorted(range(len(names)), key=names.__getitem__)
        return [names[k] for k in order], numbers[order]

    def vocabulary(self) -> tuple[list[str], Numbers]:
        """The known words in sorted order, and their numbers."""
        return self._sorted(self.model.known_words())

    def _best(
        self, n: int, value_of: Callable[[FloatArray], FloatArray]
    ) -> list[list[tuple[str, int, float]]]:
        """For each row of value_of(word scores), the name, number and value of its n best words."""
        names, numbers = self.vocabulary()
        best: dict[int, list[tuple[str, int, float]]] = {}
        for first in range(0, max(len(names), 1), step := 1 + CHUNK_CELLS // self.n_classes):
            values = value_of(self.model.word_scores(numbers[first : first + step]))
            for i, row in enumerate(values):
                new = [(names[first + k], numbers[first + k], row.item(k)) for k in largest(row, n)]
                best[i] = sorted([*best.get(i, ()), *new], key=lambda word: -word[2])[:n]
        return list(best.values())

    def top_words(self, model: FittedModel, n: int) -> dict[Hashable, list[tuple[str, float]]]:
        seen: BoolArray = model.statistics.class_count > 0
        best = self._best(n, lambda scores: leads_of(scores[seen]))
        return {
            label: [(name, lead) for name, _, lead in words]
            for label, words in zip(listed(model.classes[seen]), best, strict=True)
        }

    def is_used(self, i: int) -> bool:
        return self.model.n_words > 0

    def summary(self, i: int) -> str:
        return f"{self.model.n_words:,} words"

    def profile(self, i: int) -> Profile:
        """Of the words on which the classes differ most."""
        [best] = self._best(MOST_DRAWN, lambda scores: np.ptp(scores, axis=0, keepdims=True))
        names, numbers, _ = zip(*best, strict=True)
        scores = self.model.word_scores(np.array(numbers, np.int32))
        return Profile(np.array(names, object), scores - scores.min(axis=0), "lead in score")
