"""The suite's comparison, on a user's estimator and data."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import naive_bayes
from sklearn.base import clone
from sklearn.utils import _safe_indexing, check_array

from conformance.adapters.driver import Problem, describe
from conformance.arithmetic.bounds import Arithmetic, Array, Bounded, Bounds, is_whole
from conformance.arithmetic.ranking import bounded_areas
from conformance.judging.attribution import RANKING, SKLEARN, TRAINING
from conformance.judging.checks import Check, Judgement
from conformance.judging.comparison import (
    Measurement,
    compare,
    compare_ranking,
    observe,
    unmeasured,
)
from conformance.judging.expectations import expect
from conformance.models import MODELS, having
from conformance.oracle import reference
from conformance.report import Report
from conformance.results.failures import failures_of
from conformance.results.records import Described
from conformance.results.tally import Tally
from conformance.results.verdicts import Run, to_result
from conformance.specification import FULL

MOST_CELLS = 2 * 10**9  # the reference is dense
CELLS_AT_ONCE = 2**21

Measured = dict[str, list[Measurement]]  # by what they were measured against


def agreement(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    X_test: Any = None,
    precision: str | None = None,
) -> Report:
    """Answer "may I swap this estimator in for scikit-learn's, on my data?".

    A clone of the estimator, scikit-learn's model and the reference are fitted on the same data,
    and every fitted attribute and prediction is compared within its error bound. So is the
    ranking of the training rows: rounding may move no class's AUC by more than 1e-3.

    Parameters
    ----------
    estimator : a naive Bayes estimator with one of the five class names
        It gives the parameters, and stays as it is.
    X, y, sample_weight
        The training data, as `fit` takes it. X may have up to 2 billion cells, zeros included.
    X_test : optional
        The rows to predict; by default X.
    precision : {"float32", "float64"}, optional
        What the estimator computes in; by default float32 if it has numeric modes, and otherwise
        the dtype of its log probabilities.

    Returns
    -------
    Report
        `passed` is the answer. It shows itself in a notebook, and `save` writes it to a file.
    """
    twins = having("scikit-learn")
    names = [kind.__name__ for kind in type(estimator).__mro__ if kind.__name__ in twins]
    if not names:
        raise TypeError(f"estimator must be one of {', '.join(twins)}; got {type(estimator)}.")
    if precision not in (None, "float32", "float64"):
        raise ValueError(f"precision must be 'float32' or 'float64'; got {precision!r}.")
    model, known = names[0], MODELS[names[0]].defaults
    parameters = {name: value for name, value in estimator.get_params().items() if name in known}
    X_test = X if X_test is None else X_test
    train, test = _as_array(X, "X"), _as_array(X_test, "X_test")
    tested = clone(estimator).fit(X, y, sample_weight=sample_weight)
    has_modes = hasattr(tested, "numeric_mode_")
    if precision is None:
        method = getattr(tested, "predict_log_proba", tested.predict_proba)
        precision = "float32" if has_modes else str(method(_rows(X_test, test, slice(1))).dtype)

    y = np.ravel(y)
    weights = np.broadcast_to(1.0 if sample_weight is None else sample_weight, len(y))
    oracle, classes = MODELS[model].reference(**parameters), np.unique(y)
    for rows in _slices(train, len(classes)):
        oracle.partial_fit(_dense(train[rows]), y[rows], classes, weights[rows])
    whole = is_whole(weights), is_whole(train.data if sparse.issparse(train) else train)
    ours = MODELS[model].bounds(oracle, len(y), *whole, Arithmetic(precision, True, has_modes))
    theirs = replace(ours, arithmetic=Arithmetic("float64"))

    found: Measured = {"reference": [], "scikit-learn": []}
    of_peer: list[Measurement] = []
    with warnings.catch_warnings(action="ignore"):
        try:
            peer = getattr(naive_bayes, model)(**parameters)
            peer.fit(_float64(train, parameters), y, sample_weight=weights)
        except (ValueError, TypeError) as error:
            peer = None
            of_peer.append(unmeasured("training", Problem("error", describe(error))))
        for rows in _slices(test, len(classes)):
            queries = _dense(test[rows])
            expected, peer_expected = expect(ours, queries), expect(theirs, queries)
            observed = observe(tested, expected, _rows(X_test, test, rows))
            found["reference"] += compare(observed, expected)
            if peer:
                seen = observe(peer, peer_expected, _float64(test[rows], parameters))
                of_peer += compare(seen, peer_expected)
                yardstick = {
                    quantity: Bounded(value, peer_expected.quantities[quantity].bound)
                    for quantity, value in seen.items()
                    if not isinstance(value, Problem)
                }
                found["scikit-learn"] += compare(observed, expected, yardstick)
        if not any(each.failed for each in found["reference"]):
            found["reference"].append(_ranking(tested, theirs, X, train, classes.searchsorted(y)))
    name = f"{type(estimator).__module__.partition('.')[0]}.{type(estimator).__name__}"
    subjects = {name: (precision, found), SKLEARN: ("float64", {"reference": of_peer})}
    return _report(model, subjects)


def _ranking(tested: Any, bounds: Bounds, X: Any, array: Any, codes: Array) -> Measurement:
    """Only rows that float64 itself cannot put in order may change places for free."""
    classes, parts = bounds.model.classes_, []
    for rows in _slices(array, len(classes)):
        posterior = bounds.posterior(_dense(array[rows]))
        proba = np.asarray(tested.predict_proba(_rows(X, array, rows)))
        parts.append((proba, np.exp(posterior.logs), *posterior.log_range("float64")))
    got, proba, lowest, highest = (np.vstack(part) for part in zip(*parts, strict=True))
    found = compare_ranking(got, codes, bounded_areas(proba, (lowest, highest), codes), classes)
    if found.failed and getattr(tested, "numeric_mode_", None) == "identical":
        return found._replace(note=f"{found.note}. Fast mode gives float64 probabilities")
    return found


def _as_array(X: Any, name: str) -> Any:
    if math.prod(shape := np.shape(X)) > MOST_CELLS:
        raise ValueError(
            f"{name} has shape {shape}, and the limit is {MOST_CELLS:,} cells because the "
            "reference is dense. Pass a sample of the rows."
        )
    if hasattr(X, "columns") and not _is_sparse_frame(X):
        # Column by column, since scikit-learn would widen Float32 across a threshold.
        X = np.column_stack([np.asarray(_safe_indexing(X, j, axis=1)) for j in range(shape[1])])
    X = np.asarray(X) if isinstance(X, np.matrix) else X
    return check_array(X, accept_sparse="csr", ensure_all_finite=False, input_name=name)


def _is_sparse_frame(X: Any) -> bool:
    return hasattr(X, "sparse") and all(dtype.fill_value == 0 for dtype in X.dtypes)


def _slices(X: Any, n_classes: int) -> Iterator[slice]:
    step = max(1, CELLS_AT_ONCE // (X.shape[1] + n_classes))
    return (slice(first, first + step) for first in range(0, X.shape[0], step))


def _rows(original: Any, array: Any, rows: slice) -> Any:
    """Rows in the user's own form, so that a frame keeps its names."""
    return array[rows] if sparse.issparse(original) else _safe_indexing(original, rows)


