"""A filter in service: what its calls cost, what it stores, and how it starts."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

import mojolearn
from benchmarks import data
from benchmarks.timing import peak_bytes
from conformance.judging.bits import snapshot
from tests.interrupts import is_interrupted

WORD_MODELS = {
    "multinomial": mojolearn.MultinomialNB,
    "complement": mojolearn.ComplementNB,
    "normed": lambda: mojolearn.ComplementNB(norm=True),
    "bernoulli": mojolearn.BernoulliNB,
}


@pytest.mark.parametrize("name", WORD_MODELS)
def test_no_call_on_a_message_allocates_by_the_width(name):
    X, y = data.words(50, 2**21, 3, length=12)
    model, message = WORD_MODELS[name]().fit(X, y), X[:1]

    def serve():
        model.predict_proba(message)
        model.partial_fit(message, [1]).predict(message)
        model.forget(message, [1]).contributions(message, absent_in_baseline=True)

    serve()
    assert peak_bytes(serve) < 2**19
    np.testing.assert_array_equal(
        model.feature_count_, WORD_MODELS[name]().fit(X, y).feature_count_
    )


def test_explaining_two_of_many_classes_reads_only_those():
    X, y = data.words(500, 20_000, 500, length=12)
    model = mojolearn.BernoulliNB().fit(X, y)
    model.explain(X[:1])
    assert peak_bytes(lambda: model.explain(X[1:2], y[:2])) < model.feature_count_.nbytes / 20


def test_absent_words_may_move_into_the_baseline():
    X, y = data.words(40, 5000, 3, length=12)
    model = mojolearn.BernoulliNB().fit(X, y)
    whole, present = (model.contributions(X, absent_in_baseline=moved) for moved in (False, True))
    np.testing.assert_allclose(present.log_odds, whole.log_odds, rtol=1e-9)
    assert present.terms.nnz == X.nnz
    wide = sparse.csr_array((X.data, X.indices, X.indptr), (40, 2**23))
    with pytest.raises(ValueError, match="absent_in_baseline=True"):
        model.fit(wide, y).contributions(wide)


@pytest.mark.parametrize(
    "carry", [lambda m: pickle.loads(pickle.dumps(m)), lambda m: mojolearn.merge([m])]
)
def test_earlier_rounding_is_remembered_through_storage_and_merge(carry):
    X = np.array([[1e9 + 0.1, 1], [0.1, 1], [0, 1]])
    model = carry(mojolearn.MultinomialNB().fit(X, [0, 0, 0]).forget(X[:1], [0]))
    assert model.forget(X[1:2], [0]).feature_count_.tolist() == [[0, 1]]


def test_many_equal_fractions_can_all_be_taken_back():
    """Their rounding errors all point one way."""
    X, y = np.full((300_000, 2), 0.1), np.zeros(300_000, int)
    model = mojolearn.MultinomialNB().fit(X, y).partial_fit([[0, 1e-4]], [0])
    for rows in np.split(X, 3):
        model.forget(rows, y[: len(rows)])
    assert model.feature_count_.tolist() == [[0, pytest.approx(1e-4, rel=1e-2)]]


def test_light_row_outlives_a_heavy_one_in_bernoulli():
    model = mojolearn.BernoulliNB().fit([[1, 1], [1, 0]], [0, 0], [1e17, 0.3])
    assert model.forget([[1, 1]], [0], [1e17]).feature_count_.tolist() == [[0.3, 0]]


@pytest.mark.usefixtures("own_training_lock")
def test_interrupt_at_any_line_of_forget_leaves_the_old_model_or_the_new():
    X, y = data.words(9, 5000, 2, length=9)
    fit = mojolearn.MultinomialNB().fit
    old, new = snapshot(fit(X, y), X), snapshot(fit(X[1:], y[1:]), X)
    outcomes = []
    for stop_at in range(10_000):
        model = mojolearn.MultinomialNB().fit(X, y)
        if not is_interrupted(partial(model.forget, X[:1], y[:1]), stop_at):
            break
        outcomes.append([old, new].index(snapshot(model, X)))
    assert set(outcomes) == {0, 1}


def test_errors_point_to_forget_and_merge():
    model = mojolearn.MultinomialNB().fit(np.eye(2), ["a", "b"])
    with pytest.raises(ValueError, match="use forget"):
        model.partial_fit([[1, 0]], ["a"], sample_weight=[-1])
    for classes in (None, ["a", "b", "c"]):
        with pytest.raises(ValueError, match="merge"):
            model.partial_fit([[1, 0]], ["c"], classes)


def test_pipeline_on_a_frame_is_explained_by_its_own_names():
    frame = pd.DataFrame({"size": [1.0, 2, 8, 9], "colour": ["red", "red", "blue", "red"]})
    columns = make_column_transformer((StandardScaler(), ["size"]), (OrdinalEncoder(), ["colour"]))
    model = make_pipeline(columns, mojolearn.GaussianNB()).fit(frame, [0, 0, 1, 1])
    for row in (frame.iloc[3], frame[3:]):
        assert mojolearn.explain(model, row).strongest(1)[0][0] == "standardscaler__size"
    with pytest.raises(TypeError, match="from_sklearn"):
        mojolearn.explain(mojolearn.to_sklearn(model), frame[3:])
