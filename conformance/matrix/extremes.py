"""Data sets that are extreme in one way each: in unit, in range or in size.

Each is as small and as well conditioned as its purpose allows, so that it takes a moment and
float32 code can still be judged on it.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from conformance.matrix.drawing import Data, generate, held_out, tilted
from conformance.models import MODELS

PAST_16_BITS = 70_000


def _measurements(model: str, unit: float) -> Data:
    """Of either sign. The units are powers of two, which keep them exact in float32."""
    rng, y, tilt = tilted(0, 70, 5, 3)
    return held_out((tilt + rng.normal(size=tilt.shape)).astype(np.float32) * np.float64(unit), y)


def _levels(model: str, top: int, n_rows: int = 3_630, n_features: int = 5) -> Data:
    """Whole numbers from 0 to `top`, in enough rows that their sums outgrow a narrow type."""
    X, y = generate(model, n_rows, n_features, 3)
    low, high = np.quantile(X, [0.01, 0.99])
    return held_out(np.round((X.clip(low, high) - low) / (high - low) * top), y)


def _heavy(model: str) -> Data:
    """Every value fits 31 bits. The columns' sums pass 2^16, 2^24 and 2^31, and some are odd."""
    X, y, queries, labels = held_out(*generate(model, 90, 5, 3))
    return Data(X * (2.0 ** np.array([14, 22, 29, 29, 22]) + 1), y, queries, labels)


def _many_classes(model: str) -> Data:
    return held_out(*generate(model, 3_060, 6, 300), n_queries=60)


def _tall(model: str) -> Data:
    """One class has over 2^16 rows, and another only the last 19, past any round number."""
    X, y = generate(model, 100_049, 3, 4)
    y = y // 3
    y[100_000:100_019] = 2
    X[:, 0] = np.maximum(X[:, 0], X[:, 1:].max(axis=1) + 1)  # so that a count passes 2^16 too
    return held_out(X, y)


def _queried(model: str, n_queries: int) -> Data:
    return held_out(*generate(model, 40 + n_queries, 3, 2), n_queries)


def _wide(model: str) -> Data:
    """The first columns and those past 2^16 tell opposite stories. Each query has one of them."""
    n_late, y = PAST_16_BITS - 2**16, np.array([0, 1, 0, 1])
    early, late = np.zeros((2, len(y), PAST_16_BITS))
    early[:, :n_late] = np.arange(n_late) % 2 == y[:, None]
    late[:, -n_late:] = 1 - early[:, :n_late]
    X, queries = early + late, np.vstack([early[:2], late[2:]])
    if "counts" not in MODELS[model].traits:  # a curve needs a width
        X += np.array([[-0.5], [-0.5], [0.5], [0.5]])
    return Data(X, y, queries, y)


class Extreme(NamedTuple):
    make: Callable[[str], Data]  # from a model's name
    traits: tuple[str, ...] = ()  # of the models that take it


EXTREMES = {
    "measurements": Extreme(partial(_measurements, unit=1), ("measurements",)),
    "millionths": Extreme(partial(_measurements, unit=2**-20), ("measurements",)),
    "billions": Extreme(partial(_measurements, unit=2**30), ("measurements",)),
    "flags": Extreme(partial(_levels, top=1)),
    "signed_bytes": Extreme(partial(_levels, top=127)),
    "bytes": Extreme(partial(_levels, top=255)),
    "many_codes": Extreme(partial(_levels, top=PAST_16_BITS, n_rows=70, n_features=2), ("codes",)),
    "heavy": Extreme(_heavy, ("linear", "magnitudes")),
    "many_classes": Extreme(_many_classes),
    "tall": Extreme(_tall),
    "wide": Extreme(_wide),
    "one_query": Extreme(partial(_queried, n_queries=1)),
    "many_queries": Extreme(partial(_queried, n_queries=PAST_16_BITS + 1)),
}
