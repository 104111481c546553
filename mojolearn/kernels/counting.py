"""Training: add tiles to float64 statistics, one row after another."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mojolearn.kernels.arithmetic import two_sum
from mojolearn.kernels.compiler import entry, inlined, stage
from mojolearn.kernels.pointers import Doubles, Int32s, Int64s, call, prefetch, view
from mojolearn.kernels.tiles import NOTHING, REFUSED, Source, Tile, upcoming_input
from mojolearn.kernels.vectors import load, splat, store

SHORT_ROW = 16  # terms


class Targets(NamedTuple):
    """Each row's class index and weight."""

    labels: Int32s
    weights: Doubles
    weight_stride: int  # 0 when one weight serves every row


class Sums(NamedTuple):
    """Where an accumulator adds. A residue holds what rounding has lost from its partner."""

    width: int
    class_count: Doubles  # (classes,)
    values: Doubles  # (classes, width): counts, or means
    residue: Doubles = NOTHING
    class_residue: Doubles = NOTHING
    variance: Doubles = NOTHING


@entry
def accumulate(
    source: Source,
    targets: Targets,
    accumulator: int,
    sums: Sums,
    tile: Tile,
    row: int,
    last_row: int,
    first_class: int,
    last_class: int,
) -> int:
    """Add those of a range of rows that lie in a range of classes. Accumulator 0 only checks."""
    while row < last_row:
        count = 0
        while count < source.tile_rows and row < last_row:
            tile.rows[count] = row
            count += (first_class <= targets.labels[row]) & (targets.labels[row] < last_class)
            row += 1
        n_read = call(source.read, (source, tile, count))
        if n_read == REFUSED:
            return REFUSED
        if n_read < count:
            row = tile.rows[n_read]
        if accumulator and n_read:
            call(accumulator, (tile, n_read, targets, sums))
    return 0


@inlined
def _target(targets: Targets, row: int) -> tuple[int, float]:
    return targets.labels[row], targets.weights[row * targets.weight_stride]


@inlined
def _add_plainly(totals: Any, residues: Any, i: int, value: float) -> None:
    totals[i] += value


@inlined
def _add_with_residue(totals: Any, residues: Any, i: int, value: float) -> None:
    totals[i], lost = two_sum(totals[i], value)
    residues[i] += lost


