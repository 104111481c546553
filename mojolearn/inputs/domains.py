"""The values that X may hold, and the error that names the first one outside them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from mojolearn.inputs.matrix import Matrix
from mojolearn.inputs.sparse import with_values, without_duplicates
from mojolearn.kernels.compiler import inlined
from mojolearn.kernels.read.value_tests import Accepts, is_binary, is_code, is_count, is_finite
from mojolearn.kernels.simd.lanes import Vector

FOR_NAN = " MixedNB and WeightedNB leave missing cells out."


class Domain(NamedTuple):
    accepts: Accepts  # kernels apply the same test as they read
    if_negative: str = ""
    otherwise: str = ""
    advice: str = ""  # for a finite value

    def complaint(self, value: float) -> str:
        if not np.isfinite(value):
            return f"Input X contains {'NaN' if np.isnan(value) else 'infinity'}"
        return (value < 0 and self.if_negative) or self.otherwise


@inlined
def is_anything(value: Vector) -> Vector:
    return (value == value) | (value != value)


ANYTHING = Domain(is_anything)  # for a table's block, which was checked as it was built
FINITE = Domain(is_finite)
BINARY = Domain(is_binary, otherwise="With binarize=None, X may hold only 0 and 1")


@cache
def counts_for(model: str) -> Domain:
    return Domain(is_count, f"Negative values in data passed to {model} (input X)")


def codes_for(model: str) -> Domain:
    whole = "Category codes in X must be whole numbers"
    advice = " MixedNB takes categories as they are, and NaN for a missing one."
    return counts_for(model)._replace(accepts=is_code, otherwise=whole, advice=advice)


def checked_values(X: Matrix, domain: Domain) -> Matrix:
    """X with plain bools and no sparse duplicates, or an error that names a bad value."""
    is_dense = type(X) is np.ndarray
    if X.dtype.kind == "b":  # True may be any byte but 0, and every domain holds 0 and 1
        if is_dense:
            return X.view(np.uint8) != 0
        return without_duplicates(with_values(X, X.data.view(np.uint8) != 0))
    X = X if is_dense else without_duplicates(X)
    values = X if is_dense else X.data[:, None]
    step = max(1, (1 << 16) // values.shape[1])
    for first in range(0, len(values), step):
        with np.errstate(invalid="ignore"):
            accepted = domain.accepts(values[first : first + step])
        if not accepted.all():
            # scikit-learn's checks ask that a negative value be named before any other.
            negative = values[first : first + step] < 0
            bad = negative if domain.if_negative and negative.any() else ~accepted
            row, column = np.argwhere(bad)[0] + (first, 0)
            value = values[row, column]
            if not is_dense:
                row, column = np.searchsorted(X.indptr, row, side="right") - 1, X.indices[row]
            advice = domain.advice if np.isfinite(value) else FOR_NAN * bool(np.isnan(value))
            place = f"{value} at row {row}, column {column}"
            raise ValueError(f"{domain.complaint(value)}: {place}.{advice}")
    return X
