"""Run the prediction kernel over X, for one of the five kinds of result."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.reading import Reading
from mojolearn.kernels import normalising, threads
from mojolearn.kernels.predicting import (
    ALLOWED_ERROR,
    ALLOWED_SHIFT,
    Output,
    Scorer,
    predict,
    score_buffers,
    score_stride,
)
from mojolearn.kernels.tiles import REFUSED, RefusedError, Source, tiles


class Kind(NamedTuple):
    formula: normalising.Formula
    dtype: Any
    allowed_error: float


def _in_each_mode(formula: normalising.Formula, allowed_error: float) -> dict[str, Kind]:
    return {
        "fast": Kind(formula, np.float64, allowed_error),
        "identical": Kind(formula, np.float32, allowed_error),
    }


WINNERS = Kind(normalising.winners, np.int64, np.inf)
PROBABILITIES = _in_each_mode(normalising.probabilities, ALLOWED_ERROR)
# Logs show small differences at every scale, so they are always scored in float64.
LOG_PROBABILITIES = _in_each_mode(normalising.log_probabilities, 0.0)
JOINT_SCORES = _in_each_mode(normalising.joint_scores, 0.0)


@cache
def _output(kind: Kind, row_bytes: int) -> Output:
    finish = normalising.finisher(kind.formula, kind.dtype)
    allowed_shift = ALLOWED_SHIFT if kind.dtype is np.float64 else np.inf
    return Output(finish, row_bytes, kind.allowed_error, allowed_shift)


class Predictor(NamedTuple):
    reading: Reading
    scorer: Scorer

    def run(self, X: Matrix, kind: Kind) -> tuple[NDArray[Any], int]:
        """The result, and how many of its rows were scored in float64."""
        source, n_rows, n_classes = self.reading.source(X), X.shape[0], self.scorer.n_classes
        out = np.empty(n_rows if kind is WINNERS else (n_rows, n_classes), kind.dtype)
        output = _output(kind, out.strides[0])
        if n_rows == 1:  # it cannot be shared out, and every microsecond shows
            return out, self._fill(source, output, out, 0, 1)
        work = self.reading.work(X) * (16 + n_classes) // 16 + 8 * n_rows * n_classes
        return out, threads.sum_over_rows(partial(self._fill, source, output, out), n_rows, work)

    def _fill(self, source: Source, output: Output, out: Any, first: int, last: int) -> int:
        tile = tiles.at_least(source.tile_size)
        n_blocks = (source.tile_rows + 7) // 8
        scores = score_buffers.at_least(n_blocks * score_stride(self.scorer.n_classes))
        status = predict(source, self.scorer, output, out, tile, scores, first, last)
        if status == REFUSED:
            raise RefusedError
        if status < 0:
            raise ValueError(f"The scores of row {REFUSED - 1 - status} of X overflow float64.")
        return status
