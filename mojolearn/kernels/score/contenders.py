"""With many classes, settle a doubtful row by scoring only its likeliest classes in float64.

Rounding moves a probability by at most `shift` times the odds of the classes that stay in float32.
So those classes may have odds that add up to allowed_error / shift.
"""

import numpy as np

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.read.tiles import Tile
from mojolearn.kernels.score.panels import weights_of
from mojolearn.kernels.score.scores import Scores, Table, scores_of
from mojolearn.kernels.simd.arithmetic import SHORT_EXP_SERIES, exp, scalar_log
from mojolearn.kernels.simd.pointers import Doubles


@stage
def contender_scorer(has_values: bool) -> Stage:
    def score_contenders(
        table: Table,
        tile: Tile,
        scores: Scores,
        r: int,
        stride: int,
        bias: Doubles,
        shift: float,
        allowed_error: float,
    ) -> int:
        values, winner, best = scores_of(scores, r, stride), scores.winner[r], scores.best[r]
        spare = min(allowed_error / shift, 1.0) / 2
        # The classes below this score could not use up the other half if they all lay just there.
        negligible = best - shift + scalar_log(spare / table.n_scores)
        offset = np.nan
        for c in range(table.n_scores):
            score = values[8 * c] + bias[c]
            if score < negligible or c == winner:
                continue
            odds = exp(min(score - best + shift, 0.0), SHORT_EXP_SERIES)
            if odds < spare / 4:
                spare -= odds
                continue
            if np.isnan(offset):  # float32 scores are centred, and float64 scores are not
                offset = values[8 * winner] - _exact_score(table, tile, r, winner, has_values)
            values[8 * c] = _exact_score(table, tile, r, c, has_values) + offset
        return 0

    return score_contenders


@inlined
def _exact_score(table: Table, tile: Tile, r: int, label: int, has_values: bool) -> float:
    weights, step = weights_of(table, label, np.float64, 8)
    even = odd = 0.0
    for k in range(tile.starts[r], tile.stops[r], 2):  # a null term follows an odd last one
        even += weights[tile.columns[k] * step] * (tile.values[k] if has_values else 1.0)
        odd += weights[tile.columns[k + 1] * step] * (tile.values[k + 1] if has_values else 1.0)
    return even + odd
