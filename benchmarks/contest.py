"""Time one operation for each contender on the same data, and check that the results agree."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import naive_bayes
from sklearn.base import clone
from sklearn.preprocessing import binarize

import mojolearn
from benchmarks import onnx_peer
from benchmarks.timing import Timed, timed
from mojolearn.core.storage import fitted_model
from mojolearn.engine import Result
from mojolearn.inputs.matrix import as_matrix

ONNX_OUTPUTS = {"predict": "label", "predict_proba": "probabilities"}
LARGEST_ONNX_GAUSSIAN = 10**8  # its graph holds several rows x classes x features arrays


@dataclass
class Times:
    ours: float
    sklearn: float
    onnx: float | None = None

    @property
    def fastest_peer(self) -> float:
        return min(self.sklearn, self.onnx or np.inf)


@dataclass
class Contest:
    name: str  # the model's class
    X: Any
    y: Any
    weights: Any = None
    budget: float = 0.3
    peer_times: dict[tuple[str, str], Any] = field(default_factory=dict)  # for both modes

    def fit(self, module: Any) -> Any:
        return getattr(module, self.name)().fit(self.X, self.y, self.weights)

    @cached_property
    def ours(self) -> Any:
        return self.fit(mojolearn)

    def in_identical_mode(self) -> Contest:
        """The same contest, which need not time the peers again."""
        twin = copy.copy(self)
        with mojolearn.using_numeric_mode("identical"):
            twin.ours = self.fit(mojolearn)
        return twin

    @cached_property
    def theirs(self) -> Any:
        return self.fit(naive_bayes)

    @cached_property
    def yardstick(self) -> Any:
        """What results are checked against. scikit-learn's float32 Gaussian is too coarse."""
        if self.name != "GaussianNB":
            return self.theirs
        return self._float64_gaussian(self.weights)

    def _float64_gaussian(self, weights: Any) -> Any:
        """scikit-learn's model in one fit, with the weighted epsilon that it lacks."""
        X = self.X.astype(np.float64)
        model = clone(self.theirs).fit(X, self.y, weights)
        squares = (np.asarray(X) - np.average(X, axis=0, weights=weights)) ** 2
        largest = np.average(squares, axis=0, weights=weights).max()
        model.var_ += model.var_smoothing * largest - model.epsilon_
        return model

    def rows(self, n: int) -> Any:
        return self.X[:n]

    def time(self, operation: str) -> Times:
        self._operation = operation
        with mojolearn.using_numeric_mode(self.ours.numeric_mode_):
            return self._time(operation)

    def _once(self, peer: str, measure: Callable[[], Any]) -> Any:
        if (self._operation, peer) not in self.peer_times:
            self.peer_times[self._operation, peer] = measure()
        return self.peer_times[self._operation, peer]

    def _time(self, operation: str) -> Times:
        if operation == "fit":
            ours, theirs = self._both(self.fit, mojolearn, naive_bayes)
            self._check_model(ours.result, self.yardstick)
        elif operation.startswith("partial_fit"):
            ours, theirs = self._time_batches(then_predict=operation != "partial_fit")
        elif operation == "transform":  # scikit-learn's model has none, but calls `binarize`
            ours, theirs = self._both(lambda call: call(self.X), self.ours.transform, binarize)
            assert (ours.result != theirs.result).sum() == 0
        elif operation == "one row":
            return self._time_prediction("predict_proba", self.rows(1))
        else:
            return self._time_prediction(operation, self.X)
        return Times(ours.seconds, theirs.seconds)

    def float64_share(self) -> float:
        (predictor,) = fitted_model(self.ours).predictors()
        return float(predictor.run(as_matrix(self.X), Result.PROBABILITIES)[1] / self.X.shape[0])

    def _both(self, call: Any, ours: Any, theirs: Any) -> tuple[Timed, Timed]:
        peer = self._once("scikit-learn", lambda: timed(lambda: call(theirs), self.budget))
        return timed(lambda: call(ours), self.budget), peer

    def _time_batches(self, then_predict: bool) -> tuple[Timed, Timed]:
        X, y = self.rows(256), self.y[:256]

        def learn(model: Any) -> Any:
            model.partial_fit(X, y)
            return model.predict_proba(X) if then_predict else model

        # Each contender repeats the batch its own number of times, so check a single one.
        once = copy.deepcopy(self.ours).partial_fit(X, y)
        if self.name == "GaussianNB":
            weights = np.ones(len(self.y)) if self.weights is None else self.weights.copy()
            weights[:256] += 1
            expected = self._float64_gaussian(weights)
        else:
            expected = copy.deepcopy(self.theirs).partial_fit(X, y)
        self._check_model(once, expected)
        return self._both(learn, copy.deepcopy(self.ours), copy.deepcopy(self.theirs))

    def _time_prediction(self, method: str, X: Any) -> Times:
        arguments = (X, self.y) if method == "score" else (X,)
        ours, theirs = self._both(
            lambda model: getattr(model, method)(*arguments), self.ours, self.theirs
        )
        self._check(method, ours.result, theirs.result, *arguments)
        return Times(
            ours.seconds, theirs.seconds, self._once("ORT", lambda: self._time_onnx(method, X))
        )

    def _time_onnx(self, method: str, X: Any) -> float | None:
        """Its best of one thread and all, with the conversion to float32 that it needs."""
        if method not in ONNX_OUTPUTS or sparse.issparse(X) or not onnx_peer.IS_AVAILABLE:
            return None
        size = np.prod(X.shape) * len(self.theirs.classes_)
        if self.name == "GaussianNB" and size > LARGEST_ONNX_GAUSSIAN:
            return None
        seconds, graph = [], onnx_peer.graph_of(self.theirs)
        for n_threads in [0, 1] if X.shape[0] <= 2000 else [0]:
            run = onnx_peer.session_for(graph, n_threads).run
            outputs = [ONNX_OUTPUTS[method]]

            def call(run: Any = run, outputs: Any = outputs) -> Any:
                return run(outputs, {"X": np.ascontiguousarray(X, np.float32)})

            seconds.append(timed(call, self.budget).seconds)
        return min(seconds)

    def _check_model(self, ours: Any, expected: Any) -> None:
        X = self.rows(2000)
        np.testing.assert_allclose(ours.class_count_, expected.class_count_, rtol=1e-9)
        np.testing.assert_allclose(ours.predict_proba(X), expected.predict_proba(X), atol=1e-4)

    def _check(self, method: str, ours: Any, theirs: Any, X: Any, *rest: Any) -> None:
        if method == "score":  # labels may differ at ties, which `predict` allows for
            labels = self.ours.predict(X)
            self._check("predict", labels, self.theirs.predict(X), X)
            return np.testing.assert_allclose(ours, np.mean(labels == np.asarray(rest[0])))
        if self.name == "GaussianNB":
            theirs = getattr(self.yardstick, method)(X.astype(np.float64))
        if method == "predict":
            (rows,) = np.nonzero(ours != theirs)
            if len(rows):  # allowed only for a tie within the promised accuracy
                best_two = np.sort(self.yardstick.predict_proba(X)[rows])[:, -2:]
                np.testing.assert_allclose(best_two[:, 0], best_two[:, 1], atol=1e-4)
        else:
            relative = 1e-6 if "log" in method else 0  # they are rounded to float32
            np.testing.assert_allclose(ours, theirs, rtol=relative, atol=1e-4)
