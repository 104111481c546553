"""Run the prediction kernel over X."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from mojolearn.engine.encoding import Encoding
from mojolearn.engine.formulas import Formula
from mojolearn.engine.tables import scorer_for
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.matrix import Matrix
from mojolearn.kernels import threads
from mojolearn.kernels.read.tiles import REFUSED, RefusedError, Source, tiles
from mojolearn.kernels.score.normalising import Result, finisher
from mojolearn.kernels.score.predicting import Output, Scorer, predict
from mojolearn.kernels.score.scores import score_buffers, score_stride
from mojolearn.kernels.simd.pointers import NOTHING

ALLOWED_ERROR = 9e-5  # in a probability: the promised 1e-4, less room for rounding the output
# In a log-odds. Below log 2, so rounding cannot turn the smallest float64 probability into 0.
ALLOWED_SHIFT = 0.5


class Predictor:
    """Scores for one group of columns, from tables that no later training can change."""

    def __init__(self, encoding: Encoding, scorer: Scorer, mode: str) -> None:
        self.encoding, self.scorer, self.mode = encoding, scorer, mode

    def __call__(self, X: Matrix, result: Result, carried: FloatArray = NOTHING) -> AnyArray:
        """`carried` holds the PARTIAL_SUMS of the groups before this one."""
        return self.encoding.apply(self.run, X, result, carried)[0]

    def run(self, X: Matrix, result: Result, carried: FloatArray = NOTHING) -> tuple[AnyArray, int]:
        """The result, and how many of its rows were scored in float64."""
        source, n_rows, n_classes = self.encoding.source(X), X.shape[0], self.scorer.n_classes
        output, dtype, row_shape = _output(result, self.mode, n_classes, carried is not NOTHING)
        out = np.empty((n_rows, *row_shape), dtype)
        if n_rows == 1:  # it cannot be shared out, and every microsecond shows
            return out, self._fill(source, output, carried, out, 0, 1)
        cost = self.encoding.cost(X) * (16 + n_classes) // 16 + 8 * n_rows * n_classes
        fill = partial(self._fill, source, output, carried, out)
        return out, threads.sum_over_rows(fill, n_rows, cost)

    def _fill(
        self,
        source: Source,
        output: Output,
        carried: FloatArray,
        out: AnyArray,
        first: int,
        last: int,
    ) -> int:
        tile = tiles.at_least(source.tile_size)
        n_blocks = (source.tile_rows + 7) // 8
        scores = score_buffers.at_least(n_blocks * score_stride(self.scorer.n_classes))
        status = predict(source, self.scorer, output, carried, out, tile, scores, first, last)
        if status == REFUSED:
            raise RefusedError
        if status < 0:
            raise ValueError(f"The scores of row {REFUSED - 1 - status} of X overflow float64.")
        return status


def predictors_for(
    groups: Sequence[tuple[Encoding, Formula]], bias: FloatArray, mode: str
) -> list[Predictor]:
    """One for each group of columns. All share one bias, which only the last adds to its result."""
    scorers = []
    for encoding, formula in groups:
        scorers.append(scorer_for(formula, encoding.row_format, bias))
        bias = scorers[-1].bias
    return [
        Predictor(encoding, scorer._replace(bias=bias), mode)
        for (encoding, _), scorer in zip(groups, scorers, strict=True)
    ]


def predict_in_groups(
    predictors: Sequence[Predictor], parts: Sequence[Matrix], result: Result
) -> AnyArray:
    """Add up the scores of each group's part of X, and normalise once."""
    carried = NOTHING
    for predictor, X in zip(predictors[:-1], parts[:-1], strict=True):
        carried = predictor(X, Result.PARTIAL_SUMS, carried)
    return predictors[-1](parts[-1], result, carried)


def float_type(mode: str) -> type:
    return np.float64 if mode == "fast" else np.float32


@cache
def _output(
    result: Result, mode: str, n_classes: int, carries: bool
) -> tuple[Output, type, tuple[int, ...]]:
    """How to fill a result, its dtype, and the shape of one of its rows."""
    # Logs and sums show small differences at every scale, so no error is allowed in them.
    dtype, row_shape, allowed_error = {
        Result.WINNERS: (np.int64, (), np.inf),
        Result.PROBABILITIES: (float_type(mode), (n_classes,), ALLOWED_ERROR),
        Result.PARTIAL_SUMS: (np.float64, (n_classes + 1,), 0.0),
    }.get(result, (float_type(mode), (n_classes,), 0.0))
    output = Output(
        finish=finisher(result, dtype),
        row_bytes=np.empty(row_shape, dtype).nbytes,
        allowed_error=0.0 if carries else allowed_error,
        allowed_shift=ALLOWED_SHIFT if dtype is np.float64 else np.inf,
        carries=int(carries),
    )
    return output, dtype, row_shape
