"""Ties, scores, and accuracy where float32 alone would not do."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from conformance.arithmetic import exact
from conformance.arithmetic.bounds import PROMISE, U64, gamma
from conformance.judging.comparison import compare_ranking, require, require_within
from conformance.judging.expectations import expect, tolerances_for
from conformance.matrix.datasets import generate, sample
from conformance.matrix.seeding import seeded
from conformance.models import MODELS, having, lacking


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("PRED-5")
@pytest.mark.parametrize("n_classes", [2, 19])
def test_tie_goes_to_the_first_class(subject, model, n_classes):
    X, _ = sample(model, 8)
    labels = np.arange(n_classes)[::-1].repeat(len(X))  # each class gets the same rows
    fitted = subject.make(model).fit(np.tile(X, (n_classes, 1)), labels)
    np.testing.assert_array_equal(fitted.predict(X), 0)


@pytest.mark.clause("PRED-4")
def test_score_is_mean_accuracy(subject, model):
    X, y = sample(model)
    fitted, truth = subject.make(model).fit(X, y), np.append(y[:-1], 99)  # never seen, so wrong
    score, right = fitted.score(X, truth), fitted.predict(X) == truth
    assert isinstance(score, float)
    require_within("score", score, right.mean(), tolerances_for(subject, model, X, y).u)


@pytest.mark.clause("PRED-6")
def test_score_is_weighted_accuracy(subject, model):
    X, y = sample(model)
    fitted, weights = subject.make(model).fit(X, y), np.arange(len(y))
    truth = np.append(y[:-1], 99)
    right = fitted.predict(X) == truth
    assert fitted.score(X, truth) == right.mean()
    weighted = weights @ right / weights.sum()
    require_within("score", fitted.score(X, truth, weights), weighted, gamma(2 * len(y), U64))


ROW_SUM = 1e-6  # from ACC-2


@pytest.mark.clause("ACC-1")
def test_close_calls_are_accurate(subject, model):
    X, y, queries = MODELS[model].close_calls()
    expected = tolerances_for(subject, model, X, y).model.predict_proba(queries)
    assert np.count_nonzero(expected.max(axis=1) < 0.99) >= 5
    fitted = subject.make(model).fit(X, y)
    require_within("predict_proba", fitted.predict_proba(queries), expected, PROMISE)
    clear = abs(expected[:, 0] - expected[:, 1]) > PROMISE
    np.testing.assert_array_equal(fitted.predict(queries)[clear], expected.argmax(axis=1)[clear])


@pytest.mark.clause("ACC-2")
def test_rows_of_large_scores_sum_to_1(subject, model):
    X, y, queries = MODELS[model].close_calls()
    sums = subject.make(model).fit(X, y).predict_proba(queries).sum(axis=1, dtype=float)
    require_within("the rows' sums", sums, np.ones(len(queries)), ROW_SUM)


@pytest.mark.models(*having("linear", "magnitudes"))
@pytest.mark.mode("fast")
@pytest.mark.clause("ACC-6")
def test_confident_predictions_keep_their_order(subject, model):
    """Each roll doubles the odds, and every query leads by more than float32 can hold."""
    X, y, leads = np.array([[3, 1], [1, 3]]), np.array([0, 1]), np.arange(160.0, 1000, 20)
    queries, labels = np.column_stack([leads, 0 * leads]), (leads < 500).astype(int)
    expected = expect(tolerances_for(subject, model, X, y), queries, labels)
    proba = subject.make(model).fit(X, y).predict_proba(queries)
    require([compare_ranking(proba, labels, expected.ranking, y)])


@pytest.mark.needs("predict_log_proba")
@pytest.mark.models("MultinomialNB")
@pytest.mark.clause("ACC-3")
def test_winner_keeps_its_tiny_log_probability(subject, model):
    fitted = subject.make(model).fit([[3, 1], [1, 3]], [0, 1])  # each roll doubles the odds
    expected = np.array([[-(2.0**-97), -97 * np.log(2)]])
    logs = fitted.predict_log_proba([[97, 0]])
    require_within("predict_log_proba", logs, expected, PROMISE * abs(expected))


@pytest.mark.models(*having("magnitudes"))
@pytest.mark.clause("ACC-4")
def test_overflowing_scores_are_refused(subject, model):
    X, y = sample(model)
    fitted = subject.make(model).fit(X, y)
    X[7] = 1e308
    for method in (fitted.predict, fitted.predict_proba):
        with pytest.raises(ValueError, match="overflow"):
            method(X)


@pytest.mark.models("MultinomialNB")
@pytest.mark.clause("ACC-5")
def test_scores_beyond_float32_still_decide(subject, model):
    fitted = subject.make(model).fit([[3, 1], [1, 3]], [0, 1])
    queries = np.array([[1e60, 2e60], [3e300, 1e300]])
    np.testing.assert_array_equal(fitted.predict_proba(queries), [[0, 1], [1, 0]])
    np.testing.assert_array_equal(fitted.predict(queries), [1, 0])


class Extreme(NamedTuple):
    """A small data set at extreme scales. All but the model and the seed are powers of ten."""

    model: str
    seed: int
    scale: int
    query_scale: int
    weight: int
    weight_spread: int
    alpha: int

    def scales(self):
        return (0, 0) if "codes" in MODELS[self.model].traits else (self.scale, self.query_scale)

    def weight_powers(self):
        return self.weight + np.random.default_rng(self.seed).uniform(-1, 1, 9) * self.weight_spread

    def inputs(self):
        (X, y), (scale, query_scale) = generate(self.model, 9, 3, 3, self.seed), self.scales()
        weights = 10.0 ** np.clip(self.weight_powers(), -305, 305)
        parameters = {"alpha": 10.0**self.alpha} if "counts" in MODELS[self.model].traits else {}
        return X * 10.0**scale, y, weights, X[:2] * 10.0**query_scale, parameters

    def is_well_inside_float64(self):
        powers, has_alpha = self.weight_powers(), "counts" in MODELS[self.model].traits
        span = 2 * np.abs(self.scales()).sum() + abs(powers).max() + abs(self.alpha) * has_alpha
        is_lopsided = has_alpha and powers.max() - max(self.alpha, powers.min()) > 20
        return span < 250 and not is_lopsided


@cache  # every subject draws the same examples
def exact_posteriors(drawn):
    (*data, parameters), (scale, query_scale) = drawn.inputs(), drawn.scales()
    digits = 150 + 2 * max(0, query_scale, query_scale - scale)
    return exact.posteriors(MODELS[drawn.model].exact_score, *data, digits, **parameters)


powers = st.one_of(st.integers(-12, 12), st.integers(-300, 300))


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("ACC-1", "ACC-2", "ACC-4")
@settings(seeded, max_examples=60)
@example(seed=0, scale=0, query_scale=0, weight=17, weight_spread=0, alpha=0, is_safe=True)
@example(seed=0, scale=-30, query_scale=-30, weight=-9, weight_spread=0, alpha=-20, is_safe=True)
@example(seed=1, scale=30, query_scale=30, weight=200, weight_spread=3, alpha=200, is_safe=True)
@example(seed=0, scale=200, query_scale=200, weight=200, weight_spread=0, alpha=0, is_safe=False)
@given(
    seed=st.integers(0, 999),
    scale=powers,
    query_scale=powers,
    weight=powers,
    weight_spread=st.sampled_from([0, 3, 8, 40]),
    alpha=powers,
    is_safe=st.just(False),
)
def test_extreme_magnitudes_give_the_right_answer_or_an_error(
    subject, model, seed, scale, query_scale, weight, weight_spread, alpha, is_safe
):
    """An error is right only where ACC-4 allows one."""
    drawn = Extreme(model, seed, scale, query_scale, weight, weight_spread, alpha)
    own, (X, y, weights, queries, parameters) = MODELS[model], drawn.inputs()
    try:
        proba = subject.make(model, **parameters).fit(X, y, weights).predict_proba(queries)
    except ValueError as error:
        if is_safe or drawn.is_well_inside_float64():
            pytest.fail(f"an input well inside float64's range was refused: {error}")
        return
    joint, truth = exact_posteriors(drawn)
    require_within("the rows' sums", proba.sum(axis=1, dtype=float), np.ones(2), ROW_SUM)
    # ACC-1 exempts a close call between scores so large that float64 cannot resolve it.
    blur = 1e-13 * (abs(joint).min(axis=1) + ("counts" in own.traits) * 1e3 * queries.sum(axis=1))
    lead = np.diff(np.sort(joint))[:, -1]
    resolvable = (blur < PROMISE / 10) | (lead > 20 + 2 * blur)
    require_within("predict_proba", proba[resolvable], truth[resolvable], PROMISE)
