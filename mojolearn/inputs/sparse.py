"""Every SciPy sparse format -> CSR that a reader can follow safely, and which CSC may stay so."""

import copy
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mojolearn.inputs.arrays import AnyArray, is_plain, is_readable_type, made_plain

type Sparse = sparse.sparray | sparse.spmatrix
INDEX_DTYPES = {np.dtype(np.int32), np.dtype(np.int64)}
CSC = sparse.csc_array, sparse.csc_matrix


class LightCsr(NamedTuple):
    """As much of a CSR matrix as the engine reads, which is quicker to build than SciPy's."""

    data: AnyArray
    indices: AnyArray
    indptr: AnyArray
    shape: tuple[int, int]
    dtype: np.dtype[Any]


def is_worth_reading_by_column(X: Sparse) -> bool:
    """Whether a kernel can follow this CSC matrix, and it has an entry a column on average."""
    if not 0 < X.shape[1] <= len(X.data) or not is_readable_type(X.data.dtype):
        return False
    return X.shape[0] > 0 and is_readable(X, X.shape[1])


def is_readable(X: Sparse, n_lines: int) -> bool:
    """Whether a kernel that checks each index is safe on these arrays of rows or of columns."""
    data, indices, indptr = X.data, X.indices, X.indptr
    return bool(
        indptr.shape == (n_lines + 1,)
        and data.shape == indices.shape == (data.size,)
        and indices.dtype == indptr.dtype
        and indices.dtype in INDEX_DTYPES
        and data.flags.c_contiguous
        and indices.flags.c_contiguous
        and indptr.flags.c_contiguous
        and is_plain(data)
        and indices.flags.aligned
        and indptr.flags.aligned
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
    csr = rebuilt.tocsr()
    csr.data = np.ascontiguousarray(made_plain(csr.data))
    csr.indices, csr.indptr = (np.require(a, None, ["C", "A"]) for a in (csr.indices, csr.indptr))
    return csr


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
    if data.dtype == np.float16:  # which SciPy can hold, but not convert
        return data.astype(np.float32)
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
