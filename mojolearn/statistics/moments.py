"""Weighted means and variances per class and feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mojolearn.engine import Batch, Encoding, Sums, add_moments, pool_moments
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.statistics.additive import (
    Additive,
    Plain,
    have_finite_sums,
    stored_array,
    zero_table,
)


@dataclass
class Moments(Additive):
    mean: FloatArray
    mean_residue: FloatArray  # the true mean less `mean`
    variance: FloatArray

    @classmethod
    def empty(cls, n_classes: int, n_features: int) -> Self:
        mean, residue, variance = (zero_table(n_classes, n_features) for _ in range(3))
        return cls(np.zeros(n_classes), mean, residue, variance)

    @property
    def n_features(self) -> int:
        return int(self.mean.shape[1])

    def sums(self) -> Sums:
        return Sums(
            width=self.n_features,
            class_count=self.class_count,
            values=self.mean,
            residue=self.mean_residue,
            variance=self.variance,
        )

    def add(self, batch: Batch, encoding: Encoding) -> None:
        add_moments(self, batch, encoding)

    def absorb(self, other: Self, labels: IntArray) -> None:
        pool_moments(self.sums(), other.sums(), labels)

    def overall_variance(self) -> FloatArray:
        """Each feature's variance over all classes together."""
        overall = self.empty(1, self.n_features)
        overall.absorb(self, np.zeros(len(self.class_count), np.int64))
        return overall.variance.ravel()

    def is_finite(self) -> bool:
        is_spread_finite = bool(np.isfinite(self.overall_variance()).all())
        return is_spread_finite and have_finite_sums(self.class_count, self.mean)

    def to_plain(self) -> Plain:
        tables = {"mean": self.mean, "mean_residue": self.mean_residue, "variance": self.variance}
        return {"class_count": self.class_count} | tables

    @classmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        mean, residue, variance = (
            stored_array(plain[name], n_classes, n_features)
            for name in ("mean", "mean_residue", "variance")
        )
        return cls(stored_array(plain["class_count"], n_classes), mean, residue, variance)
