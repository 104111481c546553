"""A model's formula -> an ONNX graph that computes it in float64."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx

from mojolearn.core.matrix_model import MatrixModel
from mojolearn.engine import ALL, FAR, Encoding, Linear, Quadratic, RowFormat
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.domains import BINARY
from mojolearn.interop.onnx_graph import Graph, Value


def onnx_model(model: MatrixModel[Any], dtype: np.dtype[Any], name: str) -> onnx.ModelProto:
    graph, labels = Graph(), _labels(model.classes)
    X = graph.cast(graph.input(dtype, ["rows", model.n_features], "X"), np.float64)
    X = graph.unless(_is_not_finite(graph, X), "X holds NaN or infinity", X)
    with model.held():
        model.predictors()  # raises if this model cannot predict
        encoding, bias = model.distribution.query_encoding(), model.prior_scores()
        formula = model.distribution.formula(bias > -np.inf)
        if isinstance(formula, Quadratic):
            scores = _quadratic_scores(graph, X, formula, bias)
        elif encoding.offsets is not None:
            scores = _code_scores(graph, X, formula.weights(ALL), encoding.offsets, bias)
        else:
            scores = _linear_scores(graph, _terms(graph, X, encoding, dtype), formula, bias)
    label = graph("Gather", labels, graph("ArgMax", scores, axis=1, keepdims=0))
    graph.output(label, labels.dtype, ["rows"], "label")
    probabilities = graph("Softmax", scores, axis=1)
    graph.output(probabilities, np.float64, ["rows", len(labels)], "probabilities")
    return graph.as_model(name)


def _labels(classes: AnyArray) -> AnyArray:
    if all(isinstance(label, str) for label in classes):
        return np.array([str(label) for label in classes], object)
    if classes.dtype.kind not in "biuf" or classes.itemsize > 8:
        raise ValueError(
            f"ONNX has no labels of type {classes.dtype}: fit on strings, numbers or bools."
        )
    return classes


def _is_not_finite(graph: Graph, values: Value) -> Value:
    return graph("IsNaN", graph("Sub", values, values))


def _with_bias(graph: Graph, sums: Value, bias: FloatArray) -> Value:
    """The sums are checked before it joins them, since an impossible class's bias is infinite."""
    checked = graph.unless(_is_not_finite(graph, sums), "The scores overflow float64", sums)
    return graph("Add", checked, bias)


def _terms(graph: Graph, X: Value, encoding: Encoding, dtype: np.dtype[Any]) -> Value:
    if encoding.row_format is RowFormat.COUNTS:
        return X
    with np.errstate(over="ignore"):  # the threshold is compared in X's own dtype
        threshold = float(dtype.type(encoding.threshold))
    present = graph.cast(graph("Greater", X, threshold), np.float64)
    if encoding.domain != BINARY:
        return present
    return graph.unless(graph("Not", graph("Equal", X, present)), BINARY.otherwise, present)


def _linear_scores(graph: Graph, terms: Value, formula: Linear, bias: FloatArray) -> Value:
    weights = formula.weights(ALL)
    if formula.absent_weights:
        absent = formula.absent_weights(ALL)
        weights, bias = weights - absent, bias + absent.sum(axis=1)
    return _with_bias(graph, graph("MatMul", terms, weights.T), bias)


def _code_scores(
    graph: Graph, X: Value, weights: FloatArray, offsets: IntArray, bias: FloatArray
) -> Value:
    """An unknown code points at a column of zeros, which leaves its feature out of that row."""
    is_no_code = graph("Not", graph("Equal", graph("Floor", graph("Abs", X)), X))
    X = graph.unless(is_no_code, "Category codes in X must be whole numbers, from 0", X)
    starts, null_column = offsets[:-1].astype(np.float64), float(offsets[-1])
    is_known = graph("Less", X, np.diff(offsets).astype(np.float64))
    columns = graph.cast(graph("Where", is_known, graph("Add", X, starts), null_column), np.int64)

    def terms(body: Graph, own_weights: Value) -> Value:
        return body("Gather", own_weights, columns)

    return _with_bias(graph, _sums_by_class(graph, terms, np.pad(weights, [(0, 0), (0, 1)])), bias)


def _quadratic_scores(graph: Graph, X: Value, formula: Quadratic, bias: FloatArray) -> Value:
    """Where rounding would wipe out features, score again as `kernels/score/quadratic.py` does."""
    means, scales = graph("Identity", formula.mean), graph("Identity", formula.scale)
    bias = bias + formula.height.sum(axis=1)

    def terms(body: Graph, mean: Value, scale: Value) -> Value:
        z = body("Mul", body("Sub", X, mean), scale)
        return body("Mul", z, z)

    scores = _with_bias(graph, graph("Neg", _sums_by_class(graph, terms, means, scales)), bias)
    n_far = graph.count(graph("Less", graph("ReduceMax", scores, [1]), -FAR))

    again = graph.inner()  # until no row's leader changes
    again.input(np.int64, []), again.input(bool, [])
    leaders = again("ArgMax", again.input(np.float64), axis=1, keepdims=0)
    better = again("Sub", bias, _extra_distances(again, X, means, scales, leaders))
    same = again("Equal", again("ArgMax", better, axis=1, keepdims=0), leaders)
    again.output(again("Greater", again.count(again("Not", same)), 0), bool, [])
    again.output(better, np.float64)
    return graph("Loop", len(bias), graph("Greater", n_far, 0), scores, body=again.finished("far"))


def _extra_distances(graph: Graph, X: Value, means: Value, scales: Value, leaders: Value) -> Value:
    """The sums of z**2 - leader's z**2, each factored as a difference times a sum."""
    lead_mean, lead_scale = graph("Gather", means, leaders), graph("Gather", scales, leaders)
    lead_z = graph("Mul", graph("Sub", X, lead_mean), lead_scale)

    def terms(body: Graph, mean: Value, scale: Value) -> Value:
        z = body("Mul", body("Sub", X, mean), scale)
        shift = body("Mul", body("Sub", lead_mean, mean), scale)
        difference = body("Where", body("Equal", scale, lead_scale), shift, body("Sub", z, lead_z))
        return body("Mul", difference, body("Add", z, lead_z))

    return _sums_by_class(graph, terms, means, scales)


def _sums_by_class(graph: Graph, terms: Callable[..., Value], *arrays: object) -> Value:
    """Each row's sum of terms for each class. One class at a time needs only memory of X's size."""
    body = graph.inner()
    found = terms(body, *(body.input(np.float64) for _ in arrays))
    body.output(body("ReduceSum", found, [1], keepdims=0), np.float64, ["rows"])
    sums = graph("Scan", *arrays, body=body.finished("one class"), num_scan_inputs=len(arrays))
    return graph("Transpose", sums, perm=[1, 0])
