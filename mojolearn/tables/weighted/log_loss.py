"""The log loss of weighted columns, and its gradient, in one pass over each row's bins."""

from typing import NamedTuple

from mojolearn.kernels.compiler import Address, Stage, entry, inlined, stage
from mojolearn.kernels.simd.arithmetic import EXP_SERIES, exp, scalar_log
from mojolearn.kernels.simd.lanes import Vector, fma, load, splat, store, sum_lanes
from mojolearn.kernels.simd.pointers import Bytes, Doubles, Int64s, call, view
from mojolearn.kernels.train.accumulating import Targets, target_of

TILE = 256  # rows


class BinnedRows(NamedTuple):
    """The training rows. Classes are padded to `width`, a whole number of vectors."""

    bins: Bytes  # (columns, rows)
    n_rows: int
    n_columns: int
    width: int
    starts: Int64s  # where each column's bins begin in `terms`
    terms: Doubles  # (bins, 2, width): a class's term, and its change if the row is of that class
    shares: Doubles  # (rows,): how much of the offsets each row gets
    log_prior: Doubles  # (width,)
    targets: Targets


def scratch_size(width: int) -> int:
    return TILE * (2 * width + 1)


@entry
def add_log_loss(
    add_tile: Address,
    rows: BinnedRows,
    point: Doubles,
    first: int,
    last: int,
    scratch: Doubles,
    out: Doubles,
    slopes: Doubles,
    n_slopes: int,
) -> None:
    """`point` holds the weights, then the offsets. `out` gets their gradient, then the loss.

    If `slopes` has room, it gets the loss's slope along each score of each row.
    """
    for row in range(first, last, TILE):
        count = min(TILE, last - row)
        call(add_tile, (rows, point, row, count, scratch, out))
        for i in range(count * rows.width if n_slopes else 0):
            slopes[row * rows.width + i] = scratch[i]


@stage
def tile_loss(dtype: type, lanes: int) -> Stage:
    """Going through a tile column by column keeps that column's terms in the nearest cache."""

    def add_tile_loss(
        rows: BinnedRows, point: Doubles, first: int, count: int, scratch: Doubles, out: Doubles
    ) -> int:
        width = lanes if lanes < 8 else rows.width  # a constant, where the classes are few
        n_columns, zero = rows.n_columns, splat(0.0, lanes)
        scores, is_own, totals = scratch, scratch + TILE * width, scratch + 2 * TILE * width
        for r in range(count):
            for c in range(0, width, lanes):
                offsets = load(point + (n_columns + c), lanes)
                prior = load(rows.log_prior + c, lanes)
                store(scores + (r * width + c), fma(offsets, rows.shares[first + r], prior))
                store(is_own + (r * width + c), zero)
            is_own[r * width + rows.targets.labels[first + r]] = 1.0

        for j in range(n_columns):
            bins, weight = view(rows.bins, dtype) + (j * rows.n_rows + first), point[j]
            for c in range(0, width if weight else 0, lanes):
                terms = rows.terms + (2 * width * rows.starts[j] + c)
                for r in range(count):
                    term = _term(terms, bins[r], width, is_own + (r * width + c), zero)
                    score = scores + (r * width + c)
                    store(score, fma(term, weight, load(score, lanes)))

        # Each score becomes its slope: the row's weight times (probability - is_own).
        loss = 0.0
        for r in range(count):
            (label, weight), row = target_of(rows.targets, first + r), scores + r * width
            best, total = row[0], zero
            for c in range(1, width):
                best = max(best, row[c])
            loss += weight * (best - row[label]) if weight > 0 else 0.0
            for c in range(0, width, lanes):
                odds = exp(load(row + c, lanes) - best, EXP_SERIES)
                store(row + c, odds)
                total += odds
            totals[r] = sum_lanes(total)
        for c in range(0, width, lanes):
            offset_slopes = load(out + (n_columns + c), lanes)
            for r in range(count):
                cell, weight = r * width + c, target_of(rows.targets, first + r)[1]
                slope = (
                    load(scores + cell, lanes) * (1 / totals[r]) - load(is_own + cell, lanes)
                ) * weight
                store(scores + cell, slope)
                offset_slopes = fma(slope, rows.shares[first + r], offset_slopes)
            store(out + (n_columns + c), offset_slopes)
        for r in range(count):
            totals[r] = scalar_log(totals[r])
        for r in range(count):
            loss += target_of(rows.targets, first + r)[1] * totals[r]
        out[n_columns + width] += loss

        for j in range(n_columns):
            bins, total = view(rows.bins, dtype) + (j * rows.n_rows + first), zero
            for c in range(0, width, lanes):
                terms = rows.terms + (2 * width * rows.starts[j] + c)
                for r in range(count):
                    term = _term(terms, bins[r], width, is_own + (r * width + c), zero)
                    total += term * load(scores + (r * width + c), lanes)
            out[j] += sum_lanes(total)
        return 0

    return add_tile_loss


@inlined
def _term(terms: Doubles, k: int, width: int, is_own: Doubles, like: Vector) -> Vector:
    usual = terms + 2 * width * k
    return fma(view(is_own, like)[0], view(usual + width, like)[0], view(usual, like)[0])
