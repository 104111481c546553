"""Fast mode's own kernels for dense rows, and when each is used."""

import numpy as np

from mojolearn.engine.encoding import Encoding, is_readable_type, share_above
from mojolearn.inputs.arrays import AnyArray
from mojolearn.inputs.matrix import Matrix
from mojolearn.kernels.read.columns import Layout, column_loader
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.read.tiles import PADDING, Reader
from mojolearn.kernels.score.contenders import contender_scorer
from mojolearn.kernels.score.panels import class_by_class
from mojolearn.kernels.score.predicting import Plan, Scorer
from mojolearn.kernels.score.product import BLOCK_BYTES, PRODUCT_ERROR, product_rows, product_scorer
from mojolearn.kernels.score.scores import PackedTable

# Columns. A wider product is float64, since doubtful rows would need room for a tile of terms.
WIDEST = 1 << 14
FEW_CLASSES = 16  # with no more, a doubtful row is scored again for every class
MOST_COPIED = 1 << 22  # weights, for a second float64 table
SAMPLED_FROM = 1 << 15  # values; in fewer, looking for zeros would cost more than it could save


def suits_a_product(X: AnyArray, encoding: Encoding, n_classes: int, in_float32: bool) -> bool:
    """The answer depends on nothing but X and the model, so results are repeatable."""
    (n_rows, n_columns), row_format = X.shape, encoding.row_format
    if n_rows < product_rows() or not row_format.skips_zeros:
        return False
    if encoding.threshold < 0 or not is_readable_type(X.dtype):
        return False
    # What each way costs beyond the other for one value of X: nanoseconds, fitted to AVX2 timings.
    has_values = row_format is RowFormat.COUNTS
    width = 1 if in_float32 and n_columns <= WIDEST else 2
    product = width * (0.15 + 0.023 * n_classes) + 0.3 * (_layout(X) is Layout.STRIDED)
    listing = (11 + n_classes / 2) / n_columns + 0.16 * has_values
    listing += 0.37 * (X.strides[1] != X.itemsize)
    if product < listing:
        return True
    share = share_above(X, encoding.threshold) if X.size >= SAMPLED_FROM else 0.4
    per_term = 0.2 + 0.9 * has_values + 0.037 * width * n_classes
    return bool(product < listing + share * per_term)


def _layout(X: AnyArray) -> Layout:
    if X.strides[0] == X.itemsize:
        return Layout.COLUMNS
    return Layout.ROWS if X.strides[1] == X.itemsize and X.shape[1] >= 8 else Layout.STRIDED


def with_product(
    plan: Plan, reader: Reader, X: AnyArray, encoding: Encoding, scorer: Scorer
) -> tuple[Plan, Reader]:
    dtype, table = (np.float32, scorer.quick) if plan.allowed_error else (np.float64, scorer.exact)
    rows, n_last = product_rows(), (table.n_scores - 1) % 4 + 1
    plan = plan._replace(
        rounding=2 * PRODUCT_ERROR,
        multiply=product_scorer(dtype, n_last, rows),
        load=column_loader(*encoding.kernel_arguments(X.dtype), _layout(X), dtype, rows),
    )
    held = reader.n_columns if plan.allowed_error else BLOCK_BYTES // 8  # values of each row
    return plan, reader._replace(tile_rows=rows, tile_size=rows * (held + PADDING))


def suits_contenders(X: Matrix, scorer: Scorer) -> bool:
    is_batch = type(X) is np.ndarray and len(X) >= product_rows()
    return is_batch and scorer.n_classes > FEW_CLASSES and scorer.exact.numbers.size <= MOST_COPIED


def contenders_of(scorer: Scorer, encoding: Encoding) -> PackedTable:
    score = contender_scorer(encoding.row_format is RowFormat.COUNTS)
    return class_by_class(scorer.exact)._replace(score=score)
