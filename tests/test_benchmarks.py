"""The benchmark runs, and notices a wrong result. Nothing here asserts a time."""

import os

import numpy as np
import pytest
from sklearn import naive_bayes

from benchmarks import data, drawn, live, onnx_peer, timing, wide
from benchmarks.contest import Contest, Times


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


def test_draws_repeat_and_cover_every_kind_of_input():
    draws = [drawn.draw(0, index) for index in range(300)]
    assert draws[7] == drawn.draw(0, 7) != drawn.draw(1, 7)
    assert {each.model for each in draws} == set(drawn.MODELS)
    assert {each.dtype for each in draws} == set(drawn.DTYPES)
    assert {each.layout for each in draws} == {*drawn.DENSE_LAYOUTS, *drawn.SPARSE_LAYOUTS}
    for size, small, large in [
        ("rows", 250, 150_000),
        ("features", 5, 15_000),
        ("classes", 2, 300),
    ]:
        sizes = [getattr(each, size) for each in draws]
        assert min(sizes) <= small < large <= max(sizes)


@pytest.mark.usefixtures("contest")
def test_drawn_input_is_what_its_line_says_and_is_timed(kind):
    each = drawn.Draw((0, 0), kind.__name__, 200, 30, 4, "uint8", "Fortran", 0.3, 0.01, "predict")
    X, y = each.data()
    assert (X.shape, X.dtype, X.flags.f_contiguous, len(set(y))) == ((200, 30), np.uint8, True, 4)
    assert kind.__name__ == "GaussianNB" or 0.28 < np.mean(X > 0) <= 0.3
    assert [call.operation for call in drawn.calls_of(each) if call.ratio > 0] == ["fit", "predict"]


@pytest.mark.parametrize(
    ("worst", "is_met"), [([1.5, 1.0], True), ([1.5, 1.9, 1.0], False), ([0.9], False)]
)
def test_drawn_report_puts_the_worst_first_and_judges_by_the_aim(worst, is_met):
    ratios = [2.0] * (100 - len(worst)) + worst
    calls = [drawn.Call(drawn.draw(0, 0), "fit", Times(1, 9, ratio)) for ratio in ratios]
    text, verdict = drawn.report(calls, 5)
    assert f"| {worst[-1]}x" in text.splitlines()[2]
    assert verdict == is_met
