"""Small data sets: generated ones, and real ones that scikit-learn ships."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets

import reference

Array = NDArray[Any]


class Data(NamedTuple):
    X: Array
    y: Array
    queries: Array
    query_labels: Array


def generate(model: str, n_rows: int, n_features: int, n_classes: int, seed: int = 0) -> Any:
    """X and y for a model, with classes that differ only a little, so that rows stay uncertain.

    Values are exact in float32. Every class occurs, and so does every feature's largest code.
    """
    rng = np.random.default_rng([seed, n_rows, n_features, n_classes])
    y = rng.permutation(np.arange(n_rows) % n_classes)
    tilt = rng.normal(size=(n_classes, n_features))[y] / np.sqrt(n_features)
    if model == "GaussianNB":
        return (tilt + rng.normal(size=tilt.shape)).astype(np.float32).astype(float), y
    X = np.minimum(rng.poisson(np.exp(tilt)), 3).astype(float)
    if model == "CategoricalNB":
        X[0] = 3
    return X, y


def sample(model: str, n_rows: int = 40, n_features: int = 11, n_classes: int = 3) -> Any:
    """The everyday small X and y: whole numbers from 0 to 3, which fit any dtype and any model."""
    return generate("CategoricalNB", n_rows, n_features, n_classes, seed=len(model))


@cache
def load(model: str, name: str) -> Data:
    """Training rows, and queries: some training rows, held-out rows and in-between rows."""
    if name in ("generated", "offset"):
        X, y = generate(model, 100, 19, 3)
        if name == "offset":
            X += 10_000
        elif model != "GaussianNB":
            X[:, 0], X[:, 1] = np.where(y == 0, 3, X[:, 0]), X[:, 1] * (y == 1)  # always, never
        if model in ("MultinomialNB", "ComplementNB"):
            X[:, 2:6] /= 4  # fractions, as from tf-idf
    else:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        rows = np.random.default_rng(0).permutation(len(y))[:150]
        X, y = X[rows], y[rows]
        if model == "CategoricalNB":
            X = X[:, 24:40] // 4  # the two middle lines of pixels, in five shades

    n = len(y) - 30
    if model == "CategoricalNB":
        X[n:] = np.minimum(X[n:], X[:n].max(axis=0))  # unknown codes have a test of their own
    between = np.where(np.arange(X.shape[1]) % 2, X[n : n + 12], X[n + 12 : n + 24])
    if model == "GaussianNB":
        between = _near_boundaries(X[:n], y[:n], X[n : n + 12], X[n + 12 : n + 24])
    elif model in ("MultinomialNB", "ComplementNB") and name == "digits":
        between //= 8
    queries = np.vstack([X[:6], X[n:], between])
    return Data(X[:n], y[:n], queries, np.concatenate([y[:6], y[n:], y[n : n + 12]]))


@cache
def load_binary(model: str, name: str) -> Data:
    X, y, queries, labels = load(model, name)
    return Data((X > 1).astype(float), y, (queries > 1).astype(float), labels)


def _near_boundaries(X: Array, y: Array, near: Array, far: Array) -> Array:
    """Bisect each pair of rows until it is a close call: real rows leave this model certain."""
    model = reference.GaussianNB().fit(X, y)
    label, middle = model.predict(near), near
    for _ in range(40):
        undecided = model.predict_proba(middle).max(axis=1, keepdims=True) < 0.9
        middle = np.where(undecided, middle, (near + far) / 2)
        same = (model.predict(middle) == label)[:, None]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    return middle


@cache
def load_shape(model: str, name: str) -> Data:
    """Generated data named "rows x features x classes", queried on every row."""
    X, y = generate(model, *map(int, name.split("x")))
    return Data(X, y, X, y)
