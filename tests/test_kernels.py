"""The kernels against slow, obvious twins, where the conformance suite cannot see the seams."""

import ctypes
import mmap
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import log_softmax

import mojolearn
import reference
from benchmarks import timing
from conformance.judging.bits import require_same_bits, snapshot
from conformance.matrix.datasets import generate, sample
from mojolearn.core.storage import fitted_model
from mojolearn.engine import Result, predict_in_groups, predictors_for
from mojolearn.kernels.read.transposing import to_csr

pytestmark = pytest.mark.usefixtures("identical")


def shuffled(X, seed=0):
    """CSR with each row's entries in random order."""
    X, rng = sparse.csr_array(X), np.random.default_rng(seed)
    rows = np.arange(X.shape[0]).repeat(np.diff(X.indptr))
    order = np.lexsort((rng.random(X.nnz), rows))
    return sparse.csr_array((X.data[order], X.indices[order], X.indptr), shape=X.shape)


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


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    shape=st.sampled_from([(1, 1), (1, 40), (40, 1), (30, 50), (3000, 2000)]),
    density=st.sampled_from([0, 0.001, 0.4]),
    dtype=st.sampled_from([bool, np.int16, np.float32, np.float64]),
    index=st.sampled_from([np.int32, np.int64]),
    n_threads=st.sampled_from([1, 2, 5]),
)
def test_csc_becomes_the_csr_that_scipy_makes(shape, density, dtype, index, n_threads):
    rng, n = np.random.default_rng(0), int(density * shape[0] * shape[1])
    X = sparse.csc_array(shape, dtype=dtype)  # unsorted, with duplicates and empty columns
    X.data = rng.integers(9, size=n).astype(dtype)
    X.indices = rng.integers(shape[0], size=n, dtype=index)
    X.indptr = np.sort(np.append(rng.integers(n + 1, size=shape[1] - 1), [0, n])).astype(index)
    mojolearn.set_num_threads(n_threads)
    ours, theirs = to_csr(X), X.tocsr()
    for array in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(ours, array), getattr(theirs, array))


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, np.float64])
def test_rows_with_few_zeros_give_the_sparse_bits(dtype):
    X, y = np.random.default_rng(0).integers(30, size=(70, 101)).astype(dtype), np.arange(70) % 3
    model, csr, weights = mojolearn.MultinomialNB(), sparse.csr_array(X), np.linspace(0, 1, 70)
    require_same_bits(
        snapshot(model.fit(X, y, weights), X), snapshot(model.fit(csr, y, weights), csr)
    )


def halved(X):
    """CSR with 64-bit indices, and each entry stored as two halves."""
    X = sparse.csr_array(X)
    indices, indptr = X.indices.astype(np.int64).repeat(2), 2 * X.indptr.astype(np.int64)
    return sparse.csr_array((X.data.repeat(2) / 2, indices, indptr), shape=X.shape)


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


@pytest.mark.parametrize("row", [0, 7, 8, 63, 69])
def test_the_first_row_that_overflows_is_named(row):
    model, X = mojolearn.MultinomialNB().fit(np.eye(3), [0, 1, 2]), np.ones((70, 3))
    X[row::2] = 1e308
    with pytest.raises(ValueError, match=f"row {row} of X overflow"):
        model.predict(X)
    assert not model.predict(np.ones((1, 3))).any()  # what is left in other lanes does not count


