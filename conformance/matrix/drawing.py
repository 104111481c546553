"""Seeded random data of the kind that a model is meant for."""

from typing import NamedTuple

import numpy as np

from conformance.arithmetic.bounds import Array
from conformance.models import MODELS


class Data(NamedTuple):
    X: Array
    y: Array
    queries: Array
    query_labels: Array


def held_out(X: Array, y: Array, n_queries: int = 30) -> Data:
    return Data(X[:-n_queries], y[:-n_queries], X[-n_queries:], y[-n_queries:])


def tilted(seed: int, *shape: int) -> tuple[np.random.Generator, Array, Array]:
    """Labels in which every class occurs, and each cell's shift by its class.

    The classes differ only a little, so that rows stay uncertain.
    """
    n_rows, n_features, n_classes = shape
    rng = np.random.default_rng([seed, *shape])
    y = rng.permutation(np.arange(n_rows) % n_classes)
    return rng, y, rng.normal(size=(n_classes, n_features))[y] / np.sqrt(n_features)


def generate(
    model: str, n_rows: int, n_features: int, n_classes: int, seed: int = 0
) -> tuple[Array, Array]:
    rng, y, tilt = tilted(seed, n_rows, n_features, n_classes)
    return MODELS[model].draw(rng, tilt), y
