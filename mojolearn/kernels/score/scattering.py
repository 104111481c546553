"""Scores of a CSC matrix, for fast mode: each entry adds to the float64 sums of its own row."""

import numpy as np

from mojolearn.kernels.compiler import Address, Stage, entry, inlined, stage
from mojolearn.kernels.read.csc import Rows, walk_column
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.read.tiles import REFUSED, Source
from mojolearn.kernels.read.value_tests import Accepts
from mojolearn.kernels.score.panels import weights_of
from mojolearn.kernels.score.scores import PackedTable
from mojolearn.kernels.simd.lanes import Vector, fma, load, load_first, splat, store
from mojolearn.kernels.simd.pointers import Doubles, call


@inlined
def _add_to_row(work: tuple[Doubles, Vector], row: int, value: float) -> None:
    sums, weights = work
    store(sums + 8 * row, fma(weights, value, load(sums + 8 * row, 8)))


@stage
def scatterer(dtype: type, accepts: Accepts, row_format: RowFormat, index_dtype: type) -> Stage:
    has_values = row_format is RowFormat.COUNTS

    def scatter(
        source: Source, table: PackedTable, rows: Rows, spare: Doubles, out: Doubles
    ) -> int:
        """Fill these rows of `out` with PARTIAL_SUMS. `spare` holds eight values for each."""
        sums, n = spare + -8 * rows.first, table.n_scores
        for first in range(0, n, 8):
            weights, step = weights_of(table, first, np.float64, 8)
            for row in range(rows.first, rows.last):
                store(sums + 8 * row, splat(0.0, 8))
            for j in range(source.reader.n_columns):
                work = sums, load_first(weights + j * step, step, 8)
                reading = dtype, index_dtype, accepts, has_values
                if not walk_column(_add_to_row, work, source, j, rows, reading):
                    return REFUSED
            for row in range(rows.first, rows.last):
                for c in range(first, min(first + 8, n)):
                    out[row * (n + 1) + c] = sums[8 * row + c - first]
        return 0

    return scatter


@entry
def score_columns(
    address: Address, source: Source, table: PackedTable, rows: Rows, spare: Doubles, out: Doubles
) -> int:
    status: int = call(address, (source, table, rows, spare, out))
    return status
