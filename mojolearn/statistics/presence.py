"""Counts from which the weight of the rows *without* a feature can be told too.

That weight is a difference of two sums, which rounding would wipe out where light rows sit beside
heavy ones. So from the first weighted batch on, each sum keeps a *residue*: what rounding lost.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mojolearn.engine import Batch, Encoding, Sums, two_sum
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.statistics.additive import Plain, stored_array
from mojolearn.statistics.counts import Counts


@dataclass
class Presence(Counts):
    class_residue: FloatArray | None = None
    feature_residue: FloatArray | None = None
    lightest: float = math.inf  # no absent weight lies between 0 and this

    def sums(self) -> Sums:
        if self.class_residue is None:
            return super().sums()
        return (
            super().sums()._replace(residue=self.feature_residue, class_residue=self.class_residue)
        )

    def absent_count(self, columns: slice) -> FloatArray:
        absent = self.class_count[:, None] - self.feature_count[:, columns]
        if self.class_residue is not None and self.feature_residue is not None:
            absent += self.class_residue[:, None] - self.feature_residue[:, columns]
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
