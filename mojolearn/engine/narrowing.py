"""Score a few sparse rows from the weights of their own columns alone.

A model that learns after every message would otherwise pack its whole vocabulary for each one.
A column's packed weights do not depend on the other columns, so the bits are those of all weights.
"""

import numpy as np

from mojolearn.engine.encoding import Encoding
from mojolearn.engine.formulas import Linear
from mojolearn.engine.packing import empty_row_scores, empty_scorer, refill
from mojolearn.engine.prediction import Predictor
from mojolearn.engine.routes import narrow_share
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import LightCsr, checked_csr
from mojolearn.kernels.score.normalising import Result


def columns_in(X: Matrix) -> IntArray:
    """The columns in which a sparse X stores something, in order, and at least one."""
    columns = sorted_distinct(X.indices) if len(X.indices) else np.zeros(1, np.int64)
    if columns[0] < 0 or columns[-1] >= X.shape[1]:
        checked_csr(X)  # raises, unless these indices lie beyond the last row
        return sorted_distinct(columns.clip(0, X.shape[1] - 1))
    return columns


def sorted_distinct(integers: IntArray) -> IntArray:
    """As `np.unique`, which takes several times as long."""
    if len(integers) <= 48:
        return np.array(sorted(set(integers.tolist())), integers.dtype)
    ordered, is_first = integers.copy(), np.empty(len(integers), bool)
    ordered.sort()
    is_first[0] = True
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return ordered[is_first]


def narrowed(X: Matrix, columns: IntArray, width: int) -> Matrix:
    """X with these columns first, which must hold all that it stores, and zeros up to `width`."""
    indices = columns.searchsorted(X.indices).astype(X.indices.dtype)
    return LightCsr(X.data, indices, X.indptr, (X.shape[0], width), X.data.dtype)


class NarrowPredictor:
    """Keeps its few weights from one call to the next, so one thread may use it at a time."""

    def __init__(self, encoding: Encoding, mode: str) -> None:
        self.encoding, self.mode, self.width = encoding, mode, 0
        self.formula: Linear | None = None

    def cost(self, X: Matrix, formula: Linear) -> float:
        return narrow_share(X, self.encoding, formula.shape)

    def __call__(self, X: Matrix, result: Result, formula: Linear, bias: FloatArray) -> AnyArray:
        return self.encoding.apply(self._run, X, result, formula, bias)

    def _run(self, X: Matrix, result: Result, formula: Linear, bias: FloatArray) -> AnyArray:
        columns = columns_in(X)
        if len(columns) > self.width:
            width = max(2 * len(columns), 256)
            scorer = empty_scorer(len(bias), width, self.encoding.row_format)
            self.predictor, self.width = Predictor(self.encoding, scorer, self.mode), width
        if formula is not self.formula:  # with absent weights, this costs by the vocabulary
            self.empty_row, self.formula = empty_row_scores(formula, bias), formula
        self.predictor.scorer.bias[:] = self.empty_row
        refill(self.predictor.scorer, formula, columns)
        return self.predictor.run(narrowed(X, columns, self.width), result)[0]
