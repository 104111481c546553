"""X as users hold it -> a 2-D NumPy array or a CSR matrix, with no copy where none is needed.

Values and sparse indices are not checked here: the readers do that on their one pass.
"""

import contextlib
import sys
from types import ModuleType
from typing import Any

import narwhals
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from mojolearn.inputs.arrays import AnyArray, is_plain, made_plain, refuse_masked
from mojolearn.inputs.sparse import checked_csr, is_readable

type Data = Any  # X as a user passes it: an array, a frame, a sparse matrix or a list
type Matrix = Any  # a 2-D ndarray, or CSR (in some calls CSC) with contiguous arrays
USUAL_SPARSE = sparse.csr_array, sparse.csr_matrix  # told sooner than by `issparse`
SMALL_FRAME = 1 << 15  # cells; asking pandas for its dtypes takes longer than scoring them


def as_matrix(X: Data) -> Matrix:
    if type(X) is np.ndarray:
        if X.ndim == 2 and X.size and is_plain(X):
            return X
        if X.ndim == 2 and X.size and X.dtype.kind in "iufc":
            return made_plain(X)
    elif type(X) in USUAL_SPARSE or sparse.issparse(X):
        if len(shape := X.shape) != 2 or 0 in shape:
            raise ValueError(f"X must be 2-D, with rows and features; its shape is {X.shape}.")
        return X if X.format == "csr" and is_readable(X, shape[0]) else checked_csr(X)
    elif isinstance(X, np.ndarray):
        refuse_masked(X, "X")
        return as_matrix(np.asarray(X))
    elif (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        return as_matrix(_from_pandas(X, pandas))
    elif isinstance(X, narwhals.DataFrame):
        return as_matrix(X.to_native())
    elif hasattr(X, "iter_rows") and any(dtype.is_temporal() for dtype in X.dtypes):
        _refuse_non_number(X, TypeError("A time is not a number."))  # Polars would give its ticks

    refuse_masked(X, "X")
    try:
        array = check_array(X, ensure_all_finite=False, input_name="X")
        if array.dtype == object:  # a list that holds None or Decimal, say
            array = check_array(array, ensure_all_finite=False, input_name="X")
    except (TypeError, ValueError) as error:
        _refuse_non_number(X, error)
        raise
    return made_plain(array)


def _refuse_non_number(X: Data, cause: Exception) -> None:
    """Raise an error like `cause` that names the first cell that is no number, if there is one."""
    is_polars = hasattr(X, "iter_rows")
    rows = X.iter_rows() if is_polars else np.array(X, object)
    for i, row in enumerate(rows if is_polars or rows.ndim == 2 else []):
        for j, value in enumerate(row):
            try:
                complex(0 if value is None else value)  # None and 1j have messages of their own
            except TypeError, ValueError:
                raise (TypeError if isinstance(cause, TypeError) else ValueError)(
                    f"X has {value!r:.80} at row {i}, column {j}, which is not a number. "
                    "MixedNB and WeightedNB take words and dates as they are. For this model, "
                    f"encode it first, as OrdinalEncoder does for categories. ({cause})"
                ) from cause


def feature_names(X: Data) -> AnyArray | None:
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return None
    return getattr(_shown_to(BaseEstimator(), X, reset=True), "feature_names_in_", None)


def _shown_to(witness: BaseEstimator, X: Data, reset: bool) -> BaseEstimator:
    """scikit-learn keeps names in an estimator, and finds none in a Narwhals frame."""
    native = X.to_native() if isinstance(X, narwhals.DataFrame) else X
    validate_data(witness, native, reset=reset, skip_check_array=True, ensure_2d=False)
    return witness


def has_names(X: Data, names: AnyArray | None) -> bool:
    """Whether X plainly has these column names, or plainly has none if None is expected."""
    if names is None:
        return not hasattr(X, "columns")
    # The `columns` of an Arrow table are its data.
    found = X.schema.names if hasattr(type(X), "column_names") else getattr(X, "columns", ())
    are_same = bool(np.asarray(found, object).tolist() == names.tolist())
    if not are_same and isinstance(X, narwhals.DataFrame):  # the caller's check would only warn
        witness = BaseEstimator()
        witness.feature_names_in_ = names
        _shown_to(witness, X, reset=False)
    return are_same


def _from_pandas(frame: Data, pandas: ModuleType) -> Data:
    """Keep the columns' own dtype: scikit-learn would widen Float32 across a threshold."""
    n_rows, n_columns = frame.shape
    if n_columns > 1 and n_rows * n_columns <= SMALL_FRAME:
        with contextlib.suppress(TypeError, ValueError):  # columns that pandas cannot join
            values = frame.to_numpy()  # read-only if it is a view, and so of the columns' one dtype
            if values.dtype.kind in "biuf" and not values.flags.writeable:
                return values
    dtypes = set(frame.dtypes.tolist())
    if len(dtypes) == 1 and all(isinstance(d, np.dtype) and d.kind in "biuf" for d in dtypes):
        return frame.to_numpy()
    fills = [d.fill_value if isinstance(d, pandas.SparseDtype) else None for d in dtypes]
    if fills and all(fill is not pandas.NA and fill == 0 for fill in fills):
        return frame.sparse.to_coo()
    plain = {_numpy_dtype(dtype) for dtype in dtypes}
    if not plain or any(dtype.kind not in "biuf" for dtype in plain):
        return _with_nans(frame)
    if any(not isinstance(d, np.dtype) for d in dtypes) and frame.isna().any(axis=None):
        return _with_nans(frame)
    return frame.to_numpy(dtype=np.result_type(*plain))


def _with_nans(frame: Data) -> AnyArray:
    """Objects with NaN for every kind of missing value, so that the reader names its cell."""
    return np.asarray(frame.astype(object).to_numpy(na_value=np.nan, copy=True))


def _numpy_dtype(dtype: Any) -> np.dtype[Any]:
    """What lies under a pandas dtype: categorical, sparse, nullable or Arrow-backed."""
    if hasattr(dtype, "categories"):
        return _numpy_dtype(dtype.categories.dtype)
    under = getattr(dtype, "subtype", getattr(dtype, "numpy_dtype", dtype))
    return under if isinstance(under, np.dtype) else np.dtype(object)
