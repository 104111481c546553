"""Fit and predict on Dask collections. Install with the extra ``dask``.

Each partition is fitted where it lies, and the fitted models are merged in a fixed tree. Only
statistics travel, and the result does not depend on the scheduler or the number of workers.
"""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import dask
import dask.array as da
import numpy as np
import pandas as pd
from sklearn.base import clone

from mojolearn.core.estimator import NaiveBayes
from mojolearn.core.merging import merge, require_additive
from mojolearn.core.priors import PRIOR_PARAMETERS
from mojolearn.core.storage import fitted_model, fitted_with, with_mode_fixed
from mojolearn.dask.pairing import Check, Collection, Given, paired, partitions, sizes
from mojolearn.engine import float_type
from mojolearn.inputs import labels
from mojolearn.inputs.arrays import AnyArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.matrix import Data
from mojolearn.inputs.weights import require_some_weight

__all__ = ["fit", "predict", "predict_proba"]

FAN_IN = 4  # models merged at once, and so held in memory at once


def fit[Model: NaiveBayes[Any]](
    estimator: Model, X: Collection, y: Given, sample_weight: Given = None
) -> Model:
    """Return a new model fitted on Dask data, which need not fit in memory.

    Parameters
    ----------
    estimator : a mojolearn estimator
        It gives the parameters, and stays as it is.
    X : Dask array with dense or SciPy sparse chunks, or Dask DataFrame
    y, sample_weight : column name, Dask array, Dask Series or in-memory array
        A named column of a frame is left out of the features, and always matches its rows.
        Anything else is refused where the order of its rows may differ from X's.

    Returns
    -------
    estimator
        An ordinary fitted model.
    """
    _require_ours(estimator, "estimator")
    require_additive(estimator)
    X = _in_whole_rows(X)
    # A partition may lack classes, so priors wait until all the classes are known.
    priors = dict.fromkeys(set(PRIOR_PARAMETERS) & set(estimator.get_params()))
    template = with_mode_fixed(estimator).set_params(**priors)
    X_parts, columns = paired(X, y=y, sample_weight=sample_weight)
    checks = [column.check for column in columns]
    level = [
        dask.delayed(_fit_partition)(template, number, checks, *part)
        for number, part in enumerate(zip(X_parts, *(c.parts for c in columns), strict=True))
    ]
    while len(level) > 1:
        groups = [level[i : i + FAN_IN] for i in range(0, len(level), FAN_IN)]
        level = [dask.delayed(_merge_fitted)(*group) for group in groups]
    total = level[0].compute()
    if total is None:
        raise ValueError("X has no rows.")
    require_some_weight(total.class_count_)
    model: Model = fitted_with(clone(estimator), fitted_model(total).learned)
    return model


def predict(model: NaiveBayes[Any], X: Collection) -> Collection:
    """Return the model's labels, lazily: a Dask array for an array X, a Series for a DataFrame.

    A Series has X's index, since Dask does not promise the order of a frame's rows.
    """
    return _map_rows(model, "predict", X)


def predict_proba(model: NaiveBayes[Any], X: Collection) -> Collection:
    """Return the model's probabilities, lazily: a Dask array, or a DataFrame with X's index."""
    return _map_rows(model, "predict_proba", X)


def _require_ours(model: object, name: str) -> None:
    if not isinstance(model, NaiveBayes):
        raise TypeError(f"{name} must be from mojolearn, not {type(model)}; see from_sklearn.")


@contextlib.contextmanager
def _in_partition(number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(
            f"In partition {number}, with rows counted from its start: {error}"
        ) from error


def _fit_partition[Model: NaiveBayes[Any]](
    template: Model, number: int, checks: list[Check], X: Data, y: Labels, weights: Data
) -> Model | None:
    if X.shape[0] == 0 and len(y) == 0:
        return None
    with _in_partition(number):
        for check, column in zip(checks, (y, weights), strict=True):
            check(X, column)
        classes = labels.encode(y, X.shape[0])[0]
        model: Model = clone(template).partial_fit(X, y, classes, weights)
    return model


def _merge_fitted[Model: NaiveBayes[Any]](*models: Model | None) -> Model | None:
    fitted = [model for model in models if model is not None]
    return merge(fitted) if fitted else None


def _map_rows(model: NaiveBayes[Any], method: str, X: Collection) -> Collection:
    _require_ours(model, "model")
    X, empty = _in_whole_rows(X), _no_rows(model, method)
    shared = dask.delayed(copy.copy(model), traverse=False)  # the model as it is now, for all tasks
    if not isinstance(X, da.Array):
        meta = _indexed(empty, X._meta.index, model)
        return X.map_partitions(_predict_frame, shared, method, meta=meta)
    blocks = [
        da.from_delayed(
            dask.delayed(_predict_block)(part, shared, method, number),
            shape=(size, *empty.shape[1:]),
            meta=empty,
        )
        for number, (part, size) in enumerate(zip(partitions(X), sizes(X), strict=True))
    ]
    return da.concatenate(blocks)


def _predict_block(X: Data, model: NaiveBayes[Any], method: str, number: int) -> AnyArray:
    with _in_partition(number):
        return getattr(model, method)(X) if X.shape[0] else _no_rows(model, method)


def _predict_frame(
    X: Data, model: NaiveBayes[Any], method: str, partition_info: Any = None
) -> Data:
    result = _predict_block(X, model, method, partition_info["number"])
    return _indexed(result, X.index, model)


def _no_rows(model: NaiveBayes[Any], method: str) -> AnyArray:
    if method == "predict":
        return np.array(model.classes_[:0])
    return np.empty((0, len(model.classes_)), float_type(model.numeric_mode_))


def _indexed(result: AnyArray, index: pd.Index, model: NaiveBayes[Any]) -> Data:
    if result.ndim == 1:
        return pd.Series(result, index)
    return pd.DataFrame(result, index, model.classes_)


def _in_whole_rows(X: Collection) -> Collection:
    if not dask.is_dask_collection(X) or getattr(X, "ndim", None) != 2:
        raise TypeError(f"X must be a 2-D Dask array or a Dask DataFrame, not {type(X)}.")
    return X.rechunk({1: -1}) if isinstance(X, da.Array) and X.numblocks[1] > 1 else X
