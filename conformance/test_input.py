"""Data as people hold it gives what a clean array gives."""

import contextlib
import itertools
import tempfile
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from conformance.judging.comparison import (
    require_agreement,
)
from conformance.judging.expectations import tolerances_for
from conformance.matrix.datasets import sample
from conformance.models import MODELS, having


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def memory_mapped(X):
    with tempfile.TemporaryFile() as file:
        file.write(X.tobytes())
        file.flush()
        return np.memmap(file, X.dtype, "r", shape=X.shape)


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 longdouble"
DENSE = {
    **{dtype: lambda X, dtype=dtype: X.astype(dtype) for dtype in DTYPES.split()},
    "swapped_bytes": lambda X: X.astype(X.dtype.newbyteorder()),
    "fortran": np.asfortranarray,
    "every_other_row": lambda X: X.repeat(2, axis=0)[::2],
    "every_other_column": lambda X: X.repeat(2, axis=1)[:, ::2],
    "negative_strides": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read_only": read_only,
    "memory_mapped": memory_mapped,
    "unaligned": unaligned,
    "nothing_masked": np.ma.array,
    "list": lambda X: X.tolist(),
}


def with_entries(X, change):
    """CSR whose rows are change(columns, values), stored exactly so."""
    rows = [change(np.arange(X.shape[1]), row) for row in X]
    indptr = np.cumsum([0, *(len(columns) for columns, _ in rows)])
    indices, data = (np.concatenate(part) for part in zip(*rows, strict=True))
    return sparse.csr_array((data, indices.astype(np.int32), indptr.astype(np.int32)), X.shape)


def wide_indices(X):
    matrix = sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


FORMATS = "csr_array csr_matrix csc_array coo_array bsr_array dia_array dok_array lil_matrix"
SPARSE = {
    **{name: getattr(sparse, name) for name in FORMATS.split()},
    "integers": lambda X: sparse.csr_array(X.astype(np.int64)),
    "wide_indices": wide_indices,
    "stored_zeros": lambda X: with_entries(X, lambda j, x: (j, x)),
    "unsorted": lambda X: with_entries(X, lambda j, x: (j[x > 0][::-1], x[x > 0][::-1])),
    "duplicates": lambda X: with_entries(X, lambda j, x: (j.repeat(2), x.repeat(2) / 2)),
    "cancelling_duplicates": lambda X: with_entries(
        X, lambda j, x: (np.append(j, j), np.append(x + 1, 0 * x - 1))
    ),
}


def named(X):
    return pd.DataFrame(X).add_prefix("f")


