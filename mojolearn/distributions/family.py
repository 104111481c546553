"""What every family of distributions provides."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np

from mojolearn.engine import Batch, Encoding, Formula, Linear
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray
from mojolearn.statistics.additive import Statistics
from mojolearn.statistics.counts import Counts

Alpha: TypeAlias = float | FloatArray  # one for all features, or one for each


class Distribution(ABC):
    """P(x | c) for some columns of X: parameters, and the statistics that they are applied to."""

    statistics: Statistics

    @abstractmethod
    def encoding(self) -> Encoding:
        """Which values it learns from, and what it makes of them."""

    def query_encoding(self) -> Encoding:
        """The same for prediction."""
        return self.encoding()

    @abstractmethod
    def learn(self, batch: Batch) -> None:
        """Add rows to the statistics. If it raises, they may be half added."""

    @abstractmethod
    def formula(self, possible: BoolArray) -> Formula:
        """log P(x | c). It need hold only for the classes that are possible."""

    @abstractmethod
    def contributions(self, formula: Any, row: AnyArray) -> FloatArray:
        """What each feature of one dense row adds to each score: (classes, features)."""

    def check(self) -> None:
        """Refuse statistics that could not be scored rightly."""
        if not self.statistics.is_finite():
            raise ValueError("The statistics overflow float64: scale X or sample_weight down.")

    def can_learn_in_place(self, batch: Batch) -> bool:
        """Whether `learn_in_place` may take this batch, with no need to `check` afterwards."""
        return False

    def learn_in_place(self, batch: Batch) -> None:
        """Add all of a small batch, or none of it."""
        raise NotImplementedError


class WordDistribution(Distribution):
    """A family with one count, and one weight, for each class and feature."""

    statistics: Counts
    alpha: Alpha

    @abstractmethod
    def formula(self, possible: BoolArray | None = None) -> Linear: ...

    def alpha_of(self, columns: slice) -> Alpha:
        return self.alpha[columns] if isinstance(self.alpha, np.ndarray) else self.alpha

    def learn(self, batch: Batch) -> None:
        self.statistics.add(batch, self.encoding())

    def can_learn_in_place(self, batch: Batch) -> bool:
        return self.statistics.can_add_in_place(batch)

    def learn_in_place(self, batch: Batch) -> None:
        self.statistics.add_in_place(batch, self.encoding())
