"""Carry a fitted model to and from scikit-learn, or to ONNX."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from mojolearn.bernoulli import BernoulliNB
from mojolearn.categorical import CategoricalNB
from mojolearn.classic import ClassicNB
from mojolearn.complement import ComplementNB
from mojolearn.core.storage import fitted_model
from mojolearn.engine import keeping_subnormals
from mojolearn.gaussian import GaussianNB
from mojolearn.interop.importing import imported
from mojolearn.multinomial import MultinomialNB

TWINS = (BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB)


@keeping_subnormals
def from_sklearn(model: BaseEstimator) -> BaseEstimator:
    """Return our estimator of the same name, fitted with a scikit-learn model's statistics.

    Parameters
    ----------
    model : a fitted estimator from ``sklearn.naive_bayes``, or a Pipeline that ends in one
        It stays as it is. A pipeline's other steps are copied.

    Returns
    -------
    estimator or Pipeline
        In the default numeric mode. `partial_fit` continues from the imported statistics.

    Raises
    ------
    ValueError
        If the model is outside what ours can represent, as with ``alpha=0``, or if its
        probabilities no longer follow from its counts and parameters.
    """
    return _converted(model, lambda theirs: imported(theirs, TWINS))


def to_sklearn(model: BaseEstimator) -> BaseEstimator:
    """Return scikit-learn's estimator of the same name, fitted with our model's statistics.

    Parameters
    ----------
    model : a fitted estimator with a twin in scikit-learn, or a Pipeline that ends in one
        It stays as it is. A pipeline's other steps are copied.

    Raises
    ------
    ValueError
        Where scikit-learn would refuse this model or score it wrongly.
    """
    return _converted(model, lambda ours: _classic(ours, "to_sklearn").to_sklearn())


@keeping_subnormals
def to_onnx(model: BaseEstimator, dtype: DTypeLike = np.float32) -> Any:
    """Return an ONNX graph that predicts as the model does. It needs the extra ``onnx``.

    Parameters
    ----------
    model : a fitted BernoulliNB, CategoricalNB, ComplementNB, GaussianNB or MultinomialNB
    dtype : float32 or float64, default=float32
        That of the graph's input. It computes in float64 either way.

    Returns
    -------
    onnx.ModelProto
        Its input "X" is dense, of shape (n_samples, n_features). Its outputs are "label" and the
        float64 "probabilities". A run fails on a value that `predict` would refuse.
    """
    if isinstance(model, Pipeline):
        raise TypeError(
            "to_onnx takes one estimator, not a Pipeline. Export model[-1], and give the graph "
            "what model[:-1].transform returns."
        )
    fitted = fitted_model(_classic(model, "to_onnx"))
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64; got {np.dtype(dtype)}.")
    try:
        from mojolearn.interop.onnx_export import onnx_model
    except ModuleNotFoundError as error:
        raise ImportError('to_onnx needs onnx: pip install "mojolearn-nb[onnx]".') from error
    return onnx_model(fitted, np.dtype(dtype), type(model).__name__)


def _classic(model: BaseEstimator, function: str) -> ClassicNB[Any]:
    if not isinstance(model, ClassicNB):
        twins = ", ".join(kind.__name__ for kind in TWINS)
        raise TypeError(f"{function} takes mojolearn's {twins}; got {type(model)}.")
    return model


def _converted(
    model: BaseEstimator, convert: Callable[[BaseEstimator], BaseEstimator]
) -> BaseEstimator:
    if not isinstance(model, Pipeline):
        return convert(model)
    last = model.steps[-1][1]
    return copy.deepcopy(model, {id(last): _converted(last, convert)})
