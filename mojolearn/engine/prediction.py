"""Run the prediction kernel over X."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from mojolearn.engine.csc_route import MOST_CLASSES, partial_sums, without_entries
from mojolearn.engine.dense_route import (
    SAMPLED_FROM,
    Way,
    best_way,
    contenders_of,
    suits_contenders,
    with_product,
)
from mojolearn.engine.encoding import Encoding, Order, source_for
from mojolearn.engine.formulas import Formula
from mojolearn.engine.tables import scorer_for
from mojolearn.inputs.arrays import AnyArray, FloatArray, is_readable_type
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import CSC, checked_csr
from mojolearn.kernels import threads
from mojolearn.kernels.read.tiles import REFUSED, TILE_TERMS, Reader, RefusedError, Source, tiles
from mojolearn.kernels.score.linear import FLOAT32_ERROR
from mojolearn.kernels.score.normalising import Result, finisher
from mojolearn.kernels.score.predicting import Plan, Scorer, carrier, predict
from mojolearn.kernels.score.scores import PackedTable, score_buffers, score_stride
from mojolearn.kernels.simd.pointers import NOTHING

ALLOWED_ERROR = 9e-5  # in a probability: the promised 1e-4, less room for rounding the output
# In a log-odds. Below log 2, so rounding cannot turn the smallest float64 probability into 0.
ALLOWED_SHIFT = 0.5
MOST_ROUTES = 64
# Logs and sums show small differences at every scale, so they are never scored in float32.
QUICK_RESULTS = (Result.WINNERS, Result.PROBABILITIES)


class Route(NamedTuple):
    """All that one result takes for X of one dtype, shape and layout, but for X itself."""

    reader: Reader
    plan: Plan
    dtype: type
    row_shape: tuple[int, ...]
    scores_size: int


class Predictor:
    """Scores for one group of columns, from tables that no later training can change."""

    def __init__(self, encoding: Encoding, scorer: Scorer, mode: str) -> None:
        self.encoding, self.scorer, self.mode = encoding, scorer, mode
        self._contenders: PackedTable | None = None
        self._routes: dict[object, Route] = {}

    def __call__(self, X: Matrix, result: Result, carried: FloatArray = NOTHING) -> AnyArray:
        """`carried` holds the PARTIAL_SUMS of the groups before this one."""
        try:
            return self.run(X, result, carried)[0]
        except RefusedError:
            pass
        return self.run(self.encoding.checked(X), result, carried)[0]

    def run(self, X: Matrix, result: Result, carried: FloatArray = NOTHING) -> tuple[AnyArray, int]:
        """The result, and how many of its rows were scored in float64."""
        n_rows, carries, way = X.shape[0], carried is not NOTHING, None
        key: tuple[object, ...] = ()  # for a route that is worth remembering
        if type(X) is np.ndarray:
            if X.size >= SAMPLED_FROM:  # the route then depends on X's values too
                way = self._way(X, result, carries)
            key = result, carries, way, X.dtype, X.shape, X.strides
        elif type(X) in CSC:
            return self._run_on_csc(X, result)
        elif n_rows == 1 and len(X.data) <= TILE_TERMS:
            key = result, carries, X.data.dtype, X.indices.dtype
        if route := self._routes.get(key):
            source = source_for(route.reader, X)
        else:
            way = way or self._way(X, result, carries)
            route, source = self._find_route(X, result, carries, way)
            if key and is_readable_type(X.dtype):
                if len(self._routes) > MOST_ROUTES:
                    self._routes.clear()
                self._routes[key] = route
        out = np.empty((n_rows, *route.row_shape), route.dtype)
        if n_rows == 1:  # it cannot be shared out, and every microsecond shows
            return out, self._fill(source, route, carried, out, 0, 1)
        n_classes = self.scorer.n_classes
        fewest = route.reader.tile_rows if route.plan.multiply else 1
        cost = self.encoding.cost(X) * (16 + n_classes) // 16 + 8 * n_rows * n_classes
        fill = partial(self._fill, source, route, carried, out)
        return out, threads.sum_over_rows(fill, n_rows, cost, fewest)

    def _run_on_csc(self, X: Matrix, result: Result) -> tuple[AnyArray, int]:
        if self.mode != "fast" or self.scorer.n_classes > MOST_CLASSES:
            return self.run(checked_csr(X), result)
        sums = partial_sums(X, self.encoding, self.scorer.exact)
        return self.run(without_entries(X), result, carried=sums)

    def _way(self, X: Matrix, result: Result, carries: bool) -> Way:
        if self.mode != "fast" or type(X) is not np.ndarray:
            return Way.TERMS
        is_quick = result in QUICK_RESULTS and not carries
        n_doubtful = (lambda rows: self.run(rows, result)[1]) if is_quick else None
        return best_way(X, self.encoding, self.scorer.n_classes, n_doubtful)

    def _find_route(
        self, X: Matrix, result: Result, carries: bool, way: Way
    ) -> tuple[Route, Source]:
        is_fast, n_classes = self.mode == "fast", self.scorer.n_classes
        in_float32 = result in QUICK_RESULTS and not carries and self.scorer.quick.score != 0
        in_float32 &= way is not Way.EXACT_PRODUCT
        plan, dtype, row_shape = _plan(result, self.mode, n_classes, in_float32, carries)
        source = self.encoding.source(X, Order.ANY if is_fast else Order.ASCENDING)
        if is_fast and in_float32 and suits_contenders(X, self.scorer):
            self._contenders = self._contenders or contenders_of(self.scorer, self.encoding)
            plan = plan._replace(contenders=self._contenders)
        if way is not Way.TERMS:
            plan, reader = with_product(plan, source.reader, X, self.encoding, self.scorer)
            source = source._replace(reader=reader)
        scores_size = (source.reader.tile_rows + 7) // 8 * score_stride(n_classes)
        return Route(source.reader, plan, dtype, row_shape, scores_size), source

    def _fill(
        self,
        source: Source,
        route: Route,
        carried: FloatArray,
        out: AnyArray,
        first: int,
        last: int,
    ) -> int:
        tile = tiles.at_least(route.reader.tile_size)
        scores = score_buffers.at_least(route.scores_size)
        status = predict(source, self.scorer, route.plan, carried, out, tile, scores, first, last)
        if status >= 0:
            return status
        if status == REFUSED:
            raise RefusedError
        if route.plan.multiply:  # which leaves NaN and infinity in X to show in the scores
            self.encoding.checked(source.values)
        raise ValueError(f"The scores of row {REFUSED - 1 - status} of X overflow float64.")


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
def _plan(
    result: Result, mode: str, n_classes: int, in_float32: bool, carries: bool
) -> tuple[Plan, type, tuple[int, ...]]:
    """How to reach a result, its dtype, and the shape of one of its rows."""
    dtype, row_shape = {
        Result.WINNERS: (np.int64, ()),
        Result.PARTIAL_SUMS: (np.float64, (n_classes + 1,)),
    }.get(result, (float_type(mode), (n_classes,)))
    allowed_error = np.inf if result is Result.WINNERS else ALLOWED_ERROR
    plan = Plan(
        finish=finisher(result, dtype, in_float32 and dtype is np.float64),
        row_bytes=np.empty(row_shape, dtype).nbytes,
        allowed_error=allowed_error if in_float32 else 0.0,
        allowed_shift=ALLOWED_SHIFT if mode == "fast" else np.inf,
        rounding=2 * FLOAT32_ERROR,
        carry=carrier() if carries else 0,
    )
    return plan, dtype, row_shape
