"""The training loop: read a tile, and hand it to an accumulator that adds it to the sums.

An accumulator takes (tile, count, targets, sums).
"""

from typing import NamedTuple

from mojolearn.kernels.compiler import Address, entry, inlined
from mojolearn.kernels.read.tiles import REFUSED, Source, Tile
from mojolearn.kernels.simd.pointers import NOTHING, Doubles, Int32s, call, load_pointer, prefetch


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
    totals: Doubles = NOTHING  # (classes, 2): the sum of each row of counts, and its residue


@entry
def accumulate(
    source: Source,
    targets: Targets,
    accumulator: Address,
    tile: Tile,
    sums: Sums,
    row: int,
    last_row: int,
    first_class: int,
    last_class: int,
) -> int:
    """Add those of a range of rows that lie in a range of classes. Accumulator 0 only checks."""
    while row < last_row:
        count = 0
        while count < source.reader.tile_rows and row < last_row:
            tile.rows[count] = row
            count += (first_class <= targets.labels[row]) & (targets.labels[row] < last_class)
            row += 1
        n_read = call(source.reader.read, (source, tile, count))
        if n_read == REFUSED:
            return REFUSED
        if n_read < count:
            row = tile.rows[n_read]
        if accumulator and n_read:
            call(accumulator, (tile, n_read, targets, sums))
    return 0


@inlined
def target_of(targets: Targets, row: int) -> tuple[int, float]:
    return targets.labels[row], targets.weights[row * targets.weight_stride]


@inlined
def start_row(tile: Tile, count: int, targets: Targets, r: int) -> tuple[int, float, Doubles]:
    """A whole row with its class and weight. Row r of the next tile is prefetched."""
    row_stride, most_bytes = tile.upcoming[0] // count, 8 * (tile.stops[r] - tile.starts[r])
    for line in range(0, min(row_stride, most_bytes), 64):
        prefetch(load_pointer(tile.upcoming + 1) + (r * row_stride + line))
    label, weight = target_of(targets, tile.rows[r])
    return label, weight, tile.values + tile.starts[r]
