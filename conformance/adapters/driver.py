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
Step = dict[str, Any]  # one call in a model's life, as docs/adapters.md describes it
ANSWERS = ("predict", "predict_proba", "predict_log_proba", "predict_joint_log_proba")


class Problem(NamedTuple):
    """What came in place of a value."""

    kind: str  # "wrong", "error", "crash", "timeout" or "unsupported"
    message: str
    output: str = ""  # the last that a child process wrote


# Quantity -> its value; absent if the implementation has none. "training" and "inputs" are
# always Problems.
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


def steps(request: Request) -> list[Step]:
    """Every call that comes before the judged answers."""
    if "steps" in request:
        return list(request["steps"])
    X, y, weights = request["X"], request["y"], request["sample_weight"]
    call = {"call": "partial_fit", "classes": np.unique(y)} if request["batches"] else {}
    found = [
        {"model": "judged", "call": "fit", "X": X[rows], "y": y[rows], **call}
        | {"sample_weight": None if weights is None else weights[rows]}
        for rows in request["batches"] or [slice(None)]
    ]
    if extra := request["forgotten"]:
        found += [{"model": "judged", "call": name, **extra} for name in ("partial_fit", "forget")]
    return [{key: value for key, value in step.items() if value is not None} for step in found]


class Lent:
    """The arrays that an implementation has been given, which must stay as they were."""

    def __init__(self) -> None:
        self._lent: list[tuple[str, Any, list[bytes]]] = []

    def __call__(self, name: str, value: Any) -> Any:
        self._lent.append((name, value, _content(value)))
        return value

    def changed(self) -> list[str]:
        return sorted({name for name, value, before in self._lent if _content(value) != before})


def _content(value: Any) -> list[bytes]:
    parts = [value.data, value.indices, value.indptr] if hasattr(value, "indptr") else [value]
    return [part.tobytes() for part in parts if isinstance(part, np.ndarray)]


def _attribute(estimator: Any, name: str) -> Any:
    """None if it has no such thing. An AttributeError about another name is a bug inside it."""
    try:
        return getattr(estimator, name)
    except AttributeError as error:
        if error.name not in (name, None):
            raise
        return None


def train(
    estimator: Any,
    request: Request,
    convert: Callable[[NDArray[Any]], Any],
    lend: Callable[[str, Any], Any] = lambda name, value: value,
) -> Any:
    models = {"judged": estimator}
    for step in steps(request):
        if step["model"] not in models:
            models[step["model"]] = type(estimator)()
        model, X = models[step["model"]], lend("X", convert(step["X"]))
        given = {n: lend(n, step[n].copy()) for n in ("y", "classes", "sample_weight") if n in step}
        if step["call"] == "predict":
            observe(model, ANSWERS, X)
        elif method := _attribute(model, step["call"]):
            method(X, given.pop("y"), **given)
        else:
            raise NotImplementedError(f"it has no {step['call']}")
    return estimator


def observe(estimator: Any, names: Iterable[str], queries: Any, labels: Any = None) -> Observed:
    """Each attribute, and each method's answer. A list of tables is laid side by side."""
    observed: Observed = {}
    for name in names:
        try:
            if (value := _attribute(estimator, name)) is None:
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
    convert, lend = converter(request["layout"], request["dtype"]), Lent()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they have a clause of their own
        try:
            with in_mode(module, mode):
                parameters = {name: lend(name, v) for name, v in request["parameters"].items()}
                estimator = getattr(module, request["estimator"])(**parameters)
                train(estimator, request, convert, lend)
                queries, labels = request["queries"], request["query_labels"]
                asked = lend("X", convert(queries)), lend("y", labels.copy())
                observed = observe(estimator, request["quantities"], *asked)
                if "steps" in request:  # answers that the caller holds must outlast later calls
                    observe(estimator, ANSWERS, convert(queries[::-1]))
        except Exception as error:
            return {"training": Problem("error", describe(error))}
    if changed := lend.changed():
        observed["inputs"] = Problem("wrong", f"it changed the caller's {', '.join(changed)}")
    return observed
