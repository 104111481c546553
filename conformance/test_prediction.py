"""Ties, scores, and accuracy where float32 alone would not do."""

import warnings

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from conformance.harness import exact
from conformance.harness.data import generate, sample
from conformance.harness.judging import tolerances_for


@pytest.mark.clause("PRED-5")
@pytest.mark.parametrize("n_classes", [2, 19])
def test_tie_goes_to_the_first_class(subject, model, n_classes):
    X, _ = sample(model, 8)
    labels = np.arange(n_classes)[::-1].repeat(len(X))  # each class gets the same rows
    fitted = subject.make(model).fit(np.tile(X, (n_classes, 1)), labels)
    np.testing.assert_array_equal(fitted.predict(X), 0)


@pytest.mark.clause("PRED-4")
def test_score_is_weighted_accuracy(subject, model):
    X, y = sample(model)
    fitted, weights = subject.make(model).fit(X, y), np.arange(len(y))
    truth = np.append(y[:-1], 99)  # a label that it never saw is simply wrong
    right = fitted.predict(X) == truth
    assert isinstance(fitted.score(X, truth), float)
    assert fitted.score(X, truth) == right.mean()
    assert fitted.score(X, truth, weights) == pytest.approx(weights @ right / weights.sum(), 1e-12)


def hard_for_float32(model):
    """Long sums, large counts, or a query far off a nearly constant column; all close calls."""
    rng = np.random.default_rng(0)
    if model in ("MultinomialNB", "ComplementNB"):
        X = np.array([[30, 20, 10, 20], [10, 20, 30, 20]] * 2, float)
        return X, [0, 1, 0, 1], 10.0 ** rng.integers(3, 7, (30, 1)) + rng.integers(3, size=(30, 4))
    if model == "GaussianNB":
        X, y = generate(model, 40, 5, 2)
        return np.column_stack([X, np.ones(40)]), y, np.column_stack([X, 1 + rng.random(40)])
    # Two classes that mirror each other, and rows that are nearly their own mirror image.
    half, queries = rng.random((30, 10_000)) < rng.random(10_000), rng.random((30, 10_000)) < 0.5
    X = np.block([[half, ~half], [~half, half]]).astype(float)
    near = queries ^ (np.arange(10_000) == rng.integers(10_000, size=(30, 1)))
    X, queries = (X, np.hstack([queries, near]).astype(float))
    keep = slice(None, None, 10 if model == "CategoricalNB" else 1)
    return X[:, keep], np.repeat([0, 1], 30), queries[:, keep]


@pytest.mark.clause("ACC-1", "ACC-2")
def test_close_calls_are_accurate(subject, model):
    X, y, queries = hard_for_float32(model)
    expected = tolerances_for(subject, model, X, y).model.predict_proba(queries)
    assert np.count_nonzero(expected.max(axis=1) < 0.99) >= 5
    fitted = subject.make(model).fit(X, y)
    proba = fitted.predict_proba(queries)
    np.testing.assert_allclose(proba, expected, rtol=0, atol=1e-4)
    np.testing.assert_allclose(proba.sum(axis=1), 1, rtol=0, atol=1e-6)
    clear = abs(expected[:, 0] - expected[:, 1]) > 1e-4
    np.testing.assert_array_equal(fitted.predict(queries)[clear], expected.argmax(axis=1)[clear])


@pytest.mark.needs("predict_log_proba")
@pytest.mark.models("MultinomialNB")
@pytest.mark.clause("ACC-3")
def test_winner_keeps_its_tiny_log_probability(subject, model):
    fitted = subject.make(model).fit([[3, 1], [1, 3]], [0, 1])  # each roll doubles the odds
    expected = [[-(2.0**-97), -97 * np.log(2)]]
    np.testing.assert_allclose(fitted.predict_log_proba([[97, 0]]), expected, rtol=1e-4)


@pytest.mark.models("MultinomialNB", "ComplementNB", "GaussianNB")
@pytest.mark.clause("ACC-4")
def test_overflowing_scores_are_refused(subject, model):
    X, y = sample(model)
    fitted = subject.make(model).fit(X, y)
    X[7] = 1e308
    for method in (fitted.predict, fitted.predict_proba):
        with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="overflow"):
            method(X)


@pytest.mark.models("MultinomialNB")
@pytest.mark.clause("ACC-5")
def test_scores_beyond_float32_still_decide(subject, model):
    fitted = subject.make(model).fit([[3, 1], [1, 3]], [0, 1])
    queries = np.array([[1e60, 2e60], [3e300, 1e300]])
    np.testing.assert_array_equal(fitted.predict_proba(queries), [[0, 1], [1, 0]])
    np.testing.assert_array_equal(fitted.predict(queries), [1, 0])


powers = st.one_of(st.integers(-12, 12), st.integers(-300, 300))


@pytest.mark.clause("ACC-1", "ACC-2")
@settings(max_examples=60)
@example(seed=0, scale=0, query_scale=0, weight=17, weight_spread=0, alpha=0, outcome="answer")
@example(
    seed=0, scale=-30, query_scale=-30, weight=-9, weight_spread=0, alpha=-20, outcome="answer"
)
@example(seed=1, scale=30, query_scale=30, weight=200, weight_spread=3, alpha=200, outcome="answer")
@example(seed=0, scale=200, query_scale=200, weight=200, weight_spread=0, alpha=0, outcome="either")
@given(
    seed=st.integers(0, 999),
    scale=powers,
    query_scale=powers,
    weight=powers,
    weight_spread=st.sampled_from([0, 3, 8, 40]),
    alpha=powers,
    outcome=st.just("either"),
)
def test_extreme_magnitudes_give_the_right_answer_or_an_error(
    subject, model, seed, scale, query_scale, weight, weight_spread, alpha, outcome
):
    X, y = generate(model, 9, 3, 3, seed)
    queries = X[:2].copy()
    if model != "CategoricalNB":
        X, queries = X * 10.0**scale, queries * 10.0**query_scale
    exponents = weight + np.random.default_rng(seed).uniform(-1, 1, 9) * weight_spread
    weights = 10.0 ** np.clip(exponents, -305, 305)
    parameters = {} if model == "GaussianNB" else {"alpha": 10.0**alpha}
    with warnings.catch_warnings(action="ignore"):
        try:
            proba = subject.make(model, **parameters).fit(X, y, weights).predict_proba(queries)
        except ValueError:
            assert outcome == "either", "an input well inside float64's range was refused"
            return
    digits = 150 + 2 * max(0, query_scale, query_scale - scale) * (model != "CategoricalNB")
    joint, truth = exact.posteriors(model, X, y, weights, queries, digits, **parameters)
    np.testing.assert_allclose(proba.sum(axis=1), 1, rtol=0, atol=1e-6)
    # Float64 cannot resolve a close call between scores that are this large.
    blur = 1e-13 * (abs(joint).min(axis=1) + (model != "GaussianNB") * 1e3 * queries.sum(axis=1))
    lead = np.diff(np.sort(joint))[:, -1]
    resolvable = (blur < 1e-5) | (lead > 20 + 2 * blur)
    np.testing.assert_allclose(proba[resolvable], truth[resolvable], rtol=0, atol=1e-4)
