"""A column of categories."""

from typing import Any

import mpmath
import numpy as np

from conformance.arithmetic.bounds import Array, Bounded, Bounds
from conformance.arithmetic.exact import Number, Rows, weight
from conformance.models.columns.family import Column, ColumnFamily, Estimates


class Nominal(ColumnFamily):
    def values(self, X: Array) -> Array:
        return np.asarray(7 * X.round() - 14)  # values, and no codes

    def estimates(self, bounds: Bounds, j: int, column: Column) -> Estimates:
        counts = np.array([column.counts[category] for category in column.categories()]).T
        count, alpha = bounds.sum_over_rows(counts, bounds.whole_weights), bounds.model.alpha_
        total = bounds.total(count)
        bottom = Bounded(total.value + alpha * counts.shape[1], total.bound)
        bound = bounds.log_ratio(Bounded(counts + alpha, count.bound), bottom)
        return {"feature_log_prob_": Bounded(bounds.model.feature_log_prob_[j], bound)}

    def cell_errors(self, bounds: Bounds, j: int, found: Estimates, x: Array) -> tuple[Any, Any]:
        (log_p, bound), shows = found["feature_log_prob_"], x == bounds.model.categories_[j]
        return shows @ bound.T, shows @ abs(log_p.T)

    def exact_term(self, own: Rows, everyone: Rows, j: int, x: Number, alpha: Number) -> Number:
        seen = {values[j] for _, values in everyone}
        alike = weight([row for row in own if row[1][j] == x])
        return mpmath.log((alike + alpha) / (weight(own) + alpha * len(seen))) if x in seen else 0
