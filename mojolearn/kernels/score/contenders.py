"""With many classes, settle a doubtful row by scoring only its likeliest classes in float64.

Rounding moves a probability by at most `shift` times the odds of the classes that stay in float32.
So those classes may have odds that add up to allowed_error / shift. The table that this
reads holds one class after another: in panels, one class's weights are a cache line apart.
"""

import numpy as np

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.read.tiles import Tile
from mojolearn.kernels.score.scores import PackedTable, Scores, scores_of
from mojolearn.kernels.simd.arithmetic import SHORT_EXP_SERIES, exp, scalar_log
from mojolearn.kernels.simd.pointers import Doubles, view


@stage
def contender_scorer(has_values: bool) -> Stage:
    def score_contenders(
        table: PackedTable,
        tile: Tile,
        scores: Scores,
        r: int,
        stride: int,
        bias: Doubles,
        shift: float,
        allowed_error: float,
    ) -> int:
        n_classes, width, by_class = table.n_scores, table.width, view(table.numbers, np.float64)
        values, winner, best = scores_of(scores, r, stride), scores.winner[r], scores.best[r]
        spare = min(allowed_error / shift, 1.0) / 2
        # The classes below this score could not use up the other half if they all lay just there.
        negligible = best - shift + scalar_log(spare / n_classes)
        winners = np.nan
        for c in range(n_classes):
            score = values[8 * c] + bias[c]
            if score < negligible or c == winner:
                continue
            odds = exp(min(score - best + shift, 0.0), SHORT_EXP_SERIES)
            if odds < spare / 4:
                spare -= odds
                continue
            if np.isnan(winners):
                winners = _exact_score(by_class + winner * width, tile, r, has_values)
            # Only float32 scores are centred, so only a difference carries over.
            gap = _exact_score(by_class + c * width, tile, r, has_values) - winners
            values[8 * c] = values[8 * winner] + gap
        return 0

    return score_contenders


@inlined
def _exact_score(weights: Doubles, tile: Tile, r: int, has_values: bool) -> float:
    even = odd = 0.0
    for k in range(tile.starts[r], tile.stops[r], 2):  # a null term follows an odd last one
        even += weights[tile.columns[k]] * (tile.values[k] if has_values else 1.0)
        odd += weights[tile.columns[k + 1]] * (tile.values[k + 1] if has_values else 1.0)
    return even + odd