def at_the_end_of_memory(array):
    """A copy that is followed directly by a page that cannot be read."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = mmap.mmap(-1, size + mmap.PAGESIZE)
    guard = ctypes.addressof(ctypes.c_char.from_buffer(memory)) + size
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard), mmap.PAGESIZE, 0) == 0
    copy = np.frombuffer(memory, array.dtype, array.size, size - array.nbytes).reshape(array.shape)
    copy[:] = array
    return copy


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


def test_only_doubtful_rows_are_scored_in_float64():
    model = mojolearn.MultinomialNB().fit([[3, 2, 1], [1, 2, 3]], [0, 1])
    X = np.array([[2, 1, 1], [1e6 + 1, 0, 1e6], [2e6, 0, 1e6]])  # small; close; large but clear
    (predictor,) = fitted_model(model).predictors()
    assert [predictor.run(row[None], Result.PROBABILITIES)[1] for row in X] == [0, 1, 0]
    np.testing.assert_allclose(model.predict_proba(X)[:, 0], [2 / 3, 2 / 3, 1], rtol=1e-6)


def test_constant_column_cannot_swamp_the_other_features():
    X, y = generate("GaussianNB", 40, 3, 2)
    with_constant = mojolearn.GaussianNB().fit(np.insert(X, 1, 2020, axis=1), y)
    expected = reference.GaussianNB().fit(X, y).predict_proba(X)
    found = with_constant.predict_proba(np.insert(X, 1, 1e9, axis=1))
    np.testing.assert_allclose(found, expected, atol=1e-6)
    with pytest.raises(ValueError, match="row 0 of X overflow"):
        with_constant.predict(np.insert(X, 1, 1e200, axis=1))


@pytest.mark.parametrize("first", [0, 1, 2])
def test_scores_of_groups_of_columns_add_up(first):
    X, y = sample("GaussianNB", 150, 12)
    X[:, 11] = y == 0
    queries = X.copy()
    queries[::2, 11] = -9999
    names, columns = ["BernoulliNB", "CategoricalNB", "GaussianNB"], np.arange(12).reshape(3, 4)
    parts = [
        fitted_model(getattr(mojolearn, n)().fit(X[:, j], y))
        for n, j in zip(names, columns, strict=True)
    ]
    order = np.roll(range(3), first)
    groups = [(parts[i].distribution.query_encoding(), parts[i].formula()) for i in order]
    predictors = predictors_for(groups, parts[0].prior_scores(), "identical")
    blocks = [queries[:, columns[i]] for i in order]
    oracles = [
        (getattr(reference, n)().fit(X[:, j], y), j) for n, j in zip(names, columns, strict=True)
    ]
    for result, method in [
        (Result.JOINT_SCORES, "predict_joint_log_proba"),
        (Result.LOG_PROBABILITIES, "predict_log_proba"),
    ]:
        total = sum(getattr(oracle, method)(queries[:, j]) for oracle, j in oracles) - 2 * np.log(
            1 / 3
        )
        expected = total if result is Result.JOINT_SCORES else log_softmax(total, axis=1)
        np.testing.assert_allclose(
            predict_in_groups(predictors, blocks, result), expected, rtol=1e-6
        )


def test_far_weightless_first_row_does_not_blur_the_mean():
    X, weights = np.array([[1e14], [0.001], [0.003]]), [1e-60, 1, 1]
    model = mojolearn.GaussianNB(var_smoothing=0).fit(X, [0, 0, 0], weights)
    np.testing.assert_allclose([model.theta_[0, 0], model.var_[0, 0]], [0.002, 1e-6], rtol=1e-12)


@pytest.mark.parametrize("n_threads", [1, 2, 5])
def test_large_table_is_counted_by_groups_of_classes(n_threads):
    X = sparse.random_array((3000, 40_000), density=0.01, format="csr", random_state=0)
    y = np.arange(3000) % 7
    mojolearn.set_num_threads(n_threads)
    expected = sparse.csr_array((np.ones(3000), (y, np.arange(3000)))) @ X  # in row order too
    np.testing.assert_array_equal(
        mojolearn.MultinomialNB().fit(X, y).feature_count_, expected.toarray()
    )


def peak_bytes(call):
    call()  # compiles, and allocates each thread's scratch memory
    return timing.peak_bytes(call)


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_x_is_not_copied(kind, layout):
    X, y = sample(kind.__name__, 20_000, 200)
    mojolearn.set_num_threads(1)
    model, given = kind(), layout(X)
    assert peak_bytes(lambda: model.fit(given, y)) < X.nbytes / 20
    assert peak_bytes(lambda: model.predict_proba(given)) < X.nbytes / 20


@pytest.mark.parametrize("name", ["BernoulliNB", "MultinomialNB", "ComplementNB"])
def test_small_sparse_batch_is_added_in_place_unless_the_counts_were_handed_out(name):
    X, y = (
        sparse.random_array((4, 200_000), density=1e-4, format="csr", random_state=0),
        [0, 1, 0, 1],
    )
    model = getattr(mojolearn, name)().fit(X, y)
    assert peak_bytes(lambda: model.partial_fit(X, y)) < 100_000
    handed_out = model.feature_count_
    before = handed_out.copy()
    model.partial_fit(X, y)
    np.testing.assert_array_equal(handed_out, before)
    np.testing.assert_allclose(model.feature_count_, before * 4 / 3)
    assert peak_bytes(lambda: model.predict_proba(X)) < 100_000


@pytest.mark.parametrize(
    ("X", "weights", "alpha", "message"),
    [
        ([[1], [1]], [1e308, 1e308], 1.0, "overflow"),
        ([[1], [0]], [1e40, 1], 1.0, "limit"),
        ([[1], [0]], None, 1e308, "alpha is too large"),
    ],
)
def test_what_float64_cannot_hold_is_refused(X, weights, alpha, message):
    with pytest.raises(ValueError, match=message):
        mojolearn.BernoulliNB(alpha=alpha).fit(X, [0, 0], weights).predict(X)
