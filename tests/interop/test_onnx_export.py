"""Exported graphs, run by ONNX Runtime and held to the suite's cases and bounds."""

import sys

import numpy as np
import onnx
import pytest
from sklearn import naive_bayes
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import mojolearn
import reference
from conformance.adapters.subjects import Subject
from conformance.judging.comparison import aligned, compare, require
from conformance.judging.expectations import expect, tolerances_for
from conformance.matrix.datasets import generate, sample
from conformance.matrix.subsets import quick
from conformance.models import MODELS, having
from conformance.specification import FULL

PROMISE = 1e-4
JUDGED_AS = Subject("mojolearn", "float32", "fast")
CASES = sorted(
    (case for model in having("scikit-learn") for case in quick(model, FULL)), key=lambda c: c.id
)


@pytest.fixture
def run():
    """run(model, X) gives the exported model's labels and probabilities."""
    onnxruntime = pytest.importorskip("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4

    def run(model, X, dtype=np.float64):
        graph = mojolearn.to_onnx(model, dtype).SerializeToString()
        session = onnxruntime.InferenceSession(graph, options)
        return session.run(["label", "probabilities"], {"X": np.asarray(X, dtype)})

    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_graph_keeps_the_suites_bounds(run, case):
    model = case.train(getattr(mojolearn, case.model)(**case.parameters))
    X, y, queries, _ = case.data
    bounds = tolerances_for(JUDGED_AS, case.model, X, y, case.weights, **case.parameters)
    dtype = np.float32 if case.dtype("float32") == "float32" else np.float64
    labels, probabilities = run(model, queries, dtype)
    expected, found = expect(bounds, queries), {"predict": labels, "predict_proba": probabilities}
    require(compare(aligned(found, expected), expected))


def test_close_calls_keep_the_promise(run, kind):
    X, y, queries = MODELS[kind.__name__].close_calls()
    expected = getattr(reference, kind.__name__)().fit(X, y).predict_proba(queries)
    np.testing.assert_allclose(run(kind().fit(X, y), queries)[1], expected, 0, PROMISE)


def test_graph_is_valid_and_takes_float32_unless_told(kind):
    graph = mojolearn.to_onnx(kind().fit(*sample(kind.__name__)))
    onnx.checker.check_model(graph, full_check=True)
    assert graph.graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.FLOAT


@pytest.mark.parametrize("n_rows", [0, 1])
def test_any_number_of_rows_is_taken(run, kind, n_rows):
    X, y = sample(kind.__name__)
    model = kind().fit(X, y)
    np.testing.assert_allclose(run(model, X[:n_rows])[1], model.predict_proba(X)[:n_rows], 0, 1e-4)


@pytest.mark.parametrize(
    "labels",
    [["ham", "späm"], np.array(["a", "b"], object), [False, True], [-1.0, 7.0], [1, 2**63 + 1]],
    ids=str,
)
def test_labels_come_back_as_they_were_given(run, labels):
    found = run(mojolearn.MultinomialNB().fit(np.eye(2), labels), np.eye(2))[0].tolist()
    assert [(type(label), label) for label in found] == [(type(label), label) for label in labels]


def test_tie_goes_to_the_first_class(run, kind):
    X = np.tile([[1, 0], [0, 1]], (2, 1))
    assert run(kind().fit(X, [3, 3, 5, 5]), X)[0].tolist() == [3] * 4


def test_unknown_category_is_left_out(run):
    X, y = np.array([[0, 0], [1, 2], [1, 1]]), [0, 1, 1]
    found = run(mojolearn.CategoricalNB().fit(X, y), [[2, 1], [1e30, 1]])[1]
    expected = reference.CategoricalNB().fit(X[:, 1:], y).predict_proba([[1], [1]])
    np.testing.assert_allclose(found, expected, 1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_threshold_is_compared_in_the_inputs_own_dtype(run, dtype):
    model = mojolearn.BernoulliNB(binarize=0.1).fit([[0], [1]], ["off", "on"])
    X = [[dtype(0.1)], [np.nextafter(dtype(0.1), dtype(1))]]
    assert run(model, X, dtype)[0].tolist() == ["off", "on"]


def test_sentinel_in_a_constant_column_cannot_swamp_the_other_features(run):
    X, y = generate("GaussianNB", 40, 3, 4)
    model = mojolearn.GaussianNB().fit(np.insert(X, 1, 2020, axis=1), y)
    queries = np.insert(X, 1, np.where(np.arange(len(X)) % 2, 2020, 1e9), axis=1)
    expected = reference.GaussianNB().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(run(model, queries)[1], expected, 0, 1e-6)


@pytest.mark.parametrize(
    ("model", "value", "cause"),
    [
        *(
            (getattr(mojolearn, name)(), value, "NaN or infinity")
            for name in having("scikit-learn")
            for value in (np.nan, np.inf)
        ),
        (mojolearn.BernoulliNB(binarize=None), 2, "only 0 and 1"),
        (mojolearn.CategoricalNB(), 0.5, "whole numbers"),
        (mojolearn.CategoricalNB(), -1, "whole numbers"),
        (mojolearn.GaussianNB(), 1e200, "overflow"),
        (mojolearn.MultinomialNB(), 1.7e308, "overflow"),
    ],
    ids=str,
)
def test_run_fails_and_names_the_cause_where_predict_refuses(run, model, value, cause):
    model.fit(np.eye(3), [0, 1, 2])
    X = [[0, 1, 0], [0, value, 0]]
    with pytest.raises(ValueError, match="row 1"):
        model.predict(X)
    with pytest.raises(Exception, match=cause):
        run(model, X)


def test_what_cannot_be_exported_is_refused():
    X, y = np.eye(2), [0, 1]
    for model, error, message in [
        (make_pipeline(mojolearn.GaussianNB()).fit(X, y), TypeError, r"model\[-1\]"),
        (mojolearn.MixedNB().fit(X, y), TypeError, "takes mojolearn's BernoulliNB"),
        (naive_bayes.GaussianNB().fit(X, y), TypeError, "takes mojolearn's BernoulliNB"),
        (mojolearn.GaussianNB(), NotFittedError, "not fitted"),
        (mojolearn.GaussianNB(var_smoothing=0).fit(X, y), ValueError, "zero variance"),
        (mojolearn.GaussianNB().fit(X, np.array(y, "M8[D]")), ValueError, "datetime64"),
    ]:
        with pytest.raises(error, match=message):
            mojolearn.to_onnx(model)
    with pytest.raises(ValueError, match="float32 or float64; got int8"):
        mojolearn.to_onnx(mojolearn.GaussianNB().fit(X, y), np.int8)


def test_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "mojolearn.interop.onnx_export", raising=False)
    with pytest.raises(ImportError, match=r"mojolearn-nb\[onnx\]"):
        mojolearn.to_onnx(mojolearn.GaussianNB().fit(np.eye(2), [0, 1]))
