"""Fast mode's own kernels for dense rows, and when each is used."""

from collections.abc import Callable
from enum import Enum

import numpy as np

from mojolearn.engine.encoding import Encoding, share_above
from mojolearn.inputs.arrays import AnyArray, is_readable_type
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
TRIED_FROM = 1 << 19  # values; the same for trying how many rows float32 leaves in doubt


class Way(Enum):
    TERMS = "list each row's terms"
    QUICK_PRODUCT = "multiply in float32, and score doubtful rows again"
    EXACT_PRODUCT = "multiply in float64"


def best_way(
    X: AnyArray, encoding: Encoding, n_classes: int, n_doubtful: Callable[[AnyArray], int] | None
) -> Way:
    """`n_doubtful` tries float32 on some rows. It is None for a result that must be float64.

    The answer depends on nothing but X and the model, so results are repeatable.
    """
    if X.shape[1] > WIDEST:
        n_doubtful = None
    if not _suits_a_product(X, encoding, n_classes, in_float32=n_doubtful is not None):
        return Way.TERMS
    if n_doubtful is None:
        return Way.EXACT_PRODUCT
    rows = product_rows()
    is_worth_a_try = X.size >= TRIED_FROM and len(X) >= 16 * rows and n_classes <= FEW_CLASSES
    # Scoring a third of the rows again costs as much as float64 throughout.
    if is_worth_a_try and 3 * n_doubtful(X[:rows]) > rows:
        return Way.EXACT_PRODUCT
    return Way.QUICK_PRODUCT


def _suits_a_product(X: AnyArray, encoding: Encoding, n_classes: int, in_float32: bool) -> bool:
    (n_rows, n_columns), row_format = X.shape, encoding.row_format
    if n_rows < product_rows() or not row_format.skips_zeros:
        return False
    if encoding.threshold < 0 or not is_readable_type(X.dtype):
        return False
    # What each way costs beyond the other for one value of X: nanoseconds, fitted to AVX2 timings.
    has_values, width = row_format is RowFormat.COUNTS, 1 if in_float32 else 2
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
