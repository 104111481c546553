"""Weighted counts per class and feature."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from mojolearn.engine import (
    NOTHING,
    Batch,
    Encoding,
    Sums,
    add_counts,
    add_counts_at_once,
    cells,
    columns_in,
    long_row_sums,
    n_blocks,
    narrowed,
    sorted_distinct,
)
from mojolearn.inputs.arrays import FloatArray, IntArray, is_readable_type
from mojolearn.statistics.additive import (
    Additive,
    Plain,
    have_finite_sums,
    stored_array,
    zero_table,
)
from mojolearn.statistics.forgetting import History, OverdrawnError, settled

LARGEST_IN_PLACE_BATCH = 1 << 20  # non-zeros; a few milliseconds without Ctrl-C
WIDE = 4096  # columns
MOST_NOTED_BATCHES = 256
HARMLESS = 1e280  # adding this little to a finite float64 cannot overflow


@dataclass
class Counts(Additive):
    feature_count: FloatArray
    history: History = field(default_factory=History, kw_only=True)
    # Summaries, made when first asked for. A small batch updates them; all else drops them.
    _totals: FloatArray | None = field(default=None, init=False)
    _maybe_used: list[IntArray] | None = field(default=None, init=False)

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        return cls(np.zeros(n_classes), zero_table(n_classes, n_features))

    @property
    def n_features(self) -> int:
        return int(self.feature_count.shape[1])

    def sums(self) -> Sums:
        counts, totals = self.feature_count, NOTHING if self._totals is None else self._totals
        return Sums(
            width=counts.shape[1], class_count=self.class_count, values=counts, totals=totals
        )

    def totals(self) -> FloatArray:
        """The sum of each class's counts, as a column.

        It is kept to twice float64's digits, so the order of the batches does not show in it.
        """
        if self._totals is None:
            self._totals = long_row_sums(self.feature_count)
        return self._totals[:, :1]

    def used_columns(self) -> IntArray | None:
        """The columns with a count, if they are few among many, as those of hashed words are."""
        if self.feature_count.shape[1] < WIDE:
            return None
        if self._maybe_used is None:
            used = np.flatnonzero(self.feature_count.any(axis=0))
        else:
            candidates = sorted_distinct(np.concatenate(self._maybe_used))
            used = candidates[self.feature_count[:, candidates].any(axis=0)]
        is_few = 4 * len(used) < self.feature_count.shape[1]
        self._maybe_used = [used] if is_few else None
        return used if is_few else None

    def _drop_summaries(self) -> None:
        self._totals = self._maybe_used = None

    def add(self, batch: Batch, encoding: Encoding) -> None:
        self._drop_summaries()
        self.history.n_rows += len(batch.labels)
        add_counts(self, batch, encoding)

    def can_add_in_place(self, batch: Batch) -> bool:
        """Whether the batch is small, cannot overflow, and these arrays were never handed out."""
        X, labels, weights = batch
        if type(X) is np.ndarray or n_blocks(X.shape, self.feature_count.size) > 1:
            return False
        size = len(X.data) + len(labels)
        if size > min(self.feature_count.size, LARGEST_IN_PLACE_BATCH):
            return False
        heaviest = 1.0 if weights is None else float(weights.max())
        private = self.class_count.flags.writeable and self.feature_count.flags.writeable
        largest = max(float(X.data[X.data.argmax()]), 1.0) if len(X.data) else 1.0  # as max, sooner
        return private and size * heaviest * largest < HARMLESS

    def add_in_place(self, batch: Batch, encoding: Encoding) -> None:
        """Add all of the batch or none of it, at a cost set by its non-zeros alone."""
        if self._maybe_used is not None:
            self._maybe_used.append(batch.X.indices.clip(0, self.n_features - 1))
            if len(self._maybe_used) > MOST_NOTED_BATCHES:  # nobody is asking any more
                self._maybe_used = None
        add_counts_at_once(self.sums(), batch, encoding)
        self.history.n_rows += len(batch.labels)

    def take_back(self, batch: Batch, encoding: Encoding) -> None:
        """Subtract all of a checked batch or none of it. A sparse one costs by its non-zeros."""
        columns, taken = self._counts_of(batch, encoding)
        largest = np.maximum(taken.class_count, taken.feature_count.max(axis=1))
        history = self.history.after(len(batch.labels), largest)
        write = self._plan_subtraction(columns, taken, history)
        try:
            write()
        except BaseException:  # Ctrl-C must not leave it half done
            write()
            raise

    def _counts_of(self, batch: Batch, encoding: Encoding) -> tuple[IntArray, Counts]:
        """Columns that hold all of the batch, and its statistics in them."""
        if type(batch.X) is np.ndarray or not is_readable_type(batch.X.dtype):
            columns = np.arange(self.n_features)
        else:
            columns = self._columns_at_stake(columns_in(batch.X))
            batch = batch._replace(X=narrowed(batch.X, columns, len(columns)))
        taken = self.empty(len(self.class_count), len(columns))
        taken.add(batch, encoding)
        return columns, taken

    def _columns_at_stake(self, touched: IntArray) -> IntArray:
        return touched

    def _feature_of(self, columns: IntArray) -> IntArray:
        return columns

    def _plan_subtraction(
        self, columns: IntArray, taken: Self, history: History
    ) -> Callable[[], None]:
        """Work out what is left, and return a function that stores it."""
        weight, before = self.class_count[:, None], cells(self.feature_count, columns)
        amount = taken.class_count[:, None]
        weight = settled(weight - amount, history.rounding(weight) * (amount > 0), [None])
        rounding = history.rounding(before) * (taken.feature_count > 0)
        counts = settled(before - taken.feature_count, rounding, self._feature_of(columns))
        for c in np.flatnonzero((weight[:, 0] == 0) & (taken.class_count > 0)):
            row = self.feature_count[c].copy()  # a class without rows can have no counts
            row[columns] = counts[c]
            if row.any():
                raise OverdrawnError(c, self._feature_of(np.flatnonzero(row))[0])
        totals = self._totals_after(before, counts)

        def write() -> None:
            self.class_count[:], self.feature_count[:, columns] = weight[:, 0], counts
            self.history, self._totals = history, totals

        return write

    def _totals_after(self, before: FloatArray, after: FloatArray) -> FloatArray | None:
        if self._totals is None:
            return None
        totals = long_row_sums(np.hstack([self._totals, -before, after]))
        has_lost_digits = not (2 * totals[:, 0] >= self._totals[:, 0]).all()
        return None if has_lost_digits else totals

    def absorb(self, other: Self, labels: IntArray) -> None:
        self._drop_summaries()
        self.history.absorb(other.history, labels, len(self.class_count))
        self.class_count[labels] += other.class_count
        self.feature_count[labels] += other.feature_count

    def is_finite(self) -> bool:
        return have_finite_sums(self.class_count, self.feature_count)

    def to_plain(self) -> Plain:
        counts = {"class_count": self.class_count, "feature_count": self.feature_count}
        return counts | {"history": self.history.to_plain()}

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        counts = stored_array(plain["feature_count"], n_classes, n_features)
        history = History.from_plain(plain.get("history"), n_classes)
        return cls(stored_array(plain["class_count"], n_classes), counts, history=history)
