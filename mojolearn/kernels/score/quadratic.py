"""Scores that fall with the squared distance from a mean, always in float64.

With *gaps*, a NaN is a missing cell. It adds nothing, so each curve's height is added cell by cell
and cannot be part of the bias.
"""

import numpy as np
from numpy.typing import NDArray

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.read.tiles import Tile, upcoming_input
from mojolearn.kernels.score.scores import PackedWeights, Scores, scores_of
from mojolearn.kernels.scratch import aligned_zeros
from mojolearn.kernels.simd.lanes import Vector, fma, load, select, splat, sum_lanes
from mojolearn.kernels.simd.pointers import Doubles, prefetch, view

FAR = 1e7  # a float64 sum this large can be off by 1e-7, which a float32 probability shows


def packed_curves(*parts: NDArray[np.float64]) -> PackedWeights:
    """Each class's means, its scales and, with gaps, its heights, padded to whole vectors."""
    n_classes, n_features = parts[0].shape
    width = n_features + 7 & -8
    curves = aligned_zeros(n_classes * len(parts) * width, np.float64).reshape(n_classes, -1, width)
    for i, part in enumerate(parts):
        curves[:, i, :n_features] = part
    score = quadratic_scorer(len(parts) == 3)
    return PackedWeights(score=score, numbers=curves.ravel(), width=width, n_scores=n_classes)


@inlined
def _add_square(total: Vector, x: Vector, mean: Vector, scale: Vector, height: Doubles) -> Vector:
    z = (mean - x) * scale
    return fma(z, z, total)


@inlined
def _add_if_present(
    total: Vector, x: Vector, mean: Vector, scale: Vector, height: Doubles
) -> Vector:
    return select(x == x, _add_square(total - load(height, 8), x, mean, scale, height), total)


@stage
def quadratic_scorer(has_gaps: bool) -> Stage:
    """-sum(((x - mean) * scale) ** 2), four rows at once."""
    add, n_parts = (_add_if_present, 3) if has_gaps else (_add_square, 2)

    def score_quadratic(
        packed: PackedWeights, tile: Tile, scores: Scores, count: int, stride: int
    ) -> int:
        width = packed.width
        upcoming, pace = upcoming_input(tile, count * packed.n_scores * width // 32)
        for r in range(0, count, 4):  # rows are never picked: there is no quicker first pass
            row_a = tile.values + tile.starts[r]
            row_b = tile.values + tile.starts[min(r + 1, count - 1)]
            row_c = tile.values + tile.starts[min(r + 2, count - 1)]
            row_d = tile.values + tile.starts[min(r + 3, count - 1)]
            for label in range(packed.n_scores):
                curve = view(packed.numbers, np.float64) + n_parts * label * width
                a = b = c = d = splat(0.0, 8)
                for j in range(0, width, 8):
                    mean, scale = load(curve + j, 8), load(curve + (width + j), 8)
                    height = curve + (2 * width + j)
                    a = add(a, load(row_a + j, 8), mean, scale, height)
                    b = add(b, load(row_b + j, 8), mean, scale, height)
                    c = add(c, load(row_c + j, 8), mean, scale, height)
                    d = add(d, load(row_d + j, 8), mean, scale, height)
                    prefetch(upcoming)
                    upcoming = upcoming + pace
                out = scores_of(scores, r, stride) + 8 * label
                out[0], out[1] = -sum_lanes(a), -sum_lanes(b)
                out[2], out[3] = -sum_lanes(c), -sum_lanes(d)
        return 0

    return score_quadratic


@stage
def far_row_scorer(has_gaps: bool = False) -> Stage:
    """Score rows that lie far from every class again, as differences from the leading class.

    A sentinel such as -9999 in a constant column adds 1e16 to each score, and rounding then wipes
    out the other features. Subtracted feature by feature, equal terms cancel exactly.
    """

    def score_far_rows(
        packed: PackedWeights, tile: Tile, scores: Scores, count: int, stride: int, bias: Doubles
    ) -> int:
        for r in range(count):
            if scores.best[r] > -FAR:
                continue
            row, values = tile.values + tile.starts[r], scores_of(scores, r, stride)
            for _ in range(packed.n_scores):  # the rounded scores may have named the wrong leader
                leader, scores.best[r] = scores.winner[r], -np.inf
                values[8 * packed.n_scores] += values[8 * leader]
                for label in range(packed.n_scores):
                    values[8 * label] = -_extra_distance(packed, row, label, leader, has_gaps)
                    if values[8 * label] + bias[label] > scores.best[r]:
                        scores.winner[r], scores.best[r] = label, values[8 * label] + bias[label]
                if scores.winner[r] == leader:
                    break
        return 0

    return score_far_rows


@inlined
def _extra_distance(
    packed: PackedWeights, row: Doubles, label: int, leader: int, has_gaps: bool
) -> Vector:
    """The sum of z**2 - leader's z**2, each factored as a difference times a sum."""
    width, total, n_parts = packed.width, splat(0.0, 8), 3 if has_gaps else 2
    own = view(packed.numbers, np.float64) + n_parts * label * width
    leading = view(packed.numbers, np.float64) + n_parts * leader * width
    for j in range(0, width, 8):
        mean, scale = load(own + j, 8), load(own + (width + j), 8)
        lead_mean, lead_scale = load(leading + j, 8), load(leading + (width + j), 8)
        z, lead_z = (load(row + j, 8) - mean) * scale, (load(row + j, 8) - lead_mean) * lead_scale
        difference = select(scale == lead_scale, (lead_mean - mean) * scale, z - lead_z)
        if has_gaps:
            lower = load(leading + (2 * width + j), 8) - load(own + (2 * width + j), 8)
            total = select(z == z, fma(difference, z + lead_z, total + lower), total)
        else:
            total = fma(difference, z + lead_z, total)
    return sum_lanes(total)
