"""CSC that is read where it lies, against the same data as CSR and against the reference."""

import sys

import numpy as np
import pytest
from scipy import sparse

import mojolearn
from benchmarks.timing import peak_bytes
from conformance.judging.bits import require_same_bits, snapshot
from mojolearn.engine import prediction
from tests.matrices import at_the_end_of_memory, halved, require_right, shuffled

NAMES = ["BernoulliNB", "MultinomialNB", "ComplementNB"]


def documents(n_rows, n_words, n_classes, share=0.3):
    rng = np.random.default_rng([n_rows, n_words])
    X = rng.uniform(0.1, 3, (n_rows, n_words)) * (rng.random((n_rows, n_words)) < share)
    X[:, 1] = X[n_rows // 2] = 0
    return X, np.arange(n_rows) % n_classes


@pytest.fixture
def scattered(monkeypatch):
    """Gains an item whenever a CSC matrix has been scored where it lies."""
    calls, partial_sums = [], prediction.partial_sums

    def noted(*arguments):
        calls.append(partial_sums(*arguments))
        return calls[-1]

    monkeypatch.setattr(prediction, "partial_sums", noted)
    return calls


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("n_classes", [1, 2, 3, 8, 9, 16, 17, 600])
def test_scores_are_right_whether_or_not_converting_pays(scattered, name, n_classes):
    X, y = documents(max(90, n_classes), 31, n_classes)
    require_right(getattr(mojolearn, name)().fit(X, y), X, y, X, sparse.csc_array(X))
    assert bool(scattered) == (n_classes < 600)


@pytest.mark.parametrize(("n_entries", "expected"), [(39, False), (40, True)])
def test_matrix_that_is_mostly_empty_columns_is_made_csr(scattered, n_entries, expected):
    X, y = documents(9, 40, 2)
    queries = np.zeros(X.shape)
    queries.flat[:n_entries] = 2
    require_right(mojolearn.MultinomialNB().fit(X, y), X, y, queries, sparse.csc_matrix(queries))
    assert bool(scattered) == expected


@pytest.mark.usefixtures("identical")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_counts_have_the_bits_of_csr_across_blocks_and_threads(name, is_weighted):
    X, y = documents(17_000, 130, 3)
    weights = np.random.default_rng(0).random(len(y)) ** 9 if is_weighted else None
    expected = snapshot(getattr(mojolearn, name)().fit(sparse.csr_array(X), y, weights), X[:9])
    for n_threads in (1, 3):
        mojolearn.set_num_threads(n_threads)
        model = getattr(mojolearn, name)().fit(sparse.csc_array(X), y, weights)
        require_same_bits(snapshot(model, X[:9]), expected)


def test_scores_do_not_depend_on_threads_and_x_is_not_copied():
    X, y = documents(9001, 400, 3)
    model, given = mojolearn.MultinomialNB(alpha=500).fit(X, y), sparse.csc_array(X)
    require_right(model, X, y, X, given)
    expected = model.predict_proba(given)
    for n_threads in (1, 3, 7):
        mojolearn.set_num_threads(n_threads)
        np.testing.assert_array_equal(model.predict_proba(given), expected)
    for call in (lambda: model.fit(given, y), lambda: model.predict(given)):
        call()
        assert peak_bytes(call) < given.data.nbytes / 4


@pytest.mark.parametrize("form", [shuffled, halved])
@pytest.mark.parametrize("name", NAMES[:2])
@pytest.mark.parametrize("n_rows", [30, 3000])  # one range of rows, and several
def test_unsorted_columns_and_duplicates_give_the_dense_result(name, form, n_rows):
    X, y = documents(n_rows, 200, 3)
    given, options = form(X.T).T, {"binarize": 1.0} if name == "BernoulliNB" else {}
    assert given.format == "csc"
    mojolearn.set_num_threads(3)
    require_right(getattr(mojolearn, name)(**options).fit(given, y), X, y, X, given)


def test_two_entries_swapped_across_ranges_of_rows_are_noticed():
    X, y = documents(3000, 200, 3)
    model, given = mojolearn.MultinomialNB().fit(X, y), sparse.csc_array(X)
    ends = [given.indptr[5], given.indptr[6] - 1]
    given.indices[ends], given.data[ends] = given.indices[ends[::-1]], given.data[ends[::-1]]
    mojolearn.set_num_threads(3)
    require_right(model, X, y, X, given)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_any_dtype_is_read_up_to_its_end(scattered, dtype, index):
    X, y = documents(50, 20, 3)
    given = sparse.csc_array(X := X.astype(dtype))
    given.indices, given.indptr = given.indices.astype(index), given.indptr.astype(index)
    if sys.platform == "linux":
        given.data, given.indices = map(at_the_end_of_memory, (given.data, given.indices))
    require_right(mojolearn.MultinomialNB().fit(given, y), X, y, X, given)
    assert scattered


@pytest.mark.parametrize("name", NAMES[:2])
def test_bad_value_is_named_by_its_row_and_column(name):
    X, y = documents(50, 20, 3)
    model = getattr(mojolearn, name)().fit(X, y)
    X[41, 7] = np.nan
    for call in (model.predict, lambda X: model.fit(X, y)):
        with pytest.raises(ValueError, match="row 41, column 7"):
            call(sparse.csc_array(X))


def test_row_whose_scores_overflow_is_named():
    X, y = documents(50, 20, 3)
    model = mojolearn.MultinomialNB().fit(X, y)
    X[33] = 1e308
    with pytest.raises(ValueError, match="row 33 of X overflow"):
        model.predict_proba(sparse.csc_array(X))
