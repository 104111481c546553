"""The scorers: which rows they score again, which they refuse, and how their scores add up."""

from functools import partial

import numpy as np
import pytest
from scipy.special import log_softmax

import mojolearn
import reference
from conformance.matrix.datasets import generate
from mojolearn.engine import (
    NOTHING,
    Encoding,
    Linear,
    Quadratic,
    Result,
    RowFormat,
    cells,
    predictors_for,
)
from mojolearn.inputs.domains import FINITE
from tests.matrices import predictor_of

pytestmark = pytest.mark.usefixtures("identical")


@pytest.mark.parametrize("row", [0, 7, 8, 63, 69])
def test_the_first_row_that_overflows_is_named(row):
    model, X = mojolearn.MultinomialNB().fit(np.eye(3), [0, 1, 2]), np.ones((70, 3))
    X[row::2] = 1e308
    with pytest.raises(ValueError, match=f"row {row} of X overflow"):
        model.predict(X)
    assert not model.predict(np.ones((1, 3))).any()  # what is left in other lanes does not count


def test_only_doubtful_rows_are_scored_in_float64():
    model = mojolearn.MultinomialNB().fit([[3, 2, 1], [1, 2, 3]], [0, 1])
    X = np.array([[2, 1, 1], [1e6 + 1, 0, 1e6], [2e6, 0, 1e6]])  # small; close; large but clear
    predictor = predictor_of(model)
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


def test_rows_without_terms_tie_but_are_not_scored_again():
    model = mojolearn.ComplementNB().fit([[3, 1, 1], [1, 3, 1]], [0, 1])
    X = np.array([[0, 0, 0], [0, 0, 1], [0, 1e-60, 0]])  # empty; a tie; too small for float32
    winners, n_exact = predictor_of(model).run(X, Result.WINNERS)
    assert (winners.tolist(), n_exact) == ([0, 0, 1], 2)


@pytest.mark.parametrize("first", [0, 1, 2])
def test_scores_of_groups_of_columns_add_up(first):
    rng, bias = np.random.default_rng(0), np.log([0.2, 0.3, 0.5])
    X, (present, absent, weights, mean, height) = rng.poisson(1, (150, 4)), rng.random((5, 3, 4))
    groups = [
        (
            Encoding(FINITE, RowFormat.PRESENCE),
            Linear((3, 4), partial(cells, present), partial(cells, absent)),
        ),
        (Encoding(FINITE, RowFormat.COUNTS), Linear((3, 4), partial(cells, weights))),
        (Encoding(FINITE, RowFormat.WHOLE), Quadratic(mean, np.ones((3, 4)), height)),
    ]
    far = np.where(np.arange(150)[:, None] % 2, X, -9999)  # so that the scorer of far rows runs too
    total = bias + (X > 0) @ present.T + (X == 0) @ absent.T + X @ weights.T
    total += (height - (far[:, None] - mean) ** 2).sum(axis=2)
    order = np.roll(range(3), first)
    predictors = predictors_for([groups[i] for i in order], bias, "identical")
    for result, expected in [
        (Result.JOINT_SCORES, total),
        (Result.LOG_PROBABILITIES, log_softmax(total, axis=1)),
    ]:
        found, results = NOTHING, [Result.PARTIAL_SUMS, Result.PARTIAL_SUMS, result]
        for predictor, i, wanted in zip(predictors, order, results, strict=True):
            found = predictor((X, X, far)[i], wanted, found)
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-30)
