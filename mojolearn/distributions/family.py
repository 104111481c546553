"""What every family of distributions provides."""

from abc import ABC, abstractmethod

import numpy as np

from mojolearn.engine import Batch, Columns, Encoding, Formula, Linear
from mojolearn.inputs.arrays import BoolArray, FloatArray, IntArray
from mojolearn.statistics.additive import Statistics
from mojolearn.statistics.counts import Counts

type Alpha = float | FloatArray  # one for all features, or one for each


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


class CountDistribution(Distribution):
    """A family whose statistics are counts, which can be taken back."""

    statistics: Counts

    def forget(self, batch: Batch) -> None:
        """Take back rows whose values have been checked: all of them, or none."""
        self.statistics.take_back(batch, self.encoding())


class WordDistribution(CountDistribution):
    """A family with one count, and one weight, for each class and feature."""

    alpha: Alpha
    _kept: Encoding | None = None

    @abstractmethod
    def formula(self, possible: BoolArray | None = None) -> Linear: ...

    def alpha_of(self, columns: Columns) -> Alpha:
        return self.alpha[columns] if isinstance(self.alpha, np.ndarray) else self.alpha

    def distinct_columns(self) -> IntArray | None:
        """If it gives any, all other columns have the same counts, alpha and weights."""
        return None if isinstance(self.alpha, np.ndarray) else self.statistics.used_columns()

    def learn(self, batch: Batch) -> None:
        self.statistics.add(batch, self.encoding())

    def can_learn_in_place(self, batch: Batch) -> bool:
        return self.statistics.can_add_in_place(batch)

    def learn_in_place(self, batch: Batch) -> None:
        self._kept = self._kept or self.encoding()  # it remembers how to read the last batch
        self.statistics.add_in_place(batch, self._kept)
