"""A column of measurements."""

from typing import Any

import mpmath
import numpy as np

from conformance.arithmetic.bounds import Array, Bounded, Bounds, log
from conformance.arithmetic.exact import Number, Rows, weight
from conformance.models.columns.family import Column, ColumnFamily, Estimates, smoothing_error
from conformance.models.descriptor import Conventions
from conformance.models.gaussian import exact_moments


class Normal(ColumnFamily):
    def estimates(self, bounds: Bounds, j: int, column: Column) -> Estimates:
        model = bounds.model
        mean, variance = model.theta_[:, j], model.var_[:, j]
        share = column.weight / column.weight.sum()
        centre = share @ column.mean
        overall = bounds.moments(centre, share @ (column.variance + (column.mean - centre) ** 2))
        own, total = bounds.moments(mean, column.variance), column.weight + model.alpha_
        passed = column.weight / total * own[1] + model.alpha_ / total * overall[1]
        return {
            "theta_": Bounded(mean, np.where(column.weight > 0, own[0], overall[0])),
            "var_": Bounded(variance, passed + smoothing_error(bounds) * variance),
        }

    def cell_errors(self, bounds: Bounds, j: int, found: Estimates, x: Array) -> tuple[Any, Any]:
        (mean, mean_bound), (variance, variance_bound) = found["theta_"], found["var_"]
        if not variance.any():
            return 0, 0
        shift = mean_bound + bounds.u * (abs(mean) + abs(x))
        z, dz = abs(x - mean) / np.sqrt(variance), shift / np.sqrt(variance)
        passed = dz * (z + dz / 2) + variance_bound / variance * (z**2 + 1) / 2
        if not bounds.arithmetic.strict:  # the square may be multiplied out
            z = (abs(x) + abs(mean)) / np.sqrt(variance)
        return passed, z**2 + abs(log(variance)) + 2

    def exact_term(self, own: Rows, everyone: Rows, j: int, x: Number, alpha: Number) -> Number:
        if len({values[j] for _, values in everyone}) == 1:
            return 0
        centre, spread = exact_moments(everyone, j)
        mean, variance = exact_moments(own, j) if own else (centre, 0)
        variance = (weight(own) * variance + alpha * spread) / (weight(own) + alpha)
        return -(mpmath.log(2 * mpmath.pi * variance) + (x - mean) ** 2 / variance) / 2

    def follow(self, column: Column, conventions: Conventions) -> None:
        if conventions.get("variance") == "N-1":
            if column.weight.min() <= 1:
                raise ValueError("A class of weight 1 or less has no variance over N - 1.")
            column.variance = column.variance * (column.weight / (column.weight - 1))
        if conventions.get("smoothing", "rows") != "rows":
            if not column.variance.all():
                raise ValueError("A class has no variance.")
            column.curves = lambda alpha: (column.mean, column.variance)
