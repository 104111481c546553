"""Kernels that count: accumulators for tiles of rows, and one that walks the columns of CSC."""

from collections.abc import Callable

import numpy as np

from mojolearn.kernels.compiler import Address, Stage, entry, inlined, stage
from mojolearn.kernels.read.csc import Rows, walk_column
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.read.tiles import REFUSED, Source, Tile, upcoming_input
from mojolearn.kernels.read.value_tests import Accepts
from mojolearn.kernels.simd.arithmetic import two_sum
from mojolearn.kernels.simd.lanes import convert, load, splat, store
from mojolearn.kernels.simd.pointers import Doubles, call, load_pointer, prefetch, view
from mojolearn.kernels.train.accumulating import Sums, Targets, start_row, target_of

SHORT_ROW = 16  # terms
type Add = Callable[[Doubles, Doubles, int, float], None]


@inlined
def _add_plainly(totals: Doubles, residues: Doubles, i: int, value: float) -> None:
    totals[i] += value


@inlined
def _add_with_residue(totals: Doubles, residues: Doubles, i: int, value: float) -> None:
    totals[i], lost = two_sum(totals[i], value)
    residues[i] += lost


@inlined
def _add_row_by_row(
    add: Add, has_values: bool, tile: Tile, count: int, targets: Targets, sums: Sums
) -> None:
    upcoming, pace = upcoming_input(tile, tile.stops[count - 1] // 4)
    for r in range(count):
        label, weight = target_of(targets, tile.rows[r])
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
    add: Add, has_values: bool, tile: Tile, count: int, targets: Targets, sums: Sums
) -> None:
    """The same sums, for rows so short that a mispredicted end would cost more than the row."""
    amounts = view(tile.spare, np.float64)
    cells, n = view(amounts + (tile.stops[count - 1] + 8), np.uint32), 0
    for r in range(count):
        label, weight = target_of(targets, tile.rows[r])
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
def counter(has_values: bool, keeps_residues: bool) -> Stage:
    add = _add_with_residue if keeps_residues else _add_plainly

    def add_counts(tile: Tile, count: int, targets: Targets, sums: Sums) -> int:
        for r in range(count):
            label, weight = target_of(targets, tile.rows[r])
            add(sums.class_count, sums.class_residue, label, weight)
        if tile.stops[count - 1] < SHORT_ROW * count:
            _add_as_one_list(add, has_values, tile, count, targets, sums)
        else:
            _add_row_by_row(add, has_values, tile, count, targets, sums)
        return 0

    return add_counts


@stage
def totalling_counter() -> Stage:
    """Counts as `counter` does, and moves each class's total by just what its counts moved."""

    def add_and_total(tile: Tile, count: int, targets: Targets, sums: Sums) -> int:
        for r in range(count):
            label, weight = target_of(targets, tile.rows[r])
            sums.class_count[label] += weight
            counts, totals = sums.values + label * sums.width, sums.totals + 2 * label
            total, residue = totals[0], totals[1]
            for k in range(tile.starts[r], tile.stops[r]):
                amount = weight * tile.values[k]
                counts[tile.columns[k]], not_counted = two_sum(counts[tile.columns[k]], amount)
                total, not_totalled = two_sum(total, amount)
                residue += not_totalled - not_counted
            totals[0], totals[1] = two_sum(total, residue)
        return 0

    return add_and_total


@stage
def dense_counter(dtype: type) -> Stage:
    """For rows that were read IN_PLACE."""

    def add_whole_rows(tile: Tile, count: int, targets: Targets, sums: Sums) -> int:
        upcoming, pace = upcoming_input(tile, count * (sums.width >> 3))
        for r in range(count):
            label, weight = target_of(targets, tile.rows[r])
            sums.class_count[label] += weight
            row = view(load_pointer(tile.values + tile.starts[r]), dtype)
            counts = sums.values + label * sums.width
            for j in range(0, sums.width - 7, 8):
                store(counts + j, load(counts + j, 8) + convert(load(row + j, 8), counts) * weight)
                prefetch(upcoming)
                upcoming = upcoming + pace
            for j in range(sums.width & -8, sums.width):
                counts[j] += weight * row[j]
        return 0

    return add_whole_rows


@inlined
def _add_entry(work: tuple[Add, Targets, Sums, int], row: int, value: float) -> None:
    add, targets, sums, j = work
    label, weight = target_of(targets, row)
    add(sums.values, sums.residue, label * sums.width + j, weight * value)


@stage
def column_counter(
    dtype: type, accepts: Accepts, row_format: RowFormat, index_dtype: type, keeps_residues: bool
) -> Stage:
    """For CSC. It leaves the classes' own weights to `counter`."""
    add = _add_with_residue if keeps_residues else _add_plainly
    has_values = row_format is RowFormat.COUNTS

    def add_columns(
        source: Source, targets: Targets, sums: Sums, rows: Rows, first: int, last: int
    ) -> int:
        for j in range(first, last):
            work = add, targets, sums, j
            reading = dtype, index_dtype, accepts, has_values
            if not walk_column(_add_entry, work, source, j, rows, reading):
                return REFUSED
        return 0

    return add_columns


@entry
def count_columns(
    address: Address,
    source: Source,
    targets: Targets,
    sums: Sums,
    rows: Rows,
    first: int,
    last: int,
) -> int:
    status: int = call(address, (source, targets, sums, rows, first, last))
    return status


@stage
def maximiser(has_zeros: bool) -> Stage:
    def keep_largest(tile: Tile, count: int, targets: Targets, sums: Sums) -> int:
        for r in range(count):
            label, weight, row = start_row(tile, count, targets, r)
            largest = sums.values + label * sums.width
            if weight > 0 and has_zeros:
                for j in range(sums.width):
                    largest[j] = max(largest[j], row[j])
            elif weight > 0:
                for k in range(tile.starts[r], tile.stops[r]):
                    largest[tile.columns[k]] = max(largest[tile.columns[k]], tile.values[k])
        return 0

    return keep_largest
