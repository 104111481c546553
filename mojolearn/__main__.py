"""Compile the kernels that a stored model needs, so that no request to a service waits for them."""

import argparse
import copy
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

import mojolearn
from mojolearn.engine import SAMPLED_FROM

METHODS = "predict", "predict_proba", "predict_log_proba", "predict_joint_log_proba"
DTYPES = "float64", "float32", "int64"
LAYOUTS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
}
FEWEST_ROWS = 64  # enough for a product
WIDEST_DENSE = 1 << 16  # features; by default, a wider model is taken to get sparse rows only


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m mojolearn")
    add = parser.add_subparsers(required=True).add_parser("warm", help=__doc__).add_argument
    add("file", type=Path, help="a model or Pipeline, stored by pickle or joblib, or a .skops file")
    add("--dtype", nargs="+", type=np.dtype, default=DTYPES, help=f"default: {' '.join(DTYPES)}")
    add("--layout", nargs="+", choices=LAYOUTS, help="default: C F csr; a data frame counts as F")
    add("--trust", nargs="+", default=[], metavar="TYPE", help="other types that skops may load")
    options = parser.parse_args(arguments)
    try:
        model = _load(options.file, options.trust)
    except Exception as error:  # unpickling can raise anything
        parser.error(f"cannot use {options.file}: {type(error).__name__}: {error}")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # X has no column names
        for X in _samples(model, options.dtype, options.layout):
            _serve(copy.deepcopy(model), X)


def _load(file: Path, trusted: list[str]) -> Any:
    ours = [getattr(mojolearn, name) for name in mojolearn.__all__ if name.endswith("NB")]
    if file.suffix == ".skops":
        import skops.io  # type: ignore[import-untyped]

        model = skops.io.load(file, trusted + [f"{k.__module__}.{k.__name__}" for k in ours])
    else:
        model = joblib.load(file)
    while isinstance(model, Pipeline):
        model = model[-1]
    if not isinstance(model, tuple(ours)):
        raise TypeError(f"it must hold a mojolearn estimator, or end in one; got {type(model)}.")
    check_is_fitted(model)
    return model


def _samples(model: Any, dtypes: list[Any], layouts: list[str] | None) -> Iterator[Any]:
    """Batches of each form. The engine also chooses by their size and their share of zeros."""
    if hasattr(model, "distributions_"):  # a table of any form becomes the same few blocks
        row = [categories[0] if len(categories) else None for categories in model.categories_]
        yield np.array([row] * FEWEST_ROWS, object)
        return
    width = model.n_features_in_
    n_rows = max(FEWEST_ROWS, SAMPLED_FROM // width + 1)
    present = max(1, math.floor(getattr(model, "binarize", None) or 0) + 1)
    few = sparse.csr_array(sparse.eye_array(n_rows, width) * present)
    for layout in layouts or (["C", "F", "csr"] if width <= WIDEST_DENSE else ["csr"]):
        full = np.broadcast_to(present, (1 if layout.startswith("cs") else n_rows, width))
        for dtype in dtypes:
            if layout == "csr":
                yield few.astype(dtype)
            elif layout == "csc":  # with an entry in each column, it is read where it lies
                yield sparse.vstack([few, sparse.csr_array(full)], "csc").astype(dtype)
            else:
                yield from (LAYOUTS[layout](X.astype(dtype)) for X in (few.toarray(), full))


def _serve(model: Any, X: Any) -> None:
    """Make each call that a service may, on one row and on the batch."""
    labels = model.classes_[[model.class_count_.argmax()] * X.shape[0]]
    for n in (1, X.shape[0]) * 2:  # a model learns differently once it has predicted
        if hasattr(model, "partial_fit"):
            model.partial_fit(X[:n], labels[:n])
        if hasattr(model, "forget"):
            model.forget(X[:n], labels[:n])
        for method in METHODS:
            getattr(model, method)(X[:n])
        if len(model.classes_) > 1:
            model.explain(X[:1])


if __name__ == "__main__":
    main()
