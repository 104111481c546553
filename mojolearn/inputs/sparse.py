"""Every SciPy sparse format -> CSR that a reader can follow safely."""

import copy
from typing import TypeAlias

import numpy as np
from scipy import sparse

from mojolearn.inputs.arrays import AnyArray, is_plain, made_plain
from mojolearn.kernels.read.transposing import to_csr

Sparse: TypeAlias = sparse.sparray | sparse.spmatrix
INDEX_DTYPES = {np.dtype(np.int32), np.dtype(np.int64)}


def is_readable(X: Sparse) -> bool:
    """Whether a reader, which checks each index that it follows, is safe on these CSR arrays."""
    data, indices, indptr = X.data, X.indices, X.indptr
    return bool(
        indptr.shape == (X.shape[0] + 1,)
        and data.shape == indices.shape == (data.size,)
        and indices.dtype == indptr.dtype
        and indices.dtype in INDEX_DTYPES
        and data.flags.c_contiguous
        and indices.flags.c_contiguous
        and indptr.flags.c_contiguous
        and is_plain(data)
        and indptr[0] == 0
    )


def checked_csr(X: Sparse) -> Sparse:
    """Any sparse format as CSR, checked first: the conversions trust the index arrays."""
    try:
        rebuilt = _rebuilt(X)
        if X.format == "lil":
            rebuilt = _rebuilt(rebuilt.tocsr())
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise ValueError(f"X is a broken sparse matrix: {error}") from error
    if X.format == "csc" and X.dtype.itemsize <= 8:
        return to_csr(_with_plain_arrays(rebuilt))
    return _with_plain_arrays(rebuilt.tocsr())


def _with_plain_arrays(X: Sparse) -> Sparse:
    X.data = np.ascontiguousarray(made_plain(X.data))
    X.indices, X.indptr = np.ascontiguousarray(X.indices), np.ascontiguousarray(X.indptr)
    return X


def without_duplicates(X: Sparse) -> Sparse:
    """Sound CSR in which each cell is stored once. X stays as it is."""
    X = checked_csr(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.data = _summable(X.data)
        X.sum_duplicates()
    return X


def with_values(X: Sparse, values: AnyArray) -> Sparse:
    """A matrix that shares X's indices."""
    twin = copy.copy(X)
    twin.data = values
    return twin


def _summable(data: AnyArray) -> AnyArray:
    """Sparse values in a dtype that does not wrap around when duplicates are added."""
    return data.astype(np.int64) if data.dtype.kind in "iu" and data.itemsize < 8 else data


def _rebuilt(X: Sparse) -> Sparse:
    """A new matrix on the same arrays, so that SciPy's checks run and X stays as it is."""
    if X.format == "dok":  # no index arrays
        return X.tocoo()
    if X.format == "lil":
        lengths = [len(row) for row in X.rows]
        if len(lengths) != X.shape[0] or lengths != [len(row) for row in X.data]:
            raise ValueError("its rows and data differ in length")
        return X
    data = X.data.astype(X.data.dtype.newbyteorder("="), copy=False)
    if X.format == "dia":
        return type(X)((data, X.offsets), shape=X.shape)
    indices = X.coords if X.format == "coo" else (X.indices, X.indptr)
    if any(array.dtype.kind not in "iu" for array in indices):
        raise ValueError("its indices are not integers")
    if X.format == "coo":
        return type(X)((_summable(data), indices), shape=X.shape)  # conversion sums duplicates
    if np.any(X.indptr[1:] < X.indptr[:-1]):
        raise ValueError("its indptr decreases")
    rebuilt = type(X)((data, *indices), shape=X.shape)
    rebuilt.check_format(full_check=True)
    return rebuilt
