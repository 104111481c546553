"""Bad input gets an error that names the cause."""

import contextlib

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from conformance.matrix.datasets import sample
from conformance.models import MODELS, having, lacking


def require_refused(estimator, clean, y, bad, message, at_prediction=True):
    """At fit, at a later batch and at prediction."""
    estimator.fit(clean, y)
    predictions = [lambda: estimator.predict_proba(bad), lambda: estimator.predict(bad)]
    training = [lambda: estimator.partial_fit(bad, y), lambda: estimator.fit(bad, y)]
    for call in predictions * at_prediction + training:
        with pytest.raises(ValueError, match=message):
            call()


def spoiled(X, value, row=17, column=9):
    X = X.copy()
    X[row, column] = value
    return X


@pytest.mark.models(*having("scikit-learn"))
@pytest.mark.clause("ERR-1")
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", [(0, 0), (39, 10)], ids=["first", "last"])
def test_non_finite_values(subject, model, value, place):
    X, y = sample(model)
    require_refused(subject.make(model), X, y, spoiled(X, value, *place), "NaN|inf")


MISSING = {
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "fortran": np.asfortranarray,
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
    "masked": lambda X: np.ma.array(np.nan_to_num(X), mask=np.isnan(X)),
    "masked_rows": lambda X: list(MISSING["masked"](X)),
    "masked_cells": lambda X: [list(row) for row in MISSING["masked"](X)],
    "none": lambda X: np.where(np.isnan(X), None, X).tolist(),
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "categorical": lambda X: pd.DataFrame(X).astype("Int64").astype("category"),
    "polars": lambda X: pl.DataFrame(X).fill_nan(None).cast(pl.Int32),
}


@pytest.mark.estimator
@pytest.mark.models(*having("scikit-learn"))
@pytest.mark.clause("ERR-1")
@pytest.mark.parametrize("form", MISSING)
def test_missing_value_is_located(subject, model, form):
    X, y = sample(model)
    bad = MISSING[form](spoiled(X, np.nan))
    require_refused(subject.make(model), X, y, bad, r"row 17\b.*column 9\b")


@pytest.mark.clause("ERR-2")
@pytest.mark.parametrize(
    ("model", "value"), [(name, value) for name, own in MODELS.items() for value in own.bad_values]
)
def test_values_outside_the_models_domain(subject, model, value):
    X, y = sample(model)
    X = np.minimum(X, 1)
    estimator = subject.make(model, **MODELS[model].bad_value_parameters)
    is_query_refused = "magnitudes" not in MODELS[model].traits
    for column in (0, 10):
        bad = spoiled(X, value, column=column)
        for layout in [np.asarray] if subject.is_reference else [np.asarray, sparse.csr_array]:
            require_refused(
                estimator, X, y, layout(bad), "(?i)negative|binarize|whole", is_query_refused
            )


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("ERR-3")
@pytest.mark.parametrize("label", [-1, 1, 9])
def test_undeclared_label(subject, model, label):
    with pytest.raises(ValueError, match="label"):
        subject.make(model).partial_fit([[0], [1]], [0, label], classes=[0, 2])


BAD_LABELS = {
    "continuous": [0.5, 1.0],
    "nan": [0.0, np.nan],
    "none": ["a", None],
    "nan_among_strings": ["a", np.nan],
    "mixed": np.array(["a", 1], dtype=object),
    "two_columns": [[0, 1], [1, 0]],
    "masked": np.ma.array([0, 1], mask=[False, True]),
    "masked_in_a_list": ["a", np.ma.masked],
}


@pytest.mark.estimator
@pytest.mark.clause("ERR-3")
@pytest.mark.parametrize("kind", BAD_LABELS)
def test_unusable_labels(subject, model, kind):
    with pytest.raises(ValueError, match=r"label|\by\b"):
        subject.make(model).fit([[0], [1]], BAD_LABELS[kind])


BAD_WEIGHTS = {
    "negative": [2, 3, -1],  # its class's total is still positive
    "nan": [1, 1, np.nan],
    "inf": [1, 1, np.inf],
    "too_many": [1, 1, 1, 1],
    "too_few": [1, 1],
}


@pytest.mark.clause("ERR-4")
@pytest.mark.parametrize("kind", BAD_WEIGHTS)
def test_bad_weights(subject, model, kind):
    X, y = np.array([[0], [1], [1]]), np.array([0, 1, 1])
    with pytest.raises(ValueError, match="weight"):
        subject.make(model).fit(X, y, BAD_WEIGHTS[kind])
    if "one fit" not in MODELS[model].traits:
        with pytest.raises(ValueError, match="weight"):
            subject.make(model).partial_fit(X, y, [0, 1], BAD_WEIGHTS[kind])


BAD_PRIORS = {
    "negative": [-1, 2],
    "nan": [np.nan, 1],
    "inf": [np.inf, 1],
    "zeros": [0, 0],
    "too_many": [0.2, 0.3, 0.5],
    "column": [[0.5], [0.5]],
    "too_few": [1.0],
}


