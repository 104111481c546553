"""Which kernel a call takes: the cheapest, by a small model of what each costs.

Costs are nanoseconds on one core, fitted to AVX2 timings, and leave out what all ways share. A
choice depends on nothing but X and the model, never on a clock or on threads, so it is repeatable.
"""

import math
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from mojolearn.engine.encoding import Encoding
from mojolearn.inputs.arrays import AnyArray, is_readable_type
from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import CSC
from mojolearn.kernels.read.dense import Layout
from mojolearn.kernels.read.row_formats import RowFormat
from mojolearn.kernels.score.product import product_rows

SAMPLED_FROM = 1 << 17  # values; in fewer, looking for zeros would cost more than it could save
USUAL_SHARE = 0.4  # of the values that become terms, where nobody has looked
TRIED_FROM = 250_000  # nanoseconds; the same for trying how many rows float32 leaves in doubt


class Kernel(StrEnum):
    TERMS = "list each row's terms, and add up their weights"
    PRODUCT = "multiply blocks of dense rows by all the weights"
    COLUMNS = "walk down the columns of CSC"


class Way(NamedTuple):
    kernel: Kernel
    in_float32: bool  # and doubtful rows again in float64, by their terms


def way_to_score(
    X: Matrix,
    encoding: Encoding,
    n_classes: int,
    doubtful_share: Callable[[Way, int], float] | None,
) -> Way:
    """Fast mode's way with a linear formula.

    `doubtful_share` tries a way on so many of X's first rows. None asks for float64.
    """
    is_small = X.shape[0] < (product_rows() if type(X) is np.ndarray else 8 * product_rows())
    if is_small and type(X) not in CSC:  # too few rows for a product, or for a trial
        return Way(Kernel.TERMS, doubtful_share is not None)
    costs = _Costs.of(X, encoding, n_classes)
    if type(X) in CSC:  # by its terms means as CSR, for which the choice is then made again
        is_worth_converting = costs.conversion() + costs.terms(1) < costs.columns()
        return Way(Kernel.TERMS if is_worth_converting else Kernel.COLUMNS, False)
    exact, exact_cost = costs.cheapest(in_float32=False)
    if doubtful_share is None:
        return exact
    quick, quick_cost = costs.cheapest(in_float32=True)
    if quick_cost > TRIED_FROM and X.shape[0] >= 8 * product_rows():
        quick_cost += doubtful_share(quick, product_rows()) * costs.terms(2)
    return quick if quick_cost <= exact_cost else exact


class _Costs(NamedTuple):
    """`width` is 1 for float32 and 2 for float64."""

    n_rows: int
    n_columns: int
    n_classes: int
    n_terms: float
    listing: float  # the cost of listing the terms
    loading: float  # the cost of a value's way into a float32 product; infinite if there is none

    @classmethod
    def of(cls, X: Matrix, encoding: Encoding, n_classes: int) -> _Costs:
        (n_rows, n_columns), row_format = X.shape, encoding.row_format
        if not row_format.skips_zeros:
            return cls(n_rows, n_columns, n_classes, n_rows * n_columns, 0, math.inf)
        if type(X) is not np.ndarray:
            return cls(n_rows, n_columns, n_classes, len(X.data), 0, math.inf)
        has_values, layout = row_format is RowFormat.COUNTS, layout_of(X)
        can_load = encoding.threshold >= 0 and is_readable_type(X.dtype)
        loading = 0.15 + 0.15 * (layout is Layout.STRIDED) if can_load else math.inf
        scanning = 0.16 * has_values + 0.37 * (X.strides[1] != X.itemsize)

        share = _share_above(X, encoding.threshold) if X.size >= SAMPLED_FROM else USUAL_SHARE
        listing = X.size * (scanning + share * (0.2 + 0.9 * has_values))
        return cls(n_rows, n_columns, n_classes, share * X.size, listing, loading)

    def terms(self, width: int) -> float:
        by_row = 11 + 0.5 * width * self.n_classes
        return self.listing + self.n_rows * by_row + self.n_terms * 0.037 * width * self.n_classes

    def product(self, width: int) -> float:
        return self.n_rows * self.n_columns * width * (self.loading + 0.023 * self.n_classes)

    def columns(self) -> float:
        n_passes = -(-self.n_classes // 8)
        by_pass = 1.3 * self.n_terms + 5 * self.n_columns
        return n_passes * by_pass + self.n_rows * (11 + 2.5 * self.n_classes)

    def conversion(self) -> float:
        return 60_000 + 7 * self.n_terms + 4 * self.n_columns + 3 * self.n_rows

    def cheapest(self, in_float32: bool) -> tuple[Way, float]:
        terms, product = self.terms(2 - in_float32), self.product(2 - in_float32)
        kernel = Kernel.PRODUCT if product < terms else Kernel.TERMS
        return Way(kernel, in_float32), min(terms, product)


def layout_of(X: AnyArray) -> Layout:
    if X.strides[0] == X.itemsize:
        return Layout.COLUMNS
    return Layout.ROWS if X.strides[1] == X.itemsize and X.shape[1] >= 8 else Layout.STRIDED


def is_counted_whole(X: Matrix, encoding: Encoding) -> bool:
    """Whether adding a row's zeros too, which changes no bit, costs less than skipping them."""
    if encoding.row_format is not RowFormat.COUNTS or type(X) is not np.ndarray:
        return False
    # Skipping zeros pays for longer where X is in the cache, and reading it costs little.
    return is_readable_type(X.dtype) and _share_above(X, 0) > (0.1 if X.size > 1 << 20 else 0.45)


def narrow_share(X: Matrix, encoding: Encoding, shape: tuple[int, ...]) -> float:
    """What packing only X's own columns would cost, as a share of packing them all."""
    if type(X) in (np.ndarray, *CSC) or not encoding.row_format.skips_zeros:
        return math.inf
    if not is_readable_type(X.data.dtype):
        return math.inf
    (n_classes, width), n_stored = shape, len(X.indices)
    n_columns = n_stored * X.shape[0] ** -0.2  # a guess: words repeat from row to row
    return float(20_000 + 8 * n_stored + n_classes * n_columns) / (n_classes * width)  # in weights


def _share_above(X: AnyArray, threshold: float) -> float:
    """Judged from a few thousand of X's values."""
    sample = X[:: 1 + len(X) // 8, :: X.shape[1] // 256 | 1]
    return np.count_nonzero(sample > np.float64(threshold)) / sample.size
