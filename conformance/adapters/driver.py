"""Drive a module of scikit-learn-like classes through one case.

It runs wherever the module is, so it needs NumPy alone, and it returns plain arrays.
"""

import copy
import importlib.util
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Request = dict[str, Any]  # a test vector's inputs, with "layout", "dtype" and "quantities"


class Problem(NamedTuple):
    """What came in place of a value."""

    kind: str  # "error", "crash", "timeout" or "unsupported"
    message: str
    output: str = ""  # the last that a child process wrote


# Quantity -> its value; absent if the implementation has none. "training" is always a Problem.
Observed = dict[str, NDArray[Any] | Problem]


def describe(error: BaseException) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {' '.join(lines[:3])}"[:300]


def greeting(module: ModuleType, models: Iterable[str]) -> dict[str, Any]:
    """What a command would say of itself. A module may add to it in a dict `CONFORMANCE`."""
    package = sys.modules.get(module.__name__.partition(".")[0])
    version = getattr(module, "__version__", getattr(package, "__version__", None))
    declared = dict(getattr(module, "CONFORMANCE", {}))
    if not importlib.util.find_spec("scipy"):
        declared["unsupported"] = [*declared.get("unsupported", []), "sparse"]
    return {
        "version": None if version is None else str(version),
        "path": getattr(module, "__file__", None),
        "models": dict.fromkeys(model for model in models if hasattr(module, model)),
        "has_modes": hasattr(module, "set_numeric_mode"),
        **declared,
    }


def _switch(module: ModuleType, mode: str) -> str | None:
    # Some modules cannot be set even to the mode that they are in.
    if hasattr(module, "numeric_mode") and module.numeric_mode() == mode:
        return mode
    previous: str | None = module.set_numeric_mode(mode)
    return previous


@contextmanager
def in_mode(module: ModuleType, mode: str | None) -> Iterator[None]:
    previous = _switch(module, mode) if mode else None
    try:
        yield
    finally:
        if previous:
            _switch(module, previous)


def try_mode(module: ModuleType, mode: str) -> Problem | None:
    try:
        with in_mode(module, mode):
            return None
    except Exception as error:
        return Problem("unsupported", describe(error))


@lru_cache(maxsize=32)
def _as_csr(content: bytes, n_features: int, dtype: str) -> Any:
    """Cached, since building a small sparse matrix takes longer than training on it."""
    from scipy import sparse

    return sparse.csr_array(np.frombuffer(content).reshape(-1, n_features).astype(dtype))


def converter(layout: str, dtype: str) -> Callable[[NDArray[Any]], Any]:
    """From float64 X to a copy in this layout, so that an estimator may write into it."""

    def to_sparse(X: NDArray[Any]) -> Any:
        matrix = copy.copy(_as_csr(X.tobytes(), X.shape[1], dtype))
        for name in ("data", "indices", "indptr"):
            setattr(matrix, name, getattr(matrix, name).copy())
        return matrix

    return to_sparse if layout == "sparse" else lambda X: X.astype(dtype)


def train(estimator: Any, request: Request, convert: Callable[[NDArray[Any]], Any]) -> Any:
    X, y, weights = request["X"], request["y"], request["sample_weight"]
    for rows in request["batches"] or [np.arange(len(y))]:
        options = {} if weights is None else {"sample_weight": weights[rows]}
        if request["batches"]:
            estimator.partial_fit(convert(X[rows]), y[rows], classes=np.unique(y), **options)
        else:
            estimator.fit(convert(X), y[rows], **options)
    if extra := request["forgotten"]:
        for step in (estimator.partial_fit, estimator.forget):
            options = {} if weights is None else {"sample_weight": extra["sample_weight"].copy()}
            step(convert(extra["X"]), extra["y"].copy(), **options)
    return estimator


def observe(estimator: Any, names: Iterable[str], queries: Any, labels: Any = None) -> Observed:
    """Each attribute, and each method's answer. A list of tables is laid side by side."""
    observed: Observed = {}
    for name in names:
        try:
            if (value := getattr(estimator, name, None)) is None:
                continue
            if not name.endswith("_"):
                value = value(queries, labels) if name == "score" else value(queries)
            elif isinstance(value, list | tuple) and np.ndim(value[0]) == 2:
                value = np.hstack(value)
            observed[name] = np.asarray(value)
        except Exception as error:
            observed[name] = Problem("error", describe(error))
    return observed


def run(module: ModuleType, mode: str | None, request: Request) -> Observed:
    convert = converter(request["layout"], request["dtype"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they have a clause of their own
        try:
            with in_mode(module, mode):
                estimator = getattr(module, request["estimator"])(**request["parameters"])
                train(estimator, request, convert)
                queries, labels = convert(request["queries"]), request["query_labels"].copy()
                return observe(estimator, request["quantities"], queries, labels)
        except Exception as error:
            return {"training": Problem("error", describe(error))}
