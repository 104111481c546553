"""Weighted means and variances per class and feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.reading import Reading
from mojolearn.kernels.arithmetic import Array
from mojolearn.kernels.counting import Sums, averager, pool_classes
from mojolearn.statistics.base import Batch, Statistics, add_rows, zero_table


@dataclass
class Moments(Statistics):
    mean: Array
    mean_residue: Array  # the true mean less `mean`
    variance: Array  # without epsilon
    inherited_epsilon: float | None = None  # an imported model's, until it learns more

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        mean, residue, variance = (zero_table(n_classes, n_features) for _ in range(3))
        return cls(np.zeros(n_classes), mean, residue, variance)

    @property
    def n_features(self) -> int:
        return int(self.mean.shape[1])

    def sums(self) -> Sums:
        width, residue = self.n_features, self.mean_residue
        return Sums(width, self.class_count, self.mean, residue, variance=self.variance)

    def add(self, batch: Batch, reading: Reading) -> None:
        if batch.weights is None or batch.weights.any():
            self.inherited_epsilon = None
        add_rows(self, batch, reading, averager())

    def absorb(self, other: Self, labels: NDArray[np.int64]) -> None:
        pool_classes(self.sums(), other.sums(), len(labels), labels)

    def overall_variance(self) -> Array:
        """Each feature's variance over all classes together."""
        overall = self.empty(1, self.n_features)
        overall.absorb(self, np.zeros(len(self.class_count), np.int64))
        return overall.variance.ravel()

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.overall_variance()).all()) and super().is_finite()
