"""With many classes, settle a doubtful row by scoring only its likeliest classes in float64.

Rounding moves a probability by at most `shift` times the odds of the classes that stay in float32.
So those classes may have odds that add up to allowed_error / shift. The table that this
reads holds one class after another: in panels, one class's weights are a cache line apart.
"""

import numpy as np

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.read.tiles import Tile
from mojolearn.kernels.score.predicting import Plan, Scorer
from mojolearn.kernels.score.scores import PackedTable, Scores, scores_of
from mojolearn.kernels.simd.arithmetic import exp_from_above
from mojolearn.kernels.simd.lanes import bits, load, lowest_bit, select, splat
from mojolearn.kernels.simd.pointers import view

LARGEST_SHARE = 1 / 16  # of the odds still spare, that one class may use up


@stage
def contender_scorer(has_values: bool) -> Stage:
    def score_contenders(
        scorer: Scorer, plan: Plan, tile: Tile, scores: Scores, n_picked: int, stride: int
    ) -> int:
        """Settle the picked rows that float32 has roughly right. Return how many stay picked."""
        k = n_left = 0
        while k < n_picked:
            block, lanes = scores.picks[k] & -8, 0
            while k < n_picked and scores.picks[k] < block + 8:
                r = scores.picks[k]
                shift = plan.rounding * scores_of(scores, r, stride)[8 * scorer.n_classes]
                if 0 < shift <= plan.allowed_shift:
                    lanes |= 1 << (r - block)
                else:
                    scores.picks[n_left] = r
                    n_left += 1
                k += 1
            if lanes:
                _settle(scorer, plan, tile, scores, stride, block, lanes, has_values)
        return n_left

    return score_contenders


@inlined
def _settle(
    scorer: Scorer,
    plan: Plan,
    tile: Tile,
    scores: Scores,
    stride: int,
    block: int,
    lanes: int,
    has_values: bool,
) -> None:
    """Settle those of the eight rows from `block` whose bits are set in `lanes`."""
    table, values = plan.contenders, scores_of(scores, block, stride)
    winners = values + 8 * scorer.n_classes  # the magnitudes make way for the winners' exact scores
    shift = load(winners, 8) * plan.rounding
    best, winner = load(scores.best + block, 8) - shift, load(scores.winner + block, 8)
    allowed = splat(plan.allowed_error, 8) / shift
    spare = select(allowed < 1.0, allowed, 1.0)
    for i in range(8):
        if lanes >> i & 1:
            winners[i] = _exact_score(table, scores.winner[block + i], tile, block + i, has_values)
    for c in range(scorer.n_classes):
        odds = exp_from_above(load(values + 8 * c, 8) + scorer.bias[c] - best)
        is_affordable = odds < spare * LARGEST_SHARE
        spare = spare - select(is_affordable, odds, 0.0)
        contending = lanes & ~bits(is_affordable | (winner == c))
        while contending:
            i = lowest_bit(contending)
            # Only float32 scores are centred, so only a difference carries over.
            gap = _exact_score(table, c, tile, block + i, has_values) - winners[i]
            values[8 * c + i] = values[8 * scores.winner[block + i] + i] + gap
            contending &= contending - 1


@inlined
def _exact_score(table: PackedTable, label: int, tile: Tile, r: int, has_values: bool) -> float:
    weights = view(table.numbers, np.float64) + label * table.width
    a = b = c = d = 0.0
    for k in range(tile.starts[r], tile.stops[r], 4):  # null terms fill up the last four
        a += weights[tile.columns[k]] * (tile.values[k] if has_values else 1.0)
        b += weights[tile.columns[k + 1]] * (tile.values[k + 1] if has_values else 1.0)
        c += weights[tile.columns[k + 2]] * (tile.values[k + 2] if has_values else 1.0)
        d += weights[tile.columns[k + 3]] * (tile.values[k + 3] if has_values else 1.0)
    return (a + b) + (c + d)
