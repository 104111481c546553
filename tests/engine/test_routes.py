"""Each kernel that fast mode may choose, on both sides of each switch, against the reference."""

import sys

import numpy as np
import pytest
from scipy import sparse

import mojolearn
import reference
from mojolearn.engine import Result, prediction, routes
from tests.matrices import (
    METHODS,
    at_the_end_of_memory,
    halved,
    predictor_of,
    require_right,
    shuffled,
)


def counts(n_rows, n_features, n_classes):
    rng = np.random.default_rng([n_rows, n_features])
    return rng.integers(0, 6, (n_rows, n_features)), np.arange(n_rows) % n_classes


def multiplies(model, X, result=Result.PROBABILITIES):
    """Whether this prediction goes through the product."""
    predictor = predictor_of(model)
    predictor._routes.clear()
    predictor(X, result)
    (route,) = predictor._routes.values()
    return bool(route.plan.multiply)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, np.float64])
def test_product_reads_any_dtype_in_either_order(dtype, order):
    X, y = counts(101, 77, 3)
    given, model = np.asarray(X, dtype, order=order), mojolearn.MultinomialNB(alpha=50).fit(X, y)
    assert multiplies(model, given)
    require_right(model, X, y, X, given)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64])
@pytest.mark.parametrize("name", ["BernoulliNB", "MultinomialNB"])
def test_product_reads_any_view(name, dtype):
    whole, y = counts(120, 60, 3)
    whole = whole.astype(dtype)
    views = whole[:, ::3], whole[::-1, ::-4], whole[:, 5:9], np.asfortranarray(whole)[::2, :20]
    for X in (*views, np.broadcast_to(whole[0, :5], (99, 5))):
        model = getattr(mojolearn, name)(alpha=9).fit(train := whole[:, : X.shape[1]], y)
        assert multiplies(model, X)
        require_right(model, train, y, X)


@pytest.mark.parametrize("rows", [24, 48], ids=["avx2", "avx512"])
def test_product_starts_at_one_tile_and_covers_every_remainder(monkeypatch, rows):
    for module in (routes, prediction):
        monkeypatch.setattr(module, "product_rows", lambda: rows)
    for n_rows, n_features, n_classes, expected in [
        (rows - 1, 9, 2, False),
        (rows, 9, 2, True),
        (rows + 1, 1, 3, True),
        (rows + 1, 7, 3, True),
        (rows + 1, 8, 3, True),
        (2 * rows - 1, 33, 4, True),
        (2 * rows, 97, 17, True),
        *((rows + 3, width, 6, True) for width in (63, 64, 65, 127, 128, 129, 263)),
        (rows, 16_384, 3, True),
        (rows, 16_385, 3, True),
    ]:
        X, y = counts(n_rows, n_features, n_classes)
        model = mojolearn.ComplementNB(alpha=9).fit(X, y)
        assert multiplies(model, X.astype(np.float32)) == expected
        require_right(model, X, y, X.astype(np.float32))


@pytest.mark.parametrize(("share", "expected"), [(0.02, False), (0.95, True)])
def test_rows_with_many_zeros_stay_with_terms(share, expected):
    X = (np.random.default_rng(0).random((900, 200)) < share).astype(np.float32)
    model = mojolearn.BernoulliNB(alpha=20).fit(X, y := np.arange(900) % 6)
    assert multiplies(model, X) == expected
    require_right(model, X, y, X)


def neutral_row(model):
    """Large counts that favour no class."""
    weights = model.feature_log_prob_ - model.feature_log_prob_.mean(axis=0)
    return np.round(2000 * (1 - np.linalg.lstsq(weights, weights.sum(axis=1))[0]))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("width", [20_000, 140_000])  # room for a few rows' terms, and for one's
def test_doubtful_rows_too_wide_for_one_tile_are_scored_again_in_turns(order, width):
    X, y = counts(53, width, 2)
    X[:, 1::2] = X[:, ::2]
    train = np.vstack([X[0], X[0] + np.resize([1, -1], width) * (X[0] > 0)])
    train[0] = train[1].reshape(-1, 2)[:, ::-1].ravel()  # so that equal pairs favour neither class
    X[:, 0] += np.arange(53) % 5
    model, given = mojolearn.MultinomialNB().fit(train, y[:2]), np.asarray(X, np.float32, order)
    assert multiplies(model, given)
    assert predictor_of(model).run(given, Result.PROBABILITIES)[1] >= 53
    expected = reference.MultinomialNB().fit(train, y[:2]).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(given), expected, 0, 1e-6)


@pytest.mark.parametrize("n_classes", [4, 20])
@pytest.mark.parametrize(("n_close", "is_exact"), [(2, False), (48, True)])
def test_product_is_float64_throughout_if_the_first_rows_are_close_calls(
    n_close, is_exact, n_classes
):
    X, y = counts(4000, 300, n_classes)
    model, queries = mojolearn.MultinomialNB().fit(X, y), X.astype(np.float32)
    queries[:n_close] += neutral_row(model)
    predictor = predictor_of(model)
    n_exact = predictor.run(queries, Result.PROBABILITIES)[1]
    assert n_exact >= len(X) if is_exact else n_close <= n_exact < len(X) / 10
    require_right(model, X, y, queries)


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_product_hands_hard_rows_to_float64(dtype):
    X, y = np.tile([[3, 2, 1, 2], [1, 2, 3, 2]], 3), [0, 1]
    queries = counts(60, 12, 2)[0]
    queries[::7] += 2**33  # beyond 32 bits, and a close call
    queries[3::7, :2] = -(10**7), 0
    queries[3::7, 4] = 10**7
    model = mojolearn.MultinomialNB().fit(X, y)
    assert multiplies(model, queries.astype(dtype))
    expected = reference.MultinomialNB().fit(X, y).predict_proba(queries)
    np.testing.assert_allclose(model.predict_proba(queries.astype(dtype)), expected, 0, 1e-4)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", ["BernoulliNB", "MultinomialNB"])
