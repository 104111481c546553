"""The benchmark runs, and notices a wrong result. Nothing here asserts a time."""

import os

import numpy as np
import pytest
from sklearn import naive_bayes

from benchmarks import data, live, onnx_peer, timing, wide
from benchmarks.contest import Contest


@pytest.fixture
def contest(monkeypatch):
    monkeypatch.setattr(timing, "SETTLE", 0)
    monkeypatch.setattr(onnx_peer, "IS_AVAILABLE", False)  # or it would install skl2onnx
    return Contest("MultinomialNB", *data.counts(300, 9, 3), budget=0)


@pytest.mark.parametrize("operation", [*list(wide.OPERATIONS)[:-1], "one row"])
def test_every_operation_checks_its_result(contest, operation):
    assert contest.time(operation).fastest_peer > 0
    assert contest.in_identical_mode().time(operation).ours > 0
    contest.peer_times.clear()
    contest.theirs.fit(contest.X[::-1] * 3, contest.y)
    with pytest.raises(AssertionError):
        contest.time(operation)


@pytest.mark.skipif("SKL2ONNX_PYTHON" not in os.environ, reason="SKL2ONNX_PYTHON is not set")
def test_onnx_peer_predicts_as_scikit_learn_does(kind):
    pytest.importorskip("onnxruntime")
    X, y = data.counts(50, 9, 3)
    model = getattr(naive_bayes, kind.__name__)().fit(X, y)
    session = onnx_peer.session_for(onnx_peer.graph_of(model), 1)
    (found,) = session.run(["probabilities"], {"X": X.astype(np.float32)})
    np.testing.assert_allclose(found, model.predict_proba(X), atol=1e-4)


def test_live_filter_is_timed_beside_both_peers(monkeypatch):
    for name, value in {"WIDTH": 5000, "SEEN": 99, "TIMED": 6}.items():
        monkeypatch.setattr(live, name, value)
    rows = list(live.measure(lambda name: name == "MultinomialNB"))
    assert [bool(row["river"] and row["scikit-learn"]) for row in rows] == [True] * 4