def _dense(X: Any) -> Any:
    return X.toarray() if sparse.issparse(X) else X


def _float64(X: Any, parameters: dict[str, Any]) -> Any:
    """A float64 copy for scikit-learn, in which the cast has moved no value across `binarize`."""
    wide, threshold = X.astype(np.float64), parameters.get("binarize")
    if threshold is not None:
        before, after = (X.data, wide.data) if sparse.issparse(X) else (X, wide)
        on = reference.bernoulli.binarize(before * 1, threshold) > 0
        after[(after > threshold) & ~on] = threshold
        after[(after <= threshold) & on] = np.nextafter(threshold, np.inf)
    return wide


def _report(model: str, subjects: dict[str, tuple[str, Measured]]) -> Report:
    """Each subject is one test, of the suite's usual checks."""
    clauses = {name: each.clause for name, each in MODELS[model].quantities.items()}
    clauses |= {"training": TRAINING, "ranking": RANKING}
    tally, rows = Tally(), list[Described]()
    for name, (precision, measured) in subjects.items():
        worst_first = sorted(measured["reference"], key=lambda each: -each.ratio)
        checks = [Check((clauses[each.quantity],), each, (FULL,)) for each in worst_first]
        tally.add(name, "your data", model, Judgement(checks, _whole(measured)), None)
        tally.failures += failures_of(name, "your data", model, checks)
        rows.append(
            Described(
                name=name, implementation=name, precision=precision,
                mode=None, version=None, path=None, conventions={}, models=[], lacks=[],
            )
        )  # fmt: skip

    result = to_result(tally, Run(f"{model} on your data"), rows, [])
    for row in result["subjects"]:
        differs = any(each.failed for each in subjects[row["name"]][1].get("scikit-learn", []))
        row["verdict"], row["profiles"] = "agrees", {}
        if row["failed"] or row["inconclusive"]:
            row["verdict"] = "departs from the reference" if row["failed"] else "inconclusive"
        elif differs:
            row["verdict"] = "differs from scikit-learn, which departs from the reference"
    failed = any(row["verdict"] != "agrees" for row in result["subjects"])
    return Report(result | {"failed": failed, "clauses": [], "notes": []})


def _whole(measured: Measured) -> Measured:
    """The first slice's labels count for all, since the tally takes the rest for other layouts."""
    joined = {}
    for against, found in measured.items():
        same, total = (
            sum(getattr(each, key) for each in found) for key in ("same_labels", "labels")
        )
        joined[against] = [
            each._replace(same_labels=same, labels=total) if each.quantity == "predict" else each
            for each in found
        ]
    return joined
