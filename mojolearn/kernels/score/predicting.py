"""Prediction: read a tile, score it in float32, rescore doubtful rows in float64, finish."""

from typing import NamedTuple

import numpy as np

from mojolearn.kernels.compiler import Address, Stage, entry, inlined, stage
from mojolearn.kernels.read.tiles import PADDING, REFUSED, Source, Tile
from mojolearn.kernels.read.value_tests import is_finite
from mojolearn.kernels.score.scores import PackedWeights, Scores, score_stride, scores_of
from mojolearn.kernels.simd.arithmetic import LOG_OF_ZERO, SHORT_EXP_SERIES, exp
from mojolearn.kernels.simd.lanes import bits, load, lowest_bit, select, splat, store
from mojolearn.kernels.simd.pointers import Bytes, Doubles, call


class Scorer(NamedTuple):
    """Everything that prediction needs from a model.

    There is room for one score more than there are classes. `quick` fills it with the sum of the
    terms' magnitudes, which bounds the rounding error. `rescore` fills it with a part that all
    classes share, kept apart so that it cannot swamp their differences.
    """

    quick: PackedWeights  # float32, centred across classes
    exact: PackedWeights  # float64
    bias: Doubles
    n_classes: int
    rescore: Address = 0  # a stage that corrects ranked scores


class Plan(NamedTuple):
    """How to reach one kind of result."""

    finish: Address
    row_bytes: int
    allowed_error: float  # in a probability; 0 sends every row to float64
    allowed_shift: float  # in the log of a probability that is not 0
    rounding: float  # the most by which float32 moves a log-odds, for each unit of magnitude
    carry: Address  # a stage that adds the sums of earlier groups of columns
    multiply: Address = 0  # a product that makes the first pass, in place of reading terms
    load: Address = 0  # its loader


@entry
def predict(
    source: Source,
    scorer: Scorer,
    plan: Plan,
    carried: Doubles,
    out: Bytes,
    tile: Tile,
    scores: Scores,
    row: int,
    last_row: int,
) -> int:
    """Fill a range of `out`. Return how many rows were scored in float64.

    Return REFUSED for bad input, and REFUSED - 1 - row for a row whose scores overflow.
    """
    stride, n_exact = score_stride(scorer.n_classes), 0
    is_quick = plan.allowed_error > 0
    first_pass = scorer.quick if is_quick else scorer.exact
    while row < last_row:
        count = source.reader.tile_rows
        if plan.multiply:  # it takes whole tiles only, so the last overlaps the one before it
            row = min(row, last_row - count)
        count = min(count, last_row - row)
        for r in range(count):
            tile.rows[r], scores.picks[r] = row + r, r
        if plan.multiply:
            status = call(
                plan.multiply, (first_pass, plan.load, source, tile, scores.values, stride)
            )
        else:
            status = count = call(source.reader.read, (source, tile, count))
            if status != REFUSED:
                call(first_pass.score, (first_pass, tile, scores, count, stride))
        if status == REFUSED:
            return REFUSED

        n_picked = count
        if is_quick:
            _rank(scorer, scores, count, stride)
            n_picked = _pick_doubtful(scorer, scores, count, stride, plan)
            if not plan.multiply:
                n_picked = _score_picked(scorer, tile, scores, n_picked, stride)
            elif n_picked:
                n_picked = _read_and_score(source, scorer, tile, scores, n_picked, stride)
                if n_picked == REFUSED:
                    return REFUSED
        if n_picked:
            for r in range(count):
                scores_of(scores, r, stride)[8 * scorer.n_classes] = 0.0
            overflowed = _rank(scorer, scores, count, stride)
            if scorer.rescore and overflowed >= count:
                call(scorer.rescore, (scorer.exact, tile, scores, count, stride, scorer.bias))
            if plan.carry and overflowed >= count:
                overflowed = call(plan.carry, (scorer, carried, row, scores, count, stride))
            if overflowed < count:
                return REFUSED - 1 - (row + overflowed)
            n_exact += n_picked

        target, size = out + row * plan.row_bytes, plan.row_bytes
        call(plan.finish, (scores, count, stride, scorer.bias, scorer.n_classes, target, size))
        row += count
    return n_exact


