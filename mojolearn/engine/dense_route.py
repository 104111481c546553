"""Fast mode's own kernels for dense rows, and when each is used."""

import numpy as np

from mojolearn.engine.encoding import Encoding, is_readable_type, share_above
from mojolearn.inputs.arrays import AnyArray
from mojolearn.inputs.matrix import Matrix
from mojolearn.kernels.read.columns import column_loader
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.read.tiles import PADDING, Reader
from mojolearn.kernels.score.contenders import contender_scorer
from mojolearn.kernels.score.panels import class_by_class
from mojolearn.kernels.score.predicting import Plan, Scorer
from mojolearn.kernels.score.product import PRODUCT_ERROR, product_rows, product_scorer
from mojolearn.kernels.score.scores import PackedTable

WIDEST = 1 << 14  # columns; doubtful rows are read as terms, which needs room for a whole tile
FEW_CLASSES = 16  # with no more, a doubtful row is scored again for every class
MOST_COPIED = 1 << 22  # weights, for a second float64 table
SAMPLED_FROM = 1 << 15  # values; in fewer, looking for zeros would cost more than it could save


def suits_a_product(X: AnyArray, encoding: Encoding, n_classes: int, in_float32: bool) -> bool:
    """The answer depends on nothing but X and the model, so results are repeatable."""
    (n_rows, n_columns), (row_stride, column_stride) = X.shape, X.strides
    if n_rows < product_rows() or n_columns > WIDEST or not encoding.row_format.skips_zeros:
        return False
    by_column = row_stride == X.itemsize
    is_contiguous = by_column or (column_stride == X.itemsize and n_columns >= 8)
    if not is_contiguous or encoding.threshold < 0 or not is_readable_type(X.dtype):
        return False
    # What each way costs beyond the other for one value of X: nanoseconds, fitted to AVX2 timings.
    has_values, width = encoding.row_format is RowFormat.COUNTS, 1 if in_float32 else 2
    product = width * (0.15 + 0.023 * n_classes)
    listing = (11 + n_classes / 2) / n_columns + 0.16 * has_values + 0.37 * by_column
    if product < listing:
        return True
    share = share_above(X, encoding.threshold) if X.size >= SAMPLED_FROM else 0.4
    per_term = 0.2 + 0.9 * has_values + 0.037 * width * n_classes
    return bool(product < listing + share * per_term)


def with_product(
    plan: Plan, reader: Reader, X: AnyArray, encoding: Encoding, scorer: Scorer
) -> tuple[Plan, Reader]:
    dtype, table = (np.float32, scorer.quick) if plan.allowed_error else (np.float64, scorer.exact)
    rows, n_last = product_rows(), (table.n_scores - 1) % 4 + 1
    by_column = X.strides[0] == X.itemsize
    plan = plan._replace(
        rounding=2 * PRODUCT_ERROR,
        multiply=product_scorer(dtype, n_last, rows),
        load=column_loader(*encoding.kernel_arguments(X.dtype), by_column, dtype, rows),
    )
    return plan, reader._replace(tile_rows=rows, tile_size=rows * (reader.n_columns + PADDING))


def suits_contenders(X: Matrix, scorer: Scorer) -> bool:
    is_batch = type(X) is np.ndarray and len(X) >= product_rows()
    return is_batch and scorer.n_classes > FEW_CLASSES and scorer.exact.numbers.size <= MOST_COPIED


def contenders_of(scorer: Scorer, encoding: Encoding) -> PackedTable:
    score = contender_scorer(encoding.row_format is RowFormat.COUNTS)
    return class_by_class(scorer.exact)._replace(score=score)