FRAMES = {
    "pandas": named,
    "shuffled_index": lambda X: named(X).set_axis(np.arange(len(X))[::-1] // 2),
    "mixed": lambda X: named(X).astype({"f0": "int8", "f1": "float32", "f2": "Int16"}),
    "nullable": lambda X: named(X).astype("Int64"),
    "arrow": lambda X: named(X).astype("float64[pyarrow]"),
    "categorical": lambda X: named(X).astype(int).astype("category"),
    "sparse": lambda X: named(X).astype(pd.SparseDtype(float, 0)),
    "sparse_around_one": lambda X: named(X).astype(pd.SparseDtype(float, 1)),
    "polars": lambda X: pl.from_pandas(named(X)),
    "polars_mixed": lambda X: pl.from_pandas(named(X)).cast({"f0": pl.UInt8, "f1": pl.Int64}),
}


def require_same_as_clean(subject, model, convert, X, y, holds_words=False):
    given = convert(X)
    fitted = subject.make(model).fit(given, y)
    as_words = holds_words and "kinds" in MODELS[model].traits
    parameters = {"distributions": "categorical"} if as_words else {}
    require_agreement(fitted, tolerances_for(subject, model, X, y, **parameters), X, given)
    return fitted


@pytest.mark.clause("IN-1")
@pytest.mark.parametrize("form", DENSE)
def test_dense_input(subject, model, form):
    X, y = sample(model, 70)
    X = np.minimum(X, 1) if form == "bool" else X
    require_same_as_clean(subject, model, DENSE[form], X, y, holds_words=form == "bool")


@pytest.mark.clause("IN-1")
@pytest.mark.parametrize("dtype", DTYPES.split()[1:])
def test_values_may_fill_their_dtype(subject, model, dtype):
    """Small whole numbers have the same low byte in every width, with a sign or without."""
    X, y = sample(model)
    traits, is_float = MODELS[model].traits, np.dtype(dtype).kind == "f"
    largest = 2047 if is_float else min(np.iinfo(dtype).max, 2**64 - 2**11)
    X[1, 3] = (
        min(largest, 300)
        if "codes" in traits
        else float(largest - largest % 2**11 * (largest > 2**53))
    )
    if is_float and "codes" not in traits:
        X[2:] += 1 / 512 * X[2:]
    if "counts" not in traits and np.dtype(dtype).kind != "u":
        X[2:] *= -1
    require_same_as_clean(subject, model, lambda X: X.astype(dtype), X, y)


@pytest.mark.clause("IN-6")
@pytest.mark.parametrize(
    ("model", "layout"),
    [
        *product(having("scikit-learn"), [np.asarray, np.asfortranarray]),
        *product(having("linear"), [sparse.csr_array]),
    ],
)
def test_true_may_be_any_byte_but_zero(subject, model, layout):
    X, y = sample(model, 70)
    X = np.minimum(X, 1)
    given = (np.asarray if subject.is_reference else layout)(X.astype(bool))
    stored = (given.data if sparse.issparse(given) else given).view(np.uint8)
    stored *= np.random.default_rng(0).choice(np.uint8([1, 2, 128, 255]), stored.shape)
    parameters = {"binarize": 1.5} if "binarize" in MODELS[model].defaults else {}
    fitted = subject.make(model, **parameters).fit(given, y)
    require_agreement(fitted, tolerances_for(subject, model, X, y, **parameters), X, given)


@pytest.mark.estimator
@pytest.mark.clause("IN-2")
@pytest.mark.parametrize("form", SPARSE)
def test_sparse_input(subject, model, form):
    X, y = sample(model, 70)
    X[[5, 6, -1]] = 0  # rows that store nothing
    require_same_as_clean(subject, model, SPARSE[form], X, y)


@pytest.mark.once
@pytest.mark.estimator
@pytest.mark.clause("IN-3")
@pytest.mark.parametrize("form", FRAMES)
def test_frame_input(subject, model, form):
    X, y = sample(model)
    fitted = require_same_as_clean(subject, model, FRAMES[form], X, y, form == "categorical")
    assert fitted.feature_names_in_.tolist() == named(X).columns.tolist()
    assert not hasattr(fitted.fit(X, y), "feature_names_in_")


@pytest.mark.once
@pytest.mark.estimator
@pytest.mark.models("BernoulliNB")
@pytest.mark.clause("IN-3", "BERN-4")
@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]"])
def test_frame_meets_the_threshold_in_its_own_dtype(subject, model, dtype):
    frame = named(np.float32([[0.1], [0.2]])).astype(dtype)
    fitted = subject.make(model, binarize=0.1).fit(frame, [0, 1])
    np.testing.assert_array_equal(fitted.feature_count_, [[0], [1]])


# the sorted labels, and how y is held
LABELS = {
    "scripts": (["Zebra", "ñandú", "熊猫"], np.array),
    "objects": (["a", "b", "c"], lambda y: np.array(y, dtype=object)),
    "list": (["", "a", "b"], list),
    "bools": ([False, True], np.array),
    "whole_floats": ([-1.0, 0.0, 3.0], np.array),
    "narrow": ([-128, 0, 127], lambda y: np.array(y, np.int8)),
    "far_apart": ([-(2**62), 5, 2**62 + 1], np.array),
    "past_int64": ([2**63, 2**63 + 1, 2**64 - 1], lambda y: np.array(y, np.uint64)),
    "string_series": (["a", "b", "c"], pd.Series),
    "shuffled_series": ([1, 2, 3], lambda y: pd.Series(y, index=range(len(y))[::-1])),
    "nullable_series": ([1, 2, 3], lambda y: pd.Series(y, dtype="Int64")),
    "categorical_series": (["a", "b", "c"], lambda y: pd.Series(pd.Categorical(y, [*"cxab"]))),
    "polars_series": (["a", "b", "c"], pl.Series),
    "column": ([1, 2, 3], lambda y: np.array(y)[:, None]),
}


