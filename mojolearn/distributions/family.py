"""What every family of distributions provides."""

from abc import ABC, abstractmethod

import numpy as np

from mojolearn.engine import Batch, Columns, Encoding, Formula, Linear
from mojolearn.inputs.arrays import BoolArray, FloatArray, IntArray
from mojolearn.inputs.matrix import Matrix
from mojolearn.statistics.additive import Additive
from mojolearn.statistics.counts import Counts

type Alpha = float | FloatArray  # one for all features, or one for each


class Distribution(ABC):
    """P(x | c): parameters, and the statistics that they are applied to."""

    statistics: Additive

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

    def check(self) -> None:  # noqa: B027
        """Refuse finite statistics that could not be scored rightly."""


class CountDistribution(Distribution):
    """A family whose statistics are counts, which can be taken back."""

    statistics: Counts

    def can_change_in_place(self, batch: Batch) -> bool:
        """Whether the batch is so small that copying the counts would cost more than it does."""
        return False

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

    def can_change_in_place(self, batch: Batch) -> bool:
        return self.statistics.can_add_in_place(batch)

    def learn_in_place(self, batch: Batch) -> bool:
        """Add all of a small batch, with no need to `check` afterwards. Return whether it was."""
        self._kept = self._kept or self.encoding()  # it remembers how to read the last batch
        return self._kept.apply(self._add_in_place, batch.X, batch, self._kept)

    def _add_in_place(self, X: Matrix, batch: Batch, encoding: Encoding) -> bool:
        batch = batch if X is batch.X else batch._replace(X=X)
        if is_small := self.can_change_in_place(batch):
            self.statistics.add_in_place(batch, encoding)
        return is_small