def test_product_names_a_bad_value(name, value, order):
    X, y = counts(100, 45, 3)
    model, bad = getattr(mojolearn, name)().fit(X, y), np.array(X, np.float32, order=order)
    assert multiplies(model, bad)
    bad[99, 44] = value
    for method in ("predict", *METHODS):
        with pytest.raises(ValueError, match="row 99, column 44"):
            getattr(model, method)(bad)


@pytest.mark.skipif(sys.platform != "linux", reason="needs mprotect")
@pytest.mark.parametrize("n_features", [3, 8, 33])
def test_product_stops_at_the_end_of_x(n_features):
    X, y = counts(49, n_features, 3)
    model, X = mojolearn.MultinomialNB().fit(X, y), X.astype(np.float32)
    for given in (at_the_end_of_memory(X), at_the_end_of_memory(X.T.copy()).T):
        require_right(model, X, y, X, given)


def test_equal_rows_get_equal_bits_wherever_they_lie_and_on_any_number_of_threads():
    X, y = counts(1001, 300, 5)
    model, queries = mojolearn.MultinomialNB().fit(X, y), np.tile(X, (7, 1)).astype(np.float32)
    expected = np.tile(model.predict_proba(queries)[:1001], (7, 1))
    for n_threads in (1, 2, 7):
        mojolearn.set_num_threads(n_threads)
        np.testing.assert_array_equal(model.predict_proba(queries), expected)


@pytest.mark.parametrize("layout", [np.float32, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [16, 17, 60])
def test_close_calls_among_many_classes_are_settled(layout, n_classes):
    """Only three classes are close, and each row is too long for float32 to tell them apart."""
    rng = np.random.default_rng(0)
    X = rng.integers(10**6, 2 * 10**6, (n_classes, 40))
    X[[5, n_classes - 1]] = X[0] + rng.integers(-5000, 5000, (2, 40))
    model = mojolearn.MultinomialNB().fit(X, y := np.arange(n_classes))
    queries = rng.poisson(X[0] / 200, (96, 40))
    expected = reference.MultinomialNB().fit(X, y).predict_proba(queries)
    assert np.count_nonzero(expected.max(axis=1) < 0.9) > 20
    np.testing.assert_allclose(model.predict_proba(layout(queries)), expected, 0, 1e-5)


def test_long_tail_of_likely_classes_keeps_the_promise():
    X, y = counts(1200, 200, 600)
    queries = 5 * counts(100, 200, 1)[0]
    model, oracle = (module.MultinomialNB(alpha=20).fit(X, y) for module in (mojolearn, reference))
    assert predictor_of(model).run(queries, Result.PROBABILITIES)[1] > 50
    np.testing.assert_allclose(model.predict_proba(queries), oracle.predict_proba(queries), 0, 1e-4)


def test_tie_among_many_classes_goes_to_the_first():
    X, y = counts(200, 30, 20)
    model = mojolearn.MultinomialNB().fit(np.vstack([X, X]), np.append(y, y + 20))
    assert model.predict(X).max() < 20


@pytest.mark.parametrize("form", [shuffled, halved])
@pytest.mark.parametrize("name", ["BernoulliNB", "MultinomialNB"])
@pytest.mark.parametrize("width", [60, 70_000])  # full tables, and those of the query's columns
def test_sparse_rows_are_read_as_they_lie(name, form, width):
    X, y = counts(30, 60, 3)
    X = np.pad(X, [(0, 0), (width - 60, 0)])
    require_right(getattr(mojolearn, name)(alpha=30).fit(form(X), y), X, y, X[:2], form(X[:2]))


@pytest.mark.parametrize("width", [3, 70_000])
def test_duplicates_of_opposite_signs_cancel_exactly(width):
    model = mojolearn.MultinomialNB().fit(sparse.eye_array(2, width), [0, 1])
    X = sparse.csr_array(([1e17, 1.0, -1e17], [1, 0, 1], [0, 3]), (1, width))
    np.testing.assert_allclose(model.predict_proba(X), [[2 / 3, 1 / 3]], 1e-6)


def test_columns_that_share_a_slot_are_not_taken_for_duplicates():
    X = sparse.csr_array(([1.0, 2.0, 3.0], [2**15 + 5, 5, 2**16 + 5], [0, 3]), (1, 2**17))
    assert mojolearn.BernoulliNB().fit(X, [0]).feature_count_.sum() == 3


@pytest.mark.parametrize("index", [-1, 70_000, 2**30])
def test_narrow_query_with_a_broken_index_is_refused(index):
    X = sparse.eye_array(2, 70_000, format="csr")
    model, broken = mojolearn.MultinomialNB().fit(X, [0, 1]), X.copy()
    broken.indices[1] = index
    for call in (model.predict, lambda X: model.forget(X, [0, 1]), model.contributions):
        with pytest.raises(ValueError, match="broken"):
            call(broken)
