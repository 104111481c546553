"""Small data sets: generated ones, and real ones that scikit-learn ships."""

from functools import cache

import numpy as np

from conformance.arithmetic.bounds import Array
from conformance.matrix.drawing import Data, generate, tilted
from conformance.matrix.extremes import EXTREMES
from conformance.models import MODELS

__all__ = ["generate", "is_shape", "load", "sample"]

GENERATED = {"plain": (70, 5, 3), "generated": (100, 19, 3), "offset": (100, 19, 3)}


def sample(
    model: str, n_rows: int = 40, n_features: int = 11, n_classes: int = 3
) -> tuple[Array, Array]:
    """The everyday small X and y: whole numbers from 0 to 3, which fit any dtype and any model."""
    rng, y, tilt = tilted(len(model), n_rows, n_features, n_classes)
    X = np.minimum(rng.poisson(np.exp(tilt)), 3).astype(float)
    X[0] = 3  # every feature's largest value occurs
    return X, y


def is_shape(dataset: str) -> bool:
    """Whether the name reads "rows x features x classes"."""
    return dataset[0].isdigit()


@cache
def load(model: str, dataset: str) -> Data:
    """Training rows, and queries: some training rows, held-out rows and in-between rows.

    A shape is queried on every training row.
    """
    if dataset in EXTREMES:
        return EXTREMES[dataset].make(model)
    if is_shape(dataset):
        X, y = generate(model, *map(int, dataset.split("x")))
        return Data(X, y, X, y)
    if dataset in GENERATED:
        X, y = generate(model, *GENERATED[dataset])
        if dataset == "plain":  # with classes of equal size, a wrong prior would not show
            y = np.where((y == 2) & (np.arange(len(y)) % 2 == 0), 0, y)
    else:
        from sklearn import datasets  # here, since the rest must load where only NumPy is

        X, y = getattr(datasets, f"load_{dataset}")(return_X_y=True)
        rows = np.random.default_rng(0).permutation(len(y))[:150]
        X, y = X[rows], y[rows]

    n = len(y) - 30
    X = MODELS[model].adapt(dataset, X, y, n)
    between = MODELS[model].between(dataset, X[:n], y[:n], X[n : n + 12], X[n + 12 : n + 24])
    queries = np.vstack([X[:6], X[n:], between])
    return Data(X[:n], y[:n], queries, np.concatenate([y[:6], y[n:], y[n : n + 12]]))
