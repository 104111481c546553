"""Counts from which the weight of the rows *without* a feature can be told too.

That weight is a difference of two sums, which rounding would wipe out where light rows sit beside
heavy ones. So from the first weighted batch on, each sum keeps a *residue*: what rounding lost.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mojolearn.engine import ALL, Batch, Columns, Encoding, Sums, cells, two_sum
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.statistics.additive import Plain, stored_array
from mojolearn.statistics.counts import Counts
from mojolearn.statistics.forgetting import History, settled


@dataclass
class Presence(Counts):
    class_residue: FloatArray | None = None
    feature_residue: FloatArray | None = None
    lightest: float = math.inf  # no absent weight lies between 0 and this

    def sums(self) -> Sums:
        sums = super().sums()
        if self.class_residue is None:
            return sums
        return sums._replace(residue=self.feature_residue, class_residue=self.class_residue)

    def absent_count(self, columns: Columns, classes: Columns = ALL) -> FloatArray:
        absent = self.class_count[classes, None] - cells(self.feature_count, columns, classes)
        if self.class_residue is not None and self.feature_residue is not None:
            residue = cells(self.feature_residue, columns, classes)
            absent += self.class_residue[classes, None] - residue
            absent[absent < self.lightest / 2] = 0  # lighter than any row, so it is rounding
        return absent

    def can_add_in_place(self, batch: Batch) -> bool:
        changes_nothing_else = _lightest(batch) >= self.lightest and (
            batch.weights is None or self.class_residue is not None
        )
        return changes_nothing_else and super().can_add_in_place(batch)

    def add(self, batch: Batch, encoding: Encoding) -> None:
        self.lightest = min(self.lightest, _lightest(batch))
        if batch.weights is not None:
            self._keep_residues()
        super().add(batch, encoding)

    def _columns_at_stake(self, touched: IntArray) -> IntArray:
        """A row is also taken from the absent weight of every feature that it lacks."""
        used = self.used_columns()
        return np.arange(self.n_features) if used is None else np.union1d(used, touched)

    def _with_residues(self, columns: Columns) -> tuple[FloatArray, FloatArray]:
        """Each class's weight and then its counts, and their residues."""
        sums = np.column_stack([self.class_count, cells(self.feature_count, columns)])
        if self.class_residue is None or self.feature_residue is None:
            return sums, np.zeros(sums.shape)
        return sums, np.column_stack([self.class_residue, cells(self.feature_residue, columns)])

    def _plan_subtraction(
        self, columns: IntArray, taken: Self, history: History
    ) -> Callable[[], None]:
        before, residues = self._with_residues(columns)
        amounts, their_residues = taken._with_residues(ALL)
        left, lost = two_sum(before, -amounts)
        left, residues = two_sum(left, residues - their_residues + lost)
        # No row was lighter than `lightest`, so what is left of one is no rounding at any scale.
        rounding = np.minimum(history.rounding(before[:, :1]), self.lightest / 2)
        features: list[Any] = [None, *columns]
        present = settled(left, rounding, features)
        absent = settled((left[:, :1] - left) + (residues[:, :1] - residues), rounding, features)
        residues *= present > 0
        present = np.where(absent > 0, present, present[:, :1])
        residues = np.where(absent > 0, residues, residues[:, :1])
        amounts = np.append(present, absent)
        lightest = float(amounts.min(where=amounts > 0, initial=self.lightest))

        def write() -> None:
            self.make_room_for(taken)
            self.class_count[:], self.feature_count[:, columns] = present[:, 0], present[:, 1:]
            if self.class_residue is not None and self.feature_residue is not None:
                self.class_residue[:] = residues[:, 0]
                self.feature_residue[:, columns] = residues[:, 1:]
            self.history, self.lightest = history, lightest

        return write

    def make_room_for(self, *others: Self) -> None:
        if any(other.class_residue is not None for other in others):
            self._keep_residues()

    def _keep_residues(self) -> None:
        if self.class_residue is None:
            self.class_residue = np.zeros(self.class_count.shape)
            self.feature_residue = np.zeros(self.feature_count.shape)

    def absorb(self, other: Self, labels: IntArray) -> None:
        self.lightest = min(self.lightest, other.lightest)
        self.make_room_for(other)
        if self.class_residue is None or self.feature_residue is None:
            return super().absorb(other, labels)
        self._drop_summaries()
        self.history.absorb(other.history, labels, len(self.class_count))
        for count, residue, other_count, other_residue in [
            (self.class_count, self.class_residue, other.class_count, other.class_residue),
            (self.feature_count, self.feature_residue, other.feature_count, other.feature_residue),
        ]:
            count[labels], lost = two_sum(count[labels], other_count)
            residue[labels] += lost if other_residue is None else lost + other_residue

    def to_plain(self) -> Plain:
        residues = {"class_residue": self.class_residue, "feature_residue": self.feature_residue}
        return super().to_plain() | residues | {"lightest": self.lightest}

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        counts = super().from_plain(plain, n_classes, n_features)
        counts.lightest = plain["lightest"]
        if plain["class_residue"] is not None:
            counts.class_residue = stored_array(plain["class_residue"], n_classes)
            counts.feature_residue = stored_array(plain["feature_residue"], n_classes, n_features)
        return counts


def _lightest(batch: Batch) -> float:
    if batch.weights is None:
        return 1.0
    return float(batch.weights.min() or batch.weights[batch.weights > 0].min(initial=math.inf))
