"""A column of counts of events."""

from typing import Any

import mpmath
import numpy as np

from conformance.arithmetic.bounds import Array, Bounded, Bounds, log
from conformance.arithmetic.exact import Number, Rows, weight
from conformance.models.columns.family import Column, ColumnFamily, Estimates, smoothing_error
from conformance.models.descriptor import Conventions
from conformance.models.gaussian import exact_moments


class Poisson(ColumnFamily):
    def values(self, X: Array) -> Array:
        return np.asarray(np.floor(2 * abs(X)))

    def estimates(self, bounds: Bounds, j: int, column: Column) -> Estimates:
        rate = bounds.model.rate_[:, j]
        return {"rate_": Bounded(rate, smoothing_error(bounds) * rate)}

    def cell_errors(self, bounds: Bounds, j: int, found: Estimates, x: Array) -> tuple[Any, Any]:
        rate, bound = found["rate_"]
        if not rate.any():
            return 0, 0
        # Each cell is two terms, and so meets twice as many roundings.
        return (x + rate) * bound / rate, 2 * (x * (abs(log(rate)) + 1) + rate)

    def exact_term(self, own: Rows, everyone: Rows, j: int, x: Number, alpha: Number) -> Number:
        centre = exact_moments(everyone, j)[0]
        mean = exact_moments(own, j)[0] if own else centre
        rate = (weight(own) * mean + alpha * centre) / (weight(own) + alpha)
        return x * mpmath.log(rate) - rate if centre else 0

    def follow(self, column: Column, conventions: Conventions) -> None:
        if (smoothing := conventions.get("smoothing", "rows")) != "rows":
            if not (column.weight.all() and column.total.all()):
                raise ValueError("A class has no rate.")
            adds_alpha = smoothing == "counts"
            column.rate = lambda alpha: (column.total + alpha * adds_alpha) / column.weight
