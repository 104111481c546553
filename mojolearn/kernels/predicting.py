"""Prediction: read a tile, score it in float32, rescore doubtful rows in float64, finish."""

from typing import NamedTuple

import numpy as np

from mojolearn.kernels.arithmetic import LOG_OF_ZERO, SHORT_EXP_SERIES, exp
from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.domains import is_finite
from mojolearn.kernels.pointers import Bytes, Doubles, call
from mojolearn.kernels.scoring import FLOAT32_ERROR, Scores, Table, scores_of
from mojolearn.kernels.tiles import REFUSED, TILE_ROWS, Scratch, Source, Tile, aligned_zeros
from mojolearn.kernels.vectors import bits, count_bits, load, select, splat, store

ALLOWED_ERROR = 9e-5  # the promised 1e-4, less room for rounding the output
# In a log-odds. Below log 2, so rounding cannot turn the smallest float64 probability into 0.
ALLOWED_SHIFT = 0.5


class Scorer(NamedTuple):
    """Everything that prediction needs from a model.

    There is room for one score more than there are classes. `quick` fills it with the sum of the
    terms' magnitudes, which bounds the rounding error. `rescore` fills it with a part that all
    classes share, kept apart so that it cannot swamp their differences.
    """

    quick: Table  # float32, centred across classes
    exact: Table  # float64
    bias: Doubles
    n_classes: int
    rescore: int = 0  # the address of a stage that corrects ranked scores, if there is one


class Output(NamedTuple):
    """One kind of result."""

    finish: int  # the finisher's address
    row_bytes: int
    allowed_error: float  # in a probability; 0 sends every row to float64
    allowed_shift: float  # in the log of a probability that is not 0


def _allocate_scores(size: int) -> Scores:
    picks, winner = np.empty((2, TILE_ROWS), np.int64)
    best, second = np.empty((2, TILE_ROWS))
    return Scores(aligned_zeros(size, np.float64), picks, best, second, winner)


score_buffers = Scratch(_allocate_scores)


@inlined
def score_stride(n_classes: int) -> int:
    """The size of a block. It has room for one more score, and for vectors of up to 16 classes."""
    return 8 * (n_classes + 17)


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
    stride, n_exact = score_stride(scorer.n_classes), 0
    while row < last_row:
        count = min(source.tile_rows, last_row - row)
        for r in range(count):
            tile.rows[r], scores.picks[r] = row + r, r
        count = n_picked = call(source.read, (source, tile, count))
        if count == REFUSED:
            return REFUSED

        if scorer.quick.score and output.allowed_error:
            call(scorer.quick.score, (scorer.quick, tile, scores, count, stride))
            _rank(scorer, scores, count, stride)
            n_picked = _pick_doubtful(scorer, scores, count, stride, output)
        if n_picked:
            call(scorer.exact.score, (scorer.exact, tile, scores, n_picked, stride))
            for r in range(count):
                scores_of(scores, r, stride)[8 * scorer.n_classes] = 0.0
            overflowed = _rank(scorer, scores, count, stride)
            if overflowed < count:
                return REFUSED - 1 - (row + overflowed)
            if scorer.rescore:
                call(scorer.rescore, (scorer.exact, tile, scores, count, stride, scorer.bias))
            n_exact += n_picked

        target = out + row * output.row_bytes
        call(output.finish, (scores, count, stride, scorer.bias, scorer.n_classes, target))
        row += count
    return n_exact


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
            overflowed = min(overflowed, r + count_bits(flags & ~(flags + 1)))  # trailing ones
    return overflowed


@inlined
def _pick_doubtful(scorer: Scorer, scores: Scores, count: int, stride: int, output: Output) -> int:
    """List the rows where float32 rounding could change the label or move a probability."""
    n_picked, allowed = 0, output.allowed_error
    for r in range(count):
        magnitude = scores_of(scores, r, stride)[8 * scorer.n_classes]
        shift = 2 * FLOAT32_ERROR * magnitude  # the most that any log-odds can be off
        lead = scores.best[r] - scores.second[r] - shift
        least_lead = 0.0 if shift <= output.allowed_shift else -LOG_OF_ZERO
        safe = lead > least_lead and magnitude < 1e38
        # A probability p moves by at most shift * p * (1 - p), and p * (1 - p) is at most 1/4
        # and at most the losers' total.
        if safe and shift / 4 > allowed:
            safe = shift * (scorer.n_classes - 1) * exp(-lead, SHORT_EXP_SERIES) <= allowed
        scores.picks[n_picked] = r
        n_picked += not safe
    return n_picked