@pytest.mark.clause("ERR-5")
@pytest.mark.parametrize("kind", BAD_PRIORS)
def test_bad_priors(subject, model, kind):
    name = MODELS[model].priors
    with pytest.raises(ValueError, match=r"(?i)prior"):
        subject.make(model, **{name: BAD_PRIORS[kind]}).fit([[0], [1]], [0, 1])


@pytest.mark.estimator
@pytest.mark.clause("ERR-5")
@pytest.mark.parametrize(
    ("model", "name", "value"),
    [(model, *bad) for model, own in MODELS.items() for bad in own.bad_parameters],
)
def test_bad_parameter_is_named(subject, model, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        subject.make(model, **{name: value}).fit([[0], [1]], [0, 1])


@pytest.mark.clause("ERR-6")
def test_bad_shapes(subject, model):
    X, y = sample(model)
    fitted = subject.make(model).fit(X, y)
    for bad in (X[:, :-1], np.hstack([X, X]), X[0], X[None], X[:0], X[:, :0]):
        with pytest.raises(ValueError, match=r"feature|sample|2.?D|dim"):
            fitted.predict(bad)
    if "one fit" not in MODELS[model].traits:
        with pytest.raises(ValueError, match="features"):
            fitted.partial_fit(X[:, :-1], y)
    with pytest.raises(ValueError, match=r"samples|rows"):
        fitted.fit(X, y[:-1])


@pytest.mark.estimator
@pytest.mark.models(*lacking("kinds"))
@pytest.mark.clause("ERR-6")
def test_reordered_columns(subject, model):
    X, y = sample(model)
    frame = pd.DataFrame(X).add_prefix("f")
    fitted, reordered = subject.make(model).fit(frame, y), frame[frame.columns[::-1]]
    with pytest.raises(ValueError, match="order"):
        fitted.predict(reordered)
    with pytest.raises(ValueError, match="order"):
        fitted.partial_fit(reordered, y)


@pytest.mark.estimator
@pytest.mark.models(*having("linear"))
@pytest.mark.clause("ERR-9")
@pytest.mark.parametrize("weight", [1e20, 1e30, 1e279, 1e308, 1e-30])
def test_sparse_batch_meets_the_limits_of_a_dense_one(subject, model, weight):
    def is_accepted(layout):
        X, y = sample(model, n_features=300)
        fitted = subject.make(model, alpha=1e-30).fit(X, y, np.ones(len(y)))
        try:
            fitted.partial_fit(layout(X[:2]), [0, 0], sample_weight=[weight] * 2)
        except ValueError:
            return False
        return True

    assert is_accepted(sparse.csr_array) == is_accepted(np.asarray)


def broken_matrices(X):
    for kind in (sparse.csr_array, sparse.csc_array, sparse.bsr_array):
        for array, position, value in [
            ("indices", -1, 2**30),
            ("indices", 0, -(2**30)),
            ("indices", -1, X.shape[kind is not sparse.csc_array]),
            ("indptr", 0, 1),
            ("indptr", 3, 2**30),
            ("indptr", 3, -5),
            ("indptr", -1, 2**30),
        ]:
            matrix = kind(X)
            getattr(matrix, array)[position] = value
            yield f"{kind.__name__}.{array}[{position}] = {value}", matrix
        for array in ("data", "indices", "indptr"):
            matrix = kind(X)
            setattr(matrix, array, getattr(matrix, array)[:-2])
            yield f"{kind.__name__}.{array} cut short", matrix
    coo, lil = sparse.coo_array(X), sparse.lil_array(X)
    coo.coords[0][0] = 2**30
    lil.data[0].extend([1.0] * 1000)
    yield from [("coo_array row", coo), ("lil_array data", lil)]


@pytest.mark.slow
@pytest.mark.isolated
@pytest.mark.estimator
@pytest.mark.clause("ERR-7")
def test_broken_sparse_indices(subject):
    for model in subject.models:
        X, y = sample(model)
        fitted = subject.make(model).fit(X, y)
        for name, matrix in broken_matrices(X):
            learn = fitted.fit if "one fit" in MODELS[model].traits else fitted.partial_fit
            calls = [fitted.predict_proba, lambda X, learn=learn, y=y: learn(X, y)]
            for call in [*calls, fitted.transform] if hasattr(fitted, "transform") else calls:
                with contextlib.suppress(ValueError):
                    call(matrix)
                    pytest.fail(f"{model} accepted {name}")


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.isolated
@pytest.mark.estimator
@pytest.mark.clause("ERR-8")
def test_huge_model_is_refused_under_a_memory_cap(subject):
    for model in subject.models:
        attempts = [({}, sparse.csr_array((2, 10**12)))]
        if "codes" in MODELS[model].traits:
            attempts += [({}, [[0], [10**9]]), ({}, [[0], [1e300]])]
            attempts += [({"min_categories": 10**9}, [[0], [1]])]
        for parameters, X in attempts:
            with pytest.raises(ValueError, match="limit"):
                subject.make(model, **parameters).fit(X, [0, 1])
