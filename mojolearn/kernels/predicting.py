"""Prediction: read a tile, score it in float32, rescore doubtful rows in float64, finish."""

from typing import NamedTuple

import numpy as np

from mojolearn.kernels.arithmetic import scalar_exp
from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.pointers import Bytes, Doubles, call
from mojolearn.kernels.scoring import FLOAT32_ERROR, Scores, Table
from mojolearn.kernels.tiles import REFUSED, TILE_ROWS, Scratch, Source, Tile

ALLOWED_ERROR = 9e-5  # the promised 1e-4, less room for rounding the output


class Scorer(NamedTuple):
    """Everything that prediction needs from a model.

    Either table may yield one score more than there are classes. In `quick` it is the sum of the
    terms' magnitudes, which bounds the rounding error. In `exact` it is a term that all classes
    share, kept apart so that it cannot swamp their differences.
    """

    quick: Table  # float32, centred across classes
    exact: Table  # float64
    bias: Doubles
    n_classes: int


class Output(NamedTuple):
    """One kind of result."""

    finish: int  # the finisher's address
    row_bytes: int
    allowed_error: float  # in a probability; 0 sends every row to float64


def _allocate_scores(size: int) -> Scores:
    picks, winner = np.empty((2, TILE_ROWS), np.int64)
    best, second, total = np.empty((3, TILE_ROWS))
    return Scores(np.empty(size), picks, best, second, winner, total)


score_buffers = Scratch(_allocate_scores)


@inlined
def score_stride(tile_rows: int) -> int:
    """Room for scorers that write four rows at once; odd, so that classes share no cache set."""
    return tile_rows + 3 | 1


@entry
def predict(
    source: Source,
    scorer: Scorer,
    output: Output,
    out: Bytes,
    tile: Tile,
    scores: Scores,
    row: int,
    last_row: int,
) -> int:
    """Fill a range of `out`. Return how many rows were scored in float64.

    Return REFUSED for bad input, and REFUSED - 1 - row for a row whose scores overflow.
    """
    stride, n_exact = score_stride(source.tile_rows), 0
    while row < last_row:
        count = min(source.tile_rows, last_row - row)
        for r in range(count):
            tile.rows[r], scores.picks[r] = row + r, r
        count = n_picked = call(source.read, (source, tile, count))
        if count == REFUSED:
            return REFUSED

        if scorer.quick.score and output.allowed_error:
            call(scorer.quick.score, (scorer.quick, tile, scores, count, stride))
            _rank(scorer, scores, count, stride, True)
            n_picked = _pick_doubtful(scorer, scores, count, stride, output.allowed_error)
        if n_picked:
            call(scorer.exact.score, (scorer.exact, tile, scores, n_picked, stride))
            overflowed = _add_bias(scorer, scores, n_picked, stride)
            if overflowed >= 0:
                return REFUSED - 1 - (row + overflowed)
            _rank(scorer, scores, count, stride, False)
            n_exact += n_picked

        target = out + row * output.row_bytes
        call(output.finish, (scores, count, stride, scorer.n_classes, target))
        row += count
    return n_exact


@inlined
def _rank(scorer: Scorer, scores: Scores, count: int, stride: int, add_bias: bool) -> None:
    """Find each row's two best scores and the first class that has the best."""
    for r in range(count):
        scores.best[r] = scores.second[r] = -np.inf
        scores.winner[r] = 0
    for c in range(scorer.n_classes):
        values, bias = scores.values + c * stride, scorer.bias[c] if add_bias else 0.0
        for r in range(count):
            value, best, second = values[r] + bias, scores.best[r], scores.second[r]
            leads, loser = value > best, best if value > best else value
            values[r] = value
            scores.winner[r] = max(scores.winner[r], c if leads else 0)
            scores.best[r] = value if leads else best
            scores.second[r] = loser if loser > second else second


@inlined
def _pick_doubtful(scorer: Scorer, scores: Scores, count: int, stride: int, allowed: float) -> int:
    """List the rows where float32 rounding could change the label or move a probability."""
    magnitudes, n_picked = scores.values + scorer.n_classes * stride, 0
    for r in range(count):
        shift = 2 * FLOAT32_ERROR * magnitudes[r]  # the most that any log-odds can be off
        lead = scores.best[r] - scores.second[r] - shift
        safe = lead > 0 and magnitudes[r] < 1e38
        # A probability p moves by at most shift * p * (1 - p), and p * (1 - p) is at most 1/4
        # and at most the losers' total.
        if safe and shift / 4 > allowed:
            safe = shift * (scorer.n_classes - 1) * scalar_exp(-lead) <= allowed
        scores.picks[n_picked] = r
        n_picked += not safe
    return n_picked


@inlined
def _add_bias(scorer: Scorer, scores: Scores, n_picked: int, stride: int) -> int:
    """Complete the rows scored in float64. Return the first that overflowed, or -1."""
    shared = scores.values + scorer.n_classes * stride
    for pick in range(n_picked):
        r = scores.picks[pick]
        if scorer.exact.n_scores == scorer.n_classes:
            shared[r] = 0.0
        finite = abs(shared[r]) < np.inf
        for c in range(scorer.n_classes):
            finite &= abs(scores.values[c * stride + r]) < np.inf
            scores.values[c * stride + r] += scorer.bias[c]
        if not finite:
            return int(r)
    return -1
