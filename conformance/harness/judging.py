"""Put one subject through one case: against the reference, and against scikit-learn."""

import copy
import warnings
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

import reference
from conformance.harness.cases import Case
from conformance.harness.comparison import (
    Expectation,
    Measurement,
    Observed,
    compare,
    describe,
    expect,
    observe,
)
from conformance.harness.data import Array
from conformance.harness.subjects import Subject
from conformance.harness.tolerances import Bounded, Tolerances, is_whole

SKLEARN = Subject("sklearn.naive_bayes", "float64")
Layout = str  # "dense" or "sparse"


def tolerances_for(
    subject: Subject, model: str, X: Array, y: Any, weights: Any = None, **parameters: Any
) -> Tolerances:
    """The bounds around the reference, fitted once on all the data."""
    fitted = getattr(reference, model)(**parameters).fit(X, y, weights)
    wholeness = is_whole(weights), is_whole(X)
    return Tolerances(fitted, len(X), *wholeness, subject.precision, subject.mode is not None)


def require_agreement(estimator: Any, tolerances: Tolerances, X: Array, given: Any = None) -> None:
    """Hold every attribute, and every prediction for X (in the `given` form), to its bound."""
    expected = expect(tolerances, X)
    observed = observe(estimator, expected, X if given is None else given)
    if failed := [m for m in compare(observed, expected) if not m.passed]:
        raise AssertionError("\n".join(map(str, failed)))


def expectation(subject: Subject, case: Case) -> Expectation:
    """Subjects of one kind share it, and so do all batchings."""
    return _expectation(Subject("", subject.precision, subject.mode and "any"), case.in_one_fit)


@lru_cache(maxsize=8)
def _expectation(subject: Subject, case: Case) -> Expectation:
    X, y, queries, labels = case.data
    tolerances = tolerances_for(subject, case.model, X, y, case.weights, **case.parameters)
    return expect(tolerances, queries, labels)


@lru_cache(maxsize=32)
def _as_csr(content: bytes, n_features: int, precision: str) -> Any:
    """Cached, since building a small sparse matrix takes longer than training on it."""
    return sparse.csr_array(np.frombuffer(content).reshape(-1, n_features).astype(precision))


@lru_cache(maxsize=8)
def _run(subject: Subject, case: Case, layout: Layout) -> Observed | Exception:
    X, _, queries, labels = case.data
    lossless = all((values.astype(subject.precision) == values).all() for values in (X, queries))
    precision = subject.precision if lossless else "float64"

    def convert(X: Array) -> Any:
        """In the subject's own precision, if that loses nothing; a copy, in case it writes."""
        if layout == "dense":
            return X.astype(precision)
        matrix = copy.copy(_as_csr(X.tobytes(), X.shape[1], precision))
        matrix.data, matrix.indices = matrix.data.copy(), matrix.indices.copy()
        return matrix

    with warnings.catch_warnings(action="ignore"):  # they have a clause of their own
        try:
            estimator = case.train(subject.make(case.model, **case.parameters), convert)
        except Exception as error:
            return error
        return observe(estimator, expectation(subject, case), convert(queries), labels)


@lru_cache(maxsize=2)
def _yardstick(case: Case) -> dict[str, Bounded]:
    """scikit-learn's values where it conforms. Where it departs, the reference alone judges."""
    observed, expected = _run(SKLEARN, case, "dense"), expectation(SKLEARN, case)
    if isinstance(observed, Exception):
        return {}
    conforming = [m.quantity for m in compare(observed, expected) if m.passed]
    return {name: Bounded(observed[name], expected.quantities[name].bound) for name in conforming}


def _layouts(subject: Subject, case: Case) -> list[Layout]:
    """The reference is dense. So is scikit-learn in batches: its checks take most of a run."""
    dense_only = subject.is_reference or (subject == SKLEARN and case.batches)
    return ["dense"] if dense_only else ["dense", "sparse"]


def measure(subject: Subject, case: Case) -> list[Measurement]:
    expected = expectation(subject, case)
    measurements: list[Measurement] = []
    previous: Observed = {}
    for layout in _layouts(subject, case):
        observed = _run(subject, case, layout)
        if isinstance(observed, Exception):
            clause = "IN-2" if layout == "sparse" else "TRAIN-2" if case.batches else "TRAIN-4"
            failure = Measurement("training", clause, "reference", np.inf, note=describe(observed))
            return [*measurements, failure]
        new = {  # values that the other layout gave too need no second measurement
            name: value
            for name, value in observed.items()
            if name not in previous or not np.array_equal(value, previous[name])
        }
        measurements += compare(new, expected)
        if subject != SKLEARN:
            measurements += compare(new, expected, "scikit-learn", _yardstick(case))
        previous = observed
    return measurements


def reproduction(subject: Subject, case: Case, quantity: str) -> str:
    """A few lines of Python that show one quantity beside the reference's."""
    shown = f".{quantity}" if quantity.endswith("_") else f".{quantity}(case.queries)"
    if quantity in ("training", "score"):
        shown = ".predict(case.queries)"
    mode = f"tested.set_numeric_mode({subject.mode!r})\n" if subject.mode else ""
    return (
        f"import conformance, reference, {subject.module_name} as tested\n{mode}"
        f"case = conformance.find_case({case.id!r})\n"
        "for module in (tested, reference):\n"
        f"    print(case.train(module.{case.model}(**case.parameters)){shown})"
    )
