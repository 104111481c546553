"""The weight of each class and category of one column. A batch costs by its own size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mojolearn.inputs.arrays import FloatArray
from mojolearn.statistics.additive import MOST_CELLS, zero_table
from mojolearn.tables.reading.cells import Category
from mojolearn.tables.reading.vocabulary import Vocabulary

type Waiting = tuple[Waiting, list[Category | None], FloatArray] | None  # the latest batch first

SMALL = 256  # categories, which cost little to sort for each batch


@dataclass(frozen=True)
class Tally:
    """Sorting new categories in costs by all of them, so batches wait until they are as many."""

    vocabulary: Vocabulary
    counts: FloatArray  # (classes, categories), without the batches that wait
    waiting: Waiting = None
    n_waiting: int = 0

    def plus(self, categories: Sequence[Category | None], counts: FloatArray) -> Tally:
        """A category that only rows without weight have shown does not count as seen."""
        seen, base = np.flatnonzero(counts.any(axis=0)), vars(self).get("_sum", self)
        batch = base.waiting, [categories[k] for k in seen.tolist()], counts[:, seen]
        grown = Tally(base.vocabulary, base.counts, batch, base.n_waiting + len(seen))
        size = len(base.vocabulary)
        may_not_fit = len(counts) * (size + grown.n_waiting) > MOST_CELLS
        return grown.whole if grown.n_waiting + SMALL >= size or may_not_fit else grown

    @property
    def whole(self) -> Tally:
        """With no batch waiting."""
        return self._sum if self.waiting else self

    @cached_property
    def _sum(self) -> Tally:
        """Batches are added in their order, so the bits never show when that happened."""
        batches, waiting = [], self.waiting
        while waiting:
            batches.append(waiting[1:])
            waiting = waiting[0]
        categories = [category for batch in reversed(batches) for category in batch[0]]
        vocabulary = self.vocabulary.extended(categories)
        total = zero_table(len(self.counts), len(vocabulary) + 1)  # the last is for missing cells
        total[:, vocabulary.codes(self.vocabulary.categories)] = self.counts
        added = np.hstack([batch[1] for batch in reversed(batches)])
        np.add.at(total.T, vocabulary.codes(categories), added.T)
        return Tally(vocabulary, total[:, :-1].copy())
