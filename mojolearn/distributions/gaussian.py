"""Each feature is a bell curve: log P(x_j | c) = -(log(2 pi v_cj) + (x_j - m_cj)**2 / v_cj) / 2."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from mojolearn.distributions.family import Distribution
from mojolearn.engine import Batch, Encoding, Quadratic, RowFormat, log
from mojolearn.inputs.arrays import BoolArray, FloatArray
from mojolearn.inputs.domains import FINITE
from mojolearn.statistics.moments import Moments


class ZeroVarianceError(Exception):
    """Its arguments are the class and the feature, as indices. The fitted model has their names."""


@dataclass
class Gaussian(Distribution):
    statistics: Moments
    var_smoothing: float
    inherited_epsilon: float | None = None  # an imported model's, until it learns more

    def encoding(self) -> Encoding:
        return Encoding(FINITE, RowFormat.WHOLE)

    def learn(self, batch: Batch) -> None:
        self.statistics.add(batch, self.encoding())

    def epsilon(self) -> float:
        if self.inherited_epsilon is not None:
            return self.inherited_epsilon
        return float(self.var_smoothing) * float(self.statistics.overall_variance().max())

    def variance(self) -> FloatArray:
        with np.errstate(over="ignore"):
            return self.statistics.variance + self.epsilon()

    def formula(self, possible: BoolArray) -> Quadratic:
        """An impossible class has flat curves, so that they can neither overflow nor be refused."""
        moments, variance = self.statistics, self.variance()[possible]
        mean, scale, height = np.zeros((3, *moments.mean.shape))
        seen_means = moments.mean[moments.class_count > 0]
        is_constant = not variance.any() and not np.ptp(seen_means, axis=0).any()
        if is_constant and self.var_smoothing > 0:  # only the priors can speak
            return Quadratic(mean, scale, height)

        if variance.max() == math.inf:
            raise ValueError("The variances overflow float64: var_smoothing is too large.")
        if variance.min() < sys.float_info.min:
            c, j = np.argwhere(variance < sys.float_info.min)[0]
            raise ZeroVarianceError(np.flatnonzero(possible)[c], j)
        mean[possible], scale[possible] = moments.mean[possible], np.sqrt(0.5) / np.sqrt(variance)
        height[possible] = -0.5 * (log(2 * math.pi) + log(variance))
        return Quadratic(mean, scale, height)
