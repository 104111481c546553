"""The readers against slow, obvious twins, where the conformance suite cannot see the seams."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import mojolearn
from conformance.judging.bits import require_same_bits, snapshot
from conformance.matrix.datasets import sample
from tests.matrices import at_the_end_of_memory, halved, shuffled

pytestmark = pytest.mark.usefixtures("identical")


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    length=st.sampled_from([1, 2, 7, 8, 9, 31, 32, 33, 255, 256, 257, 9000]),
    width=st.sampled_from([1, 3, 20]),
    seed=st.integers(0, 99),
)
def test_unsorted_rows_of_any_length_give_the_dense_bits(length, width, seed):
    rng = np.random.default_rng(seed)
    X = np.zeros((5, length * width))
    for row in X[:4]:
        row[rng.choice(len(row), length, replace=False)] = rng.random(length)
    y, unsorted = [0, 1, 2, 0, 1], shuffled(X, seed)
    fitted = mojolearn.MultinomialNB().fit(unsorted, y)
    require_same_bits(snapshot(fitted, unsorted), snapshot(mojolearn.MultinomialNB().fit(X, y), X))


@pytest.mark.parametrize("length", [5, 300])
def test_one_duplicate_in_an_unsorted_row_is_found(length):
    X = shuffled(np.full((3, length), 0.3))
    X.indices[1] = X.indices[length - 1]
    fitted = mojolearn.BernoulliNB(binarize=0.5).fit(X, [0, 1, 1])
    assert fitted.feature_count_.sum(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, np.float64])
def test_rows_with_few_zeros_give_the_sparse_bits(dtype):
    X, y = np.random.default_rng(0).integers(30, size=(70, 101)).astype(dtype), np.arange(70) % 3
    model, csr, weights = mojolearn.MultinomialNB(), sparse.csr_array(X), np.linspace(0, 1, 70)
    require_same_bits(
        snapshot(model.fit(X, y, weights), X), snapshot(model.fit(csr, y, weights), csr)
    )


@pytest.mark.parametrize("threshold", [0, 1])
@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.longdouble])
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, shuffled, halved])
def test_sparse_transform_is_the_dense_one_without_its_zeros(form, dtype, threshold):
    X, y = sample("MultinomialNB", 1500, 130)
    given = form(X * 2)
    given.data = given.data.astype(dtype)
    model = mojolearn.BernoulliNB(binarize=2 * threshold).fit(given, y)
    found, expected = model.transform(given), sparse.csr_array(model.transform(X * 2))
    assert sparse.isspmatrix(found) == sparse.isspmatrix(given)
    assert not np.shares_memory(found.indptr, given.indptr)
    found.sort_indices()
    for array in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(found, array), getattr(expected, array))


@pytest.mark.skipif(sys.platform != "linux", reason="needs mprotect")
@pytest.mark.parametrize("n_features", [1, 9, 16])
def test_readers_stop_at_the_end_of_x(kind, n_features):
    X, y = sample(kind.__name__, 9, n_features)
    expected = kind().fit(X, y).predict_proba(X)
    layouts = [at_the_end_of_memory(X.astype(dtype)) for dtype in (np.uint8, np.float32)]
    layouts.append(at_the_end_of_memory(X.T.copy()).T)
    for held in (sparse.csr_array(X), shuffled(X), sparse.csc_array(X)):
        held.data, held.indices, held.indptr = map(
            at_the_end_of_memory, (held.data, held.indices, held.indptr)
        )
        layouts.append(held)
    for layout in layouts:
        np.testing.assert_array_equal(kind().fit(layout, y).predict_proba(layout), expected)
