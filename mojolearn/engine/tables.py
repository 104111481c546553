"""Pack a formula into the tables that the scoring kernels read."""

import numpy as np

from mojolearn.engine.formulas import Formula, Quadratic, QuadraticWithGaps, sum_over_slices
from mojolearn.engine.maths import row_sums
from mojolearn.inputs.arrays import FloatArray
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.score.linear import linear_scorer
from mojolearn.kernels.score.panels import empty_panels, last_panel, pack
from mojolearn.kernels.score.predicting import Scorer
from mojolearn.kernels.score.quadratic import curve_table, far_row_scorer
from mojolearn.kernels.score.scores import Table
from mojolearn.kernels.simd.pointers import NOTHING

NO_TABLE = Table(score=0, numbers=NOTHING, width=0, n_scores=0)


def scorer_for(formula: Formula, row_format: RowFormat, bias: FloatArray) -> Scorer:
    """The bias is added to every row's scores, together with the formula's own constants."""
    if isinstance(formula, QuadraticWithGaps):
        curves, rescore = curve_table(*formula), far_row_scorer(True)
        return Scorer(quick=NO_TABLE, exact=curves, bias=bias, n_classes=len(bias), rescore=rescore)
    if isinstance(formula, Quadratic):
        return Scorer(
            quick=NO_TABLE,
            exact=curve_table(formula.mean, formula.scale),
            bias=bias + row_sums(formula.height).ravel(),
            n_classes=len(bias),
            rescore=far_row_scorer(),
        )
    (n_classes, width), has_values = formula.shape, row_format is RowFormat.COUNTS
    quick = _empty_table(np.float32, n_classes + 1, width, has_values)
    exact = _empty_table(np.float64, n_classes, width, has_values)

    def fill(columns: slice) -> FloatArray:
        weights, all_absent = formula.weights(columns), np.zeros((n_classes, 1))
        if formula.absent_weights:
            # Start from a row of zeros; a feature that is present then swaps one term for another.
            absent = formula.absent_weights(columns)
            weights, all_absent = weights - absent, row_sums(absent)
        weights, n = np.ascontiguousarray(weights), weights.shape[1]
        if not pack(weights, columns.start, n, np.empty(2 * n), quick, exact):
            raise ValueError("The smoothed counts overflow float64: alpha is too large.")
        return all_absent

    bias = bias + sum_over_slices(fill, formula.shape).ravel()
    return Scorer(quick=quick, exact=exact, bias=bias, n_classes=n_classes)


def _empty_table(dtype: type, n_scores: int, width: int, has_values: bool) -> Table:
    last_lanes = last_panel(n_scores, np.dtype(dtype).itemsize)[1]
    return empty_panels(linear_scorer(dtype, last_lanes, has_values), dtype, n_scores, width)
