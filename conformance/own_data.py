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

import reference
from conformance.harness.comparison import Measurement, compare, describe, expect, observe
from conformance.harness.ledger import Ledger, by_quantity
from conformance.harness.results import new_result
from conformance.harness.spec import MODELS
from conformance.harness.tolerances import Bounded, Tolerances, is_whole
from conformance.report import Report
from reference.bernoulli import binarize

MOST_CELLS = 2 * 10**9  # the reference is dense
CELLS_AT_ONCE = 2**21
SKLEARN = "sklearn.naive_bayes"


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
    and every fitted attribute and prediction is compared within its error bound.

    Parameters
    ----------
    estimator : a naive Bayes estimator with one of the five class names
        It gives the parameters, and stays as it is.
    X, y, sample_weight
        The training data, as `fit` takes it. X may have up to 2 billion cells, zeros included.
    X_test : optional
        The rows to predict; by default X.
    precision : {"float32", "float64"}, optional
        What the estimator computes in; by default the dtype of its log probabilities.

    Returns
    -------
    Report
        `passed` is the answer. It shows itself in a notebook, and `save` writes it to a file.
    """
    names = [kind.__name__ for kind in type(estimator).__mro__ if kind.__name__ in MODELS]
    if not names:
        raise TypeError(f"estimator must be one of {', '.join(MODELS)}; got {type(estimator)}.")
    if precision not in (None, "float32", "float64"):
        raise ValueError(f"precision must be 'float32' or 'float64'; got {precision!r}.")
    model, known = names[0], getattr(naive_bayes, names[0])().get_params()
    parameters = {name: value for name, value in estimator.get_params().items() if name in known}
    X_test = X if X_test is None else X_test
    train, test = _as_array(X, "X"), _as_array(X_test, "X_test")
    tested = clone(estimator).fit(X, y, sample_weight=sample_weight)
    if precision is None:
        method = getattr(tested, "predict_log_proba", tested.predict_proba)
        precision = str(method(_rows(X_test, test, slice(1))).dtype)

    y = np.ravel(y)
    weights = np.broadcast_to(1.0 if sample_weight is None else sample_weight, len(y))
    oracle, classes = getattr(reference, model)(**parameters), np.unique(y)
    for rows in _slices(train, len(classes)):
        oracle.partial_fit(_dense(train[rows]), y[rows], classes, weights[rows])
    whole = is_whole(weights), is_whole(train.data if sparse.issparse(train) else train)
    ours = Tolerances(oracle, len(y), *whole, precision, hasattr(tested, "numeric_mode_"))
    theirs = replace(ours, precision="float64", promises_accuracy=False)

    name = f"{type(estimator).__module__.partition('.')[0]}.{type(estimator).__name__}"
    found: dict[str, list[Measurement]] = {name: [], SKLEARN: []}
    with warnings.catch_warnings(action="ignore"):
        try:
            peer = getattr(naive_bayes, model)(**parameters)
            peer.fit(_float64(train, parameters), y, sample_weight=weights)
        except (ValueError, TypeError) as error:
            peer, note = None, describe(error)
            found[SKLEARN].append(
                Measurement("training", "TRAIN-4", "reference", np.inf, note=note)
            )
        for rows in _slices(test, len(classes)):
            queries = _dense(test[rows])
            expected, peer_expected = expect(ours, queries), expect(theirs, queries)
            observed = observe(tested, expected, _rows(X_test, test, rows))
            found[name] += compare(observed, expected)
            if peer:
                seen = observe(peer, peer_expected, _float64(test[rows], parameters))
                found[SKLEARN] += compare(seen, peer_expected)
                yardstick = {
                    quantity: Bounded(value, peer_expected.quantities[quantity].bound)
                    for quantity, value in seen.items()
                    if not isinstance(value, Exception)
                }
                found[name] += compare(observed, expected, "scikit-learn", yardstick)
    return _report(model, found, {name: precision, SKLEARN: "float64"})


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
        on = binarize(before * 1, threshold) > 0
        after[(after > threshold) & ~on] = threshold
        after[(after <= threshold) & on] = np.nextafter(threshold, np.inf)
    return wide


def _report(model: str, found: dict[str, list[Measurement]], precisions: dict[str, str]) -> Report:
    ledger, subjects, failures = Ledger("subject", "against", "model", "quantity"), [], []
    for name, measurements in found.items():
        failed = []
        groups = by_quantity(measurements)
        for (against, quantity), group in groups.items():
            ledger.add((name, against, model, quantity), "your data", group)
            if not (worst := max(group, key=lambda m: m.ratio)).passed:
                failed.append(worst)
                failure = {"test": quantity, "at_stake": [worst.clause], "message": str(worst)}
                failures.append(failure | {"subject": name, "reproduction": ""})
        verdict = "differs from scikit-learn, which departs from the reference"
        if not failed or any(m.against == "reference" for m in failed):
            verdict = "departs from the reference" if failed else "agrees"
        counts = {"passed": len(groups) - len(failed), "failed": len(failed)}
        subjects.append(
            {"name": name, "version": None, "precision": precisions[name], "verdict": verdict}
            | counts
            | {"deviating": 0, "unsupported": 0, "lacks": []}
        )
    result = new_result(f"{model} on your data", failed=bool(failures))
    sections = {"subjects": subjects, "quantities": ledger.to_rows(), "failures": failures}
    return Report(result | sections)