@pytest.mark.once
@pytest.mark.clause("IN-4")
@pytest.mark.parametrize("form", LABELS)
def test_labels(subject, model, form):
    classes, hold = LABELS[form]
    X, codes = sample(model, n_classes=len(classes))
    y = hold([classes[code] for code in codes])
    expected = [classes[code] for code in subject.make(model).fit(X, codes).predict(X)]
    declared = np.asarray(hold(classes)).ravel()
    models = [subject.make(model).fit(X, y)]
    if "one fit" not in MODELS[model].traits:
        models.append(subject.make(model).partial_fit(X, y, declared))
    for fitted in models:
        assert np.asarray(fitted.classes_).tolist() == classes
        assert np.asarray(fitted.predict(X)).tolist() == expected


# Forms that an implementation can use as they are, so that it has no copy to tidy.
UNCOPIED = {"float64": np.array, "csc": sparse.csc_array, "pandas": named} | {
    form: (DENSE | SPARSE)[form]
    for form in ("float32", "fortran", "unsorted", "duplicates", "stored_zeros")
}


def contents(value):
    if sparse.issparse(value):
        return [contents(array) for array in (value.data, value.indices, value.indptr)]
    if isinstance(value, np.ndarray):
        return value.tobytes(), value.shape, value.dtype, value.flags.writeable
    return np.asarray(value).tobytes(), list(value.columns)


@pytest.mark.estimator
@pytest.mark.clause("IN-5")
@pytest.mark.parametrize("form", UNCOPIED)
def test_input_is_left_as_it_was(subject, model, form):
    """Every argument holds something that an implementation might want to tidy."""
    X, codes = sample(model)
    X[X == 0] = -0.0
    if "codes" not in MODELS[model].traits:
        X[3:9] *= [[1 / 3], [1e-40], [1e-9], [0.7], [2.5], [1e6]]
    given = {
        "X": X,
        "large": X * 50,  # and unknown codes
        "negative": X - 1,
        "fractional": X + 0.25,
        "NaN": np.where(X == 2, np.nan, X),
        "infinite": np.where(X == 2, np.inf, X),
    }
    given = {name: UNCOPIED[form](values) for name, values in given.items()}
    matrices = list(given.values())
    y, weights = np.array([7, -2, 40])[codes], np.linspace(0, 2, len(codes))
    given |= {
        "y": y,
        "weights": weights,
        "classes": np.array([40, -2, 7]),
        "bad weights": weights - 1,
    }
    before = {name: contents(value) for name, value in given.items()}

    fitted = subject.make(model)
    if "one fit" not in MODELS[model].traits:
        fitted.partial_fit(given["X"], y, given["classes"], weights)
    fitted.fit(given["X"], y, weights).score(given["X"], y)
    methods = (
        "predict",
        "predict_proba",
        "predict_log_proba",
        "predict_joint_log_proba",
        "transform",
    )
    calls = [getattr(fitted, name) for name in methods if hasattr(fitted, name)] + [
        lambda X: subject.make(model).fit(X, y, weights),
        lambda X: subject.make(model).partial_fit(X, y, given["classes"], weights),
        lambda X: subject.make(model).fit(X, y, given["bad weights"]),
        lambda X: fitted.score(X, y, weights),
    ]
    for call, matrix in itertools.product(calls, matrices):
        with contextlib.suppress(Exception):  # what it may refuse is for other clauses to say
            call(matrix)
    changed = [name for name, value in given.items() if contents(value) != before[name]]
    assert not changed, f"the caller's arrays were modified: {', '.join(changed)}"
