"""Pack a formula into the weights that the scoring kernels read."""

import numpy as np

from mojolearn.engine.formulas import (
    Columns,
    Formula,
    Linear,
    Quadratic,
    QuadraticWithGaps,
    sum_over_columns,
    sum_over_slices,
)
from mojolearn.engine.maths import row_sums
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.score.linear import linear_scorer
from mojolearn.kernels.score.panels import PACKED_AT_ONCE, empty_panels, last_panel, pack
from mojolearn.kernels.score.predicting import Scorer
from mojolearn.kernels.score.quadratic import far_row_scorer, packed_curves
from mojolearn.kernels.score.scores import NO_WEIGHTS, PackedWeights


def scorer_for(formula: Formula, row_format: RowFormat, bias: FloatArray) -> Scorer:
    """The bias is added to every row's scores, together with the formula's own constants."""
    if isinstance(formula, QuadraticWithGaps):
        curves, rescore = packed_curves(*formula), far_row_scorer(True)
        return Scorer(
            quick=NO_WEIGHTS, exact=curves, bias=bias, n_classes=len(bias), rescore=rescore
        )
    if isinstance(formula, Quadratic):
        return Scorer(
            quick=NO_WEIGHTS,
            exact=packed_curves(formula.mean, formula.scale),
            bias=bias + row_sums(formula.height).ravel(),
            n_classes=len(bias),
            rescore=far_row_scorer(),
        )
    scorer = empty_scorer(len(bias), formula.shape[1], row_format)
    distinct = formula.distinct_columns()

    def fill(columns: slice) -> FloatArray:
        absent = _pack(scorer, formula, columns, columns.start)
        return np.zeros((len(bias), 1)) if absent is None else row_sums(absent)

    all_absent = sum_over_slices(fill, formula.shape)
    if formula.absent_weights and distinct is not None:  # for the bits of `empty_row_scores`
        all_absent = sum_over_columns(formula.absent_weights, formula.shape, distinct)
    scorer.bias[:] = bias + all_absent.ravel()
    return scorer


@np.errstate(over="ignore", invalid="ignore")
def refill(scorer: Scorer, formula: Linear, columns: IntArray) -> None:
    """Make these columns of the formula the scorer's first ones."""
    _pack(scorer, formula, columns, 0)


def empty_row_scores(formula: Linear, bias: FloatArray) -> FloatArray:
    if not formula.absent_weights:
        return bias
    absent = sum_over_columns(formula.absent_weights, formula.shape, formula.distinct_columns())
    return bias + absent.ravel()


def _pack(scorer: Scorer, formula: Linear, columns: Columns, first: int) -> FloatArray | None:
    """Write these columns in both precisions from `first` on, and return their absent weights."""
    weights, absent = formula.weights(columns), None
    if formula.absent_weights:
        # Start from a row of zeros; a feature that is present then swaps one term for another.
        absent = formula.absent_weights(columns)
        weights = weights - absent
    weights, n = np.ascontiguousarray(weights), weights.shape[1]
    if not pack(weights, first, n, np.empty(2 * PACKED_AT_ONCE), scorer.quick, scorer.exact):
        raise ValueError("The smoothed counts overflow float64: alpha is too large.")
    return absent


def empty_scorer(n_classes: int, width: int, row_format: RowFormat) -> Scorer:
    has_values = row_format is RowFormat.COUNTS
    return Scorer(
        quick=_empty_weights(np.float32, n_classes + 1, width, has_values),
        exact=_empty_weights(np.float64, n_classes, width, has_values),
        bias=np.empty(n_classes),
        n_classes=n_classes,
    )


def _empty_weights(dtype: type, n_scores: int, width: int, has_values: bool) -> PackedWeights:
    last, last_lanes = last_panel(n_scores, np.dtype(dtype).itemsize)
    score = linear_scorer(dtype, last_lanes, has_values, last > 0)
    return empty_panels(score, dtype, n_scores, width)
