"""MixedNB's vocabulary grows and shrinks, and the model is always that of one fit."""

import copy
import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import mojolearn
import mojolearn.dask
from mojolearn import MixedNB, merge
from tests.interrupts import is_interrupted
from tests.tables.text.corpus import corpus

TEXTS, LABELS = corpus(120)
TEXTS[:2] = "ok", "thanks"  # alone, they look like categories
FRAME = pd.DataFrame({"body": TEXTS, "size": [f"s{len(text) // 9}" for text in TEXTS]})


def assert_same(model, expected, X):
    assert model.distributions_ == expected.distributions_
    for ours, theirs in zip(model.categories_, expected.categories_, strict=True):
        assert ours.tolist() == theirs.tolist()
    np.testing.assert_array_equal(model.predict_log_proba(X), expected.predict_log_proba(X))


@pytest.mark.parametrize("mode", ["fast", "identical"])
@pytest.mark.parametrize("X", [TEXTS, FRAME], ids=["list", "frame"])
def test_one_message_at_a_time_gives_the_bits_of_one_fit(X, mode):
    with mojolearn.using_numeric_mode(mode):
        model, whole = MixedNB(), MixedNB().fit(X, LABELS)
        for i in range(len(X)):
            model.partial_fit(X[i : i + 1], LABELS[i : i + 1], classes=[0, 1, 2])
    assert_same(model, whole, X)
    alone = [model.predict_proba(X[i : i + 1])[0] for i in range(len(X))]
    np.testing.assert_array_equal(alone, whole.predict_proba(X))


@pytest.mark.parametrize("X", [TEXTS, FRAME], ids=["list", "frame"])
@pytest.mark.parametrize("order", [1, -1])
def test_merged_shards_give_the_bits_of_one_fit(X, order):
    cuts = itertools.pairwise([0, 2, 50, 120])
    shards = [MixedNB().fit(X[first:last], LABELS[first:last]) for first, last in cuts]
    assert_same(merge(shards[::order]), MixedNB().fit(X, LABELS), X)


def test_many_rows_of_categories_are_not_made_text_by_a_few():
    shards = [MixedNB().fit([["a long category name"]] * n, [0] * n) for n in (1, 99)]
    with pytest.raises(ValueError, match="holds text and words"):
        merge(shards)


def test_dask_gives_the_bits_of_one_fit():
    model = mojolearn.dask.fit(MixedNB(), dd.from_pandas(FRAME.assign(y=LABELS), 7), "y")
    assert_same(model, MixedNB().fit(FRAME, LABELS), FRAME)


@pytest.mark.parametrize("X", [TEXTS, FRAME], ids=["list", "frame"])
def test_forgetting_gives_the_bits_of_a_fit_without_the_rows(X):
    model = MixedNB().fit(X, LABELS).forget(X[100:], LABELS[100:])
    for i in range(30, 100):
        model.forget(X[i : i + 1], LABELS[i : i + 1])
    assert_same(model, MixedNB().fit(X[:30], LABELS[:30]), X)


def test_forgetting_fractional_weights_leaves_no_trace():
    weights = np.random.default_rng(0).choice([0.1, 0.7, 300], len(FRAME))
    model, gone = MixedNB().fit(FRAME, LABELS, weights), LABELS > 0
    for rows in np.array_split(np.flatnonzero(gone), 3):
        model = copy.deepcopy(model).forget(FRAME.iloc[rows], LABELS[rows], weights[rows])
    expected = MixedNB().fit(FRAME, LABELS, weights * ~gone)
    assert not model.present_count_[1:].any()
    assert not model.class_count_[1:].any()
    assert [*map(list, model.categories_)] == [*map(list, expected.categories_)]


@pytest.mark.parametrize(
    ("row", "label", "cause"),
    [
        (["a a", "x"], 0, "column 0"),
        (["b", "x"], 0, "column 0"),
        (["a", "y"], 0, "column 1"),
        (["a", "new"], 0, "column 1"),
        ([None, None], 1, "class 1"),
        ([None, "y"], 1, "column 0"),
    ],
)
def test_rows_that_were_not_learned_cannot_be_forgotten(row, label, cause):
    X = [["a", "x"], ["c", "x"], ["b", "y"]]
    model, expected = (MixedNB(distributions={0: "text"}).fit(X, [0, 0, 1]) for _ in range(2))
    with pytest.raises(ValueError, match=f"Cannot forget.*{cause}"):
        model.forget([row], [label])
    assert_same(model, expected, X)


def test_a_mean_cannot_be_taken_back():
    with pytest.raises(AttributeError) as caught:
        MixedNB().fit(FRAME.assign(n=1.0), LABELS).forget(FRAME, LABELS)
    assert "numeric" in str(caught.value.__cause__)


def test_threads_lose_no_message():
    model = MixedNB().fit(TEXTS, LABELS)

    def serve(i):
        model.partial_fit([TEXTS[i]], [LABELS[i]]).predict([TEXTS[i]])
        model.partial_fit([f"own{i}"], [0]).forget([f"own{i}"], [0])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(len(TEXTS))))
    assert_same(model, MixedNB().fit(TEXTS * 2, np.tile(LABELS, 2)), TEXTS)


@pytest.mark.parametrize("method", ["partial_fit", "forget"])
def test_ctrl_c_leaves_all_of_a_message_or_none(method):
    def fresh():
        return MixedNB().fit(TEXTS[:20], LABELS[:20])

    def change(model):
        return getattr(model, method)([TEXTS[5]], [LABELS[5]])

    wholes = [model.predict_proba(TEXTS).tobytes() for model in (fresh(), change(fresh()))]
    for line in itertools.count():
        model = fresh()
        if not is_interrupted(partial(change, model), line):
            break
        assert model.predict_proba(TEXTS).tobytes() in wholes
    assert line > 50
