"""The reader for arrays. It takes (source, tile, count), and returns count or REFUSED."""

from mojolearn.kernels.compiler import Stage, inlined, stage
from mojolearn.kernels.read.row_formats import ROW_WRITERS, RowFormat, close_row
from mojolearn.kernels.read.tiles import REFUSED, Source, Tile, announce_input
from mojolearn.kernels.read.value_tests import Accepts
from mojolearn.kernels.simd.pointers import Pointer, prefetch, view


@stage
def dense_reader(dtype: type, accepts: Accepts, row_format: RowFormat, strided: bool) -> Stage:
    write_row = ROW_WRITERS[row_format]

    def read_dense(source: Source, tile: Tile, count: int) -> int:
        announce_input(tile, tile.spare, 0)
        if strided:
            _gather_rows(source, tile, count, view(tile.spare, dtype))
        start = 0
        for r in range(count):
            if strided:
                row = view(tile.spare, dtype) + r * (source.reader.n_columns + 8)
            else:
                row = view(source.values + tile.rows[r] * source.reader.row_stride, dtype)
            end = write_row(source, row, accepts, tile, start)
            if end == REFUSED:
                return REFUSED
            start = close_row(source, tile, r, start, end)
        if count and not strided:
            following = source.values + (tile.rows[count - 1] + 1) * source.reader.row_stride
            announce_input(tile, following, count * source.reader.row_stride)
        return count

    return read_dense


@inlined
def _gather_rows(source: Source, tile: Tile, count: int, out: Pointer) -> None:
    """Copy a tile of a Fortran-ordered or strided array into contiguous rows."""
    n, step = source.reader.n_columns, source.reader.column_stride
    for first in range(0, n, 8):
        for r in range(count):
            values = source.values + (tile.rows[r] * source.reader.row_stride + first * step)
            # No hardware prefetcher follows this many streams.
            prefetch(values + (16 + (r & 7)) * step)
            target = out + (r * (n + 8) + first)
            if n - first >= 8:
                for j in range(8):
                    target[j] = view(values + j * step, out)[0]
            else:
                for j in range(n - first):
                    target[j] = view(values + j * step, out)[0]