@inlined
def _add_row_by_row(
    add: Any, has_values: bool, tile: Tile, count: int, targets: Targets, sums: Sums
) -> None:
    upcoming, pace = upcoming_input(tile, tile.stops[count - 1] // 4)
    for r in range(count):
        label, weight = _target(targets, tile.rows[r])
        counts, residues = sums.values + label * sums.width, sums.residue + label * sums.width
        k, stop = tile.starts[r], tile.stops[r]
        while k < stop:
            for i in range(4):
                if k + i < stop:
                    amount = weight * tile.values[k + i] if has_values else weight
                    add(counts, residues, tile.columns[k + i], amount)
            prefetch(upcoming)
            upcoming, k = upcoming + pace, k + 4


@inlined
def _add_as_one_list(
    add: Any, has_values: bool, tile: Tile, count: int, targets: Targets, sums: Sums
) -> None:
    """The same sums, for rows so short that a mispredicted end would cost more than the row."""
    amounts = view(tile.spare, np.float64)
    cells, n = view(amounts + (tile.stops[count - 1] + 8), np.uint32), 0
    for r in range(count):
        label, weight = _target(targets, tile.rows[r])
        start, length, k = tile.starts[r], tile.stops[r] - tile.starts[r], 0
        while k == 0 or k < length:
            store(cells + (n + k), load(tile.columns + (start + k), 8) + label * sums.width)
            values = load(tile.values + (start + k), 8) if has_values else splat(1.0, 8)
            store(amounts + (n + k), values * weight)
            k += 8
        n += length
    for k in range(n):
        add(sums.values, sums.residue, cells[k], amounts[k])


@stage
def counter(has_values: bool, keeps_residues: bool) -> Callable[..., int]:
    add = _add_with_residue if keeps_residues else _add_plainly

    def add_counts(tile: Tile, count: int, targets: Targets, sums: Sums) -> int:
        for r in range(count):
            label, weight = _target(targets, tile.rows[r])
            add(sums.class_count, sums.class_residue, label, weight)
        if tile.stops[count - 1] < SHORT_ROW * count:
            _add_as_one_list(add, has_values, tile, count, targets, sums)
        else:
            _add_row_by_row(add, has_values, tile, count, targets, sums)
        return 0

    return add_counts


@inlined
def _start_row(tile: Tile, count: int, targets: Targets, r: int) -> tuple[int, float, Any]:
    """A row of measurements with its class and weight. Row r of the next tile is prefetched."""
    row_stride, most_bytes = tile.upcoming[1] // count, 8 * (tile.stops[r] - tile.starts[r])
    for line in range(0, min(row_stride, most_bytes), 64):
        prefetch(view(tile.upcoming[0], np.uint8) + (r * row_stride + line))
    label, weight = _target(targets, tile.rows[r])
    return label, weight, tile.values + tile.starts[r]


@stage
def dense_counter() -> Callable[..., int]:
    def add_whole_rows(tile: Tile, count: int, targets: Targets, sums: Sums) -> int:
        for r in range(count):
            label, weight, row = _start_row(tile, count, targets, r)
            sums.class_count[label] += weight
            counts = sums.values + label * sums.width
            for j in range(sums.width):
                counts[j] += weight * row[j]
        return 0

    return add_whole_rows


@stage
def maximiser(has_zeros: bool) -> Callable[..., int]:
    def keep_largest(tile: Tile, count: int, targets: Targets, sums: Sums) -> int:
        for r in range(count):
            label, weight, row = _start_row(tile, count, targets, r)
            largest = sums.values + label * sums.width
            if weight > 0 and has_zeros:
                for j in range(sums.width):
                    largest[j] = max(largest[j], row[j])
            elif weight > 0:
                for k in range(tile.starts[r], tile.stops[r]):
                    largest[tile.columns[k]] = max(largest[tile.columns[k]], tile.values[k])
        return 0

    return keep_largest


@inlined
def _pool(sums: Sums, label: int, weight: float, mean: Any, residue: Any, variance: Any) -> None:
    """Pool a group into one class's mean and variance. A row has no residue or variance (None).

    Means are carried with their residues, so an offset such as a timestamp's costs no digits.
    """
    if weight == 0:
        return
    total = sums.class_count[label] + weight
    old_share, new_share = sums.class_count[label] / total, weight / total
    sums.class_count[label] = total
    first = label * sums.width
    means, residues, variances = sums.values + first, sums.residue + first, sums.variance + first
    for j in range(sums.width):
        new_residue = 0.0 if residue is None else residue[j]
        gap = (mean[j] - means[j]) + (new_residue - residues[j])
        spread = old_share * variances[j] + (old_share * gap) * (new_share * gap)
        variances[j] = spread if variance is None else spread + new_share * variance[j]
        # Step from the heavier side: a far, nearly weightless mean must not round the other away.
        if new_share > 0.5:
            origin, step = mean[j], new_residue - old_share * gap
        else:
            origin, step = means[j], residues[j] + new_share * gap
        moved = origin + step
        means[j], residues[j] = moved, step - (moved - origin)


@stage
def averager() -> Callable[..., int]:
    def add_moments(tile: Tile, count: int, targets: Targets, sums: Sums) -> int:
        for r in range(count):
            label, weight, row = _start_row(tile, count, targets, r)
            _pool(sums, label, weight, row, None, None)
        return 0

    return add_moments


@entry
def pool_classes(sums: Sums, other: Sums, n_classes: int, labels: Int64s) -> None:
    """Pool the moments of the other's class c into class labels[c]."""
    for c in range(n_classes):
        first = c * other.width
        mean, residue = other.values + first, other.residue + first
        _pool(sums, labels[c], other.class_count[c], mean, residue, other.variance + first)
