"""Run the prediction kernel over X."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from mojolearn.engine.csc import partial_sums, without_entries
from mojolearn.engine.encoding import STRIDED_TILE, Encoding, Order, unchecked_source
from mojolearn.engine.formulas import Formula
from mojolearn.engine.packing import scorer_for
from mojolearn.engine.routes import SAMPLED_FROM, Kernel, Way, layout_of, way_to_score
from mojolearn.inputs.arrays import AnyArray, FloatArray, is_readable_type
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import CSC, checked_csr
from mojolearn.kernels import threads
from mojolearn.kernels.read.dense import column_loader
from mojolearn.kernels.read.tiles import (
    PADDING,
    REFUSED,
    TILE_TERMS,
    Reader,
    RefusedError,
    Source,
    tiles,
)
from mojolearn.kernels.score.linear import FLOAT32_ERROR
from mojolearn.kernels.score.normalising import Result, finisher
from mojolearn.kernels.score.predicting import Plan, Scorer, carrier, predict
from mojolearn.kernels.score.product import BLOCK_BYTES, PRODUCT_ERROR, product_rows, product_scorer
from mojolearn.kernels.score.scores import score_buffers, score_stride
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
    """Scores for one group of columns, from weights that no later training can change."""

    def __init__(self, encoding: Encoding, scorer: Scorer, mode: str) -> None:
        self.encoding, self.scorer, self.mode = encoding, scorer, mode
        self._routes: dict[object, Route] = {}

    def __call__(self, X: Matrix, result: Result, carried: FloatArray = NOTHING) -> AnyArray:
        """`carried` holds the PARTIAL_SUMS of the groups before this one."""
        return self.encoding.apply(self.run, X, result, carried)[0]

    def run(self, X: Matrix, result: Result, carried: FloatArray = NOTHING) -> tuple[AnyArray, int]:
        """The result, and how many of its rows were scored in float64."""
        n_rows, carries, way = X.shape[0], carried is not NOTHING, None
        key: tuple[object, ...] = ()  # for a route that is worth remembering
        if type(X) is np.ndarray:
            if X.size >= SAMPLED_FROM:  # the route then depends on X's values too
                way = self._way(X, result, carries)
            key = result, carries, way, X.dtype, X.shape, X.strides
        elif type(X) in CSC:
            if self._way(X, result, carries).kernel is not Kernel.COLUMNS:
                return self.run(checked_csr(X), result, carried)
            sums = partial_sums(X, self.encoding, self.scorer.exact)
            return self.run(without_entries(X), result, sums + carried if carries else sums)
        elif n_rows == 1 and len(X.data) <= TILE_TERMS:
            key = result, carries, X.data.dtype, X.indices.dtype, X.indptr.dtype
        if route := self._routes.get(key):
            source = unchecked_source(route.reader, X)  # the key holds X's whole form
        else:
            route, source = self._route(X, result, carries, way or self._way(X, result, carries))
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

    def _may_round(self, result: Result, carries: bool) -> bool:
        return result in QUICK_RESULTS and not carries and self.scorer.quick.score != 0

    def _way(self, X: Matrix, result: Result, carries: bool) -> Way:
        may_round = self._may_round(result, carries)
        if self.mode != "fast" or not self.scorer.quick.score:
            return Way(Kernel.TERMS, may_round)
        trial = partial(self._doubtful_share, X, result) if may_round else None
        return way_to_score(X, self.encoding, self.scorer.n_classes, trial)

    def _doubtful_share(self, X: Matrix, result: Result, way: Way, n_rows: int) -> float:
        route, source = self._route(X, result, False, way)
        out: AnyArray = np.empty((n_rows, *route.row_shape), route.dtype)
        return self._fill(source, route, NOTHING, out, 0, n_rows) / n_rows

    def _route(self, X: Matrix, result: Result, carries: bool, way: Way) -> tuple[Route, Source]:
        n_classes, may_round = self.scorer.n_classes, self._may_round(result, carries)
        plan, dtype, row_shape = _plan(result, self.mode, n_classes, may_round, way, carries)
        source = self.encoding.source(X, Order.ANY if self.mode == "fast" else Order.ASCENDING)
        if way.kernel is Kernel.PRODUCT:
            plan, reader = self._with_product(plan, source.reader, X, way.in_float32)
            source = source._replace(reader=reader)
        scores_size = (source.reader.tile_rows + 7) // 8 * score_stride(n_classes)
        return Route(source.reader, plan, dtype, row_shape, scores_size), source

    def _with_product(
        self, plan: Plan, reader: Reader, X: AnyArray, in_float32: bool
    ) -> tuple[Plan, Reader]:
        dtype, rows = np.float32 if in_float32 else np.float64, product_rows()
        n_scores = (self.scorer.quick if in_float32 else self.scorer.exact).n_scores
        plan = plan._replace(
            rounding=2 * PRODUCT_ERROR,
            multiply=product_scorer(dtype, (n_scores - 1) % 4 + 1, rows),
            load=column_loader(*self.encoding.kernel_arguments(X.dtype), layout_of(X), dtype, rows),
        )
        one_row = reader.n_columns + PADDING
        for_doubtful = max(one_row, min(rows * one_row, STRIDED_TILE)) * in_float32
        tile_size = max(rows * (BLOCK_BYTES // 8 + PADDING), for_doubtful)
        return plan, reader._replace(tile_rows=rows, tile_size=tile_size)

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


def float_type(mode: str) -> type:
    return np.float64 if mode == "fast" else np.float32


@cache
def _plan(
    result: Result, mode: str, n_classes: int, may_round: bool, way: Way, carries: bool
) -> tuple[Plan, type, tuple[int, ...]]:
    """How to reach a result, its dtype, and the shape of one of its rows."""
    dtype, row_shape = {
        Result.WINNERS: (np.int64, ()),
        Result.PARTIAL_SUMS: (np.float64, (n_classes + 1,)),
    }.get(result, (float_type(mode), (n_classes,)))
    allowed_error = np.inf if result is Result.WINNERS else ALLOWED_ERROR
    plan = Plan(
        finish=finisher(result, dtype, may_round and dtype is np.float64),
        row_bytes=np.empty(row_shape, dtype).nbytes,
        allowed_error=allowed_error if way.in_float32 else 0.0,
        allowed_shift=ALLOWED_SHIFT if mode == "fast" else np.inf,
        rounding=2 * FLOAT32_ERROR,
        carry=carrier() if carries else 0,
    )
    return plan, dtype, row_shape