@inlined
def _score_picked(scorer: Scorer, tile: Tile, scores: Scores, n_picked: int, stride: int) -> int:
    """Score the picked rows in float64, but for those without terms, which tie but are exact."""
    n = 0
    for k in range(n_picked):
        r = scores.picks[n] = scores.picks[k]
        n += tile.stops[r] > tile.starts[r]
    if n:
        call(scorer.exact.score, (scorer.exact, tile, scores, n, stride))
    return n


@inlined
def _read_and_score(
    source: Source, scorer: Scorer, tile: Tile, scores: Scores, n_picked: int, stride: int
) -> int:
    """The same after a product, which lists no terms. The tile may hold only a few wide rows."""
    row, picks, n_scored = tile.rows[0], scores.picks, 0
    at_once = source.reader.tile_size // (source.reader.n_columns + PADDING)
    for first in range(0, n_picked, at_once):
        n = min(at_once, n_picked - first)
        for k in range(n):
            picks[k] = picks[first + k]
            tile.rows[k] = row + picks[k]
        if call(source.reader.read, (source, tile, n)) == REFUSED:
            return REFUSED
        for k in range(n - 1, -1, -1):  # each row's terms are filed under its place in the product
            tile.starts[picks[k]], tile.stops[picks[k]] = tile.starts[k], tile.stops[k]
        n_scored += _score_picked(scorer, tile, scores, n, stride)
    return n_scored


@stage
def carrier() -> Stage:
    def add_carried(
        scorer: Scorer, carried: Doubles, row: int, scores: Scores, count: int, stride: int
    ) -> int:
        n = scorer.n_classes + 1
        for r in range(count):
            for c in range(n):
                scores_of(scores, r, stride)[8 * c] += carried[(row + r) * n + c]
        return _rank(scorer, scores, count, stride)

    return add_carried


@inlined
def _rank(scorer: Scorer, scores: Scores, count: int, stride: int) -> int:
    """Find each row's two best scores and the first class that has the best.

    Return the first row with a sum that is not finite; if there is none, at least `count`.
    """
    overflowed = count
    for r in range(0, count, 8):
        values = scores_of(scores, r, stride)
        best = second = splat(-np.inf, 8)
        winner, finite = splat(0, 8), is_finite(load(values + 8 * scorer.n_classes, 8))
        for c in range(scorer.n_classes):
            sums = load(values + 8 * c, 8)
            finite &= is_finite(sums)
            score = sums + scorer.bias[c]
            loser = select(best < score, best, score)
            winner = select(score > best, c, winner)
            best, second = select(score > best, score, best), select(loser > second, loser, second)
        store(scores.best + r, best)
        store(scores.second + r, second)
        store(scores.winner + r, winner)
        flags = bits(finite)
        if flags != 0xFF:
            overflowed = min(overflowed, r + lowest_bit(~flags))
    return overflowed


@inlined
def _pick_doubtful(scorer: Scorer, scores: Scores, count: int, stride: int, plan: Plan) -> int:
    """List the rows where float32 rounding could change the label or move a probability."""
    n_picked, allowed = 0, plan.allowed_error
    for r in range(0, count, 8):
        magnitude = load(scores_of(scores, r, stride) + 8 * scorer.n_classes, 8)
        shift = magnitude * plan.rounding
        lead = load(scores.best + r, 8) - load(scores.second + r, 8) - shift
        is_clear = (lead > 0.0) & ((shift <= plan.allowed_shift) | (lead > -LOG_OF_ZERO))
        safe = bits(is_clear & (magnitude < 1e38))
        # A probability p moves by at most shift * p * (1 - p), and p * (1 - p) is at most 1/4
        # and at most the losers' total.
        rough = safe & bits(shift / 4 > allowed)
        if rough:
            move = shift * (scorer.n_classes - 1) * exp(lead * -1, SHORT_EXP_SERIES)
            safe &= ~rough | bits(move <= allowed)
        if safe != 0xFF:
            for k in range(r, min(r + 8, count)):
                scores.picks[n_picked] = k
                n_picked += ~safe >> (k - r) & 1
    return n_picked
