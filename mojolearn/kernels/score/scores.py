"""What a scorer reads (a PackedWeights) and what it fills (Scores).

A scorer takes (packed, tile, scores, count, stride). It gives each row that `scores.picks` lists
one score for each class, without the bias.
"""

from typing import NamedTuple

import numpy as np

from mojolearn.kernels.compiler import Address, inlined
from mojolearn.kernels.read.tiles import TILE_ROWS
from mojolearn.kernels.scratch import Scratch, aligned_zeros
from mojolearn.kernels.simd.pointers import NOTHING, Bytes, Doubles, Int64s


class PackedWeights(NamedTuple):
    """A scorer and the numbers that it reads."""

    score: Address
    numbers: Bytes
    width: int  # columns, padding included
    n_scores: int


NO_WEIGHTS = PackedWeights(score=0, numbers=NOTHING, width=0, n_scores=0)


class Scores(NamedTuple):
    """A tile's scores, without the bias, and each row's two best with it.

    Scores lie in blocks of eight rows, class by class, so that vectors run along rows and are full
    at any number of classes.
    """

    values: Doubles
    picks: Int64s
    best: Doubles
    second: Doubles
    winner: Int64s


@inlined
def scores_of(scores: Scores, r: int, stride: int) -> Doubles:
    """Row r's scores, with class c at 8 * c. `stride` is the size of a block."""
    return scores.values + ((r >> 3) * stride + (r & 7))


def _allocate_scores(size: int) -> Scores:
    picks, winner = np.empty((2, TILE_ROWS), np.int64)
    best, second = np.empty((2, TILE_ROWS))
    return Scores(
        values=aligned_zeros(size, np.float64), picks=picks, best=best, second=second, winner=winner
    )


score_buffers = Scratch(_allocate_scores)


@inlined
def score_stride(n_classes: int) -> int:
    """The size of a block. It has room for one more score, and for vectors of up to 16 classes."""
    return 8 * (n_classes + 17)
