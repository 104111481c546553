"""Means and variances: of whole rows, or of one column with missing cells."""

from mojolearn.kernels.compiler import Stage, entry, inlined, stage
from mojolearn.kernels.read.tiles import Tile
from mojolearn.kernels.simd.arithmetic import two_sum
from mojolearn.kernels.simd.pointers import Doubles, Int64s
from mojolearn.kernels.train.accumulating import Sums, Targets, start_row, target_of


@inlined
def _pool(
    sums: Sums, label: int, weight: float, mean: Doubles, residue: Doubles, variance: Doubles
) -> None:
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
def averager() -> Stage:
    def add_moments(tile: Tile, count: int, targets: Targets, sums: Sums) -> int:
        for r in range(count):
            label, weight, row = start_row(tile, count, targets, r)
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


@entry
def column_moments(
    values: Doubles, n_rows: int, targets: Targets, n_classes: int, out: Sums
) -> None:
    """Fill blank sums of width 1 with the moments of one column, leaving out each NaN.

    The first pass measures from a value of the class's own, so that equal values give exactly
    their mean. The second measures from that mean, and also finds what rounding took from it.
    """
    total, mean, residue, variance = out.class_count, out.values, out.residue, out.variance
    for row in range(n_rows):
        (c, weight), x = target_of(targets, row), values[row]
        if x == x and weight > 0:
            if total[c] == 0:
                mean[c] = x
            total[c] += weight
            residue[c] += weight * (x - mean[c])
    for c in range(n_classes):
        if total[c] > 0:
            mean[c], residue[c] = mean[c] + residue[c] / total[c], 0.0
    for row in range(n_rows):
        (c, weight), x = target_of(targets, row), values[row]
        if x == x and weight > 0:
            share, gap = weight / total[c], x - mean[c]  # a share neither overflows nor vanishes
            residue[c] += share * gap
            variance[c] += share * gap * gap
    for c in range(n_classes):
        variance[c] = max(variance[c] - residue[c] * residue[c], 0.0)
        mean[c], residue[c] = two_sum(mean[c], residue[c])
