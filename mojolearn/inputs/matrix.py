"""X as users hold it -> a 2-D NumPy array or a CSR matrix, with no copy where none is needed.

Values and sparse indices are not checked here: the readers do that on their one pass.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

Matrix = Any  # a 2-D ndarray, or CSR with contiguous arrays
INDEX_DTYPES = {np.dtype(np.int32), np.dtype(np.int64)}


def as_matrix(X: Any) -> Matrix:
    if type(X) is np.ndarray:
        if X.ndim == 2 and X.size and _is_plain(X):
            return X
    elif sparse.issparse(X):
        if len(shape := X.shape) != 2 or 0 in shape:
            raise ValueError(f"X must be 2-D, with rows and features; its shape is {X.shape}.")
        return X if X.format == "csr" and _is_readable(X) else checked_csr(X)
    elif isinstance(X, np.ndarray):
        refuse_masked(X, "X")
        return as_matrix(np.asarray(X))
    elif (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        return as_matrix(_from_pandas(X, pandas))

    array = check_array(X, ensure_all_finite=False, input_name="X")
    if array.dtype == object:  # a list that holds None or Decimal, say
        array = check_array(array, ensure_all_finite=False, input_name="X")
    return _made_plain(array)


def feature_names(X: Any) -> NDArray[Any] | None:
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return None
    witness = BaseEstimator()  # scikit-learn writes the names into an estimator
    validate_data(witness, X, skip_check_array=True, ensure_2d=False)
    return getattr(witness, "feature_names_in_", None)


def has_names(X: Any, names: NDArray[Any] | None) -> bool:
    """Whether X plainly has these column names, or plainly has none if None is expected."""
    if names is None:
        return type(X) is np.ndarray or sparse.issparse(X)
    return hasattr(X, "columns") and np.asarray(X.columns, object).tolist() == names.tolist()


def refuse_masked(values: Any, name: str) -> None:
    if np.ma.is_masked(values):
        first = np.argwhere(np.ma.getmaskarray(values))[0]
        place = ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), first, strict=False))
        raise ValueError(f"{name} has a masked value at {place}; fill it in or drop the row.")


def _is_plain(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "biuf" and array.dtype.isnative and array.flags.aligned


def _made_plain(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "biuf":
        kind = "Complex data" if array.dtype.kind == "c" else f"Data of type {array.dtype}"
        raise ValueError(f"{kind} not supported: X must hold real numbers or bools.")
    return np.require(array, array.dtype.newbyteorder("="), "A")


def _from_pandas(frame: Any, pandas: Any) -> Any:
    """Keep the columns' own dtype: scikit-learn would widen Float32 across a threshold."""
    dtypes = set(frame.dtypes.values)
    fills = [d.fill_value if isinstance(d, pandas.SparseDtype) else None for d in dtypes]
    if fills and all(fill is not pandas.NA and fill == 0 for fill in fills):
        return frame.sparse.to_coo()
    plain = {_numpy_dtype(dtype) for dtype in dtypes}
    if not plain or any(dtype.kind not in "biuf" for dtype in plain):
        return _with_nans(frame)
    if any(not isinstance(d, np.dtype) for d in dtypes) and frame.isna().any(axis=None):
        return _with_nans(frame)
    return frame.to_numpy(dtype=np.result_type(*plain))


def _with_nans(frame: Any) -> Any:
    """Objects with NaN for every kind of missing value, so that the reader names its cell."""
    return frame.astype(object).to_numpy(na_value=np.nan, copy=True)


def _numpy_dtype(dtype: Any) -> np.dtype[Any]:
    """What lies under a pandas dtype: categorical, sparse, nullable or Arrow-backed."""
    if hasattr(dtype, "categories"):
        return _numpy_dtype(dtype.categories.dtype)
    under = getattr(dtype, "subtype", getattr(dtype, "numpy_dtype", dtype))
    return under if isinstance(under, np.dtype) else np.dtype(object)


def _is_readable(X: Any) -> bool:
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
        and _is_plain(data)
        and indptr[0] == 0
    )


def checked_csr(X: Any) -> Any:
    """Any sparse format as CSR, checked first: SciPy's conversions trust the index arrays."""
    try:
        csr = _rebuilt(X).tocsr()
        if X.format == "lil":
            csr = _rebuilt(csr)
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise ValueError(f"X is a broken sparse matrix: {error}") from error
    csr.data = np.ascontiguousarray(_made_plain(csr.data))
    csr.indices, csr.indptr = np.ascontiguousarray(csr.indices), np.ascontiguousarray(csr.indptr)
    return csr


def summable(data: NDArray[Any]) -> NDArray[Any]:
    """Sparse values in a dtype that does not wrap around when duplicates are added."""
    return data.astype(np.int64) if data.dtype.kind in "iu" and data.itemsize < 8 else data


def _rebuilt(X: Any) -> Any:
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
        return type(X)((summable(data), indices), shape=X.shape)  # conversion sums duplicates
    if np.any(X.indptr[1:] < X.indptr[:-1]):
        raise ValueError("its indptr decreases")
    rebuilt = type(X)((data, *indices), shape=X.shape)
    rebuilt.check_format(full_check=True)
    return rebuilt
