"""Print the hashes of an implementation's results in identical mode, for `--hashes`.

python -m conformance.hashes [MODULE]
"""

import argparse
import hashlib
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.adapters.driver import in_mode
from conformance.adapters.subjects import Subject
from conformance.judging.bits import snapshot
from conformance.models import MODELS

SHAPES = {"small": (67, 21, 3), "many_classes": (300, 45, 19), "large": (9001, 133, 5)}


def scrambled(count: int, salt: int) -> Any:
    """Integers below 2**20, from arithmetic that no library version can change."""
    state = np.arange(count, dtype=np.uint64) + np.uint64(salt << 32)
    for _ in range(3):
        state = (state ^ state >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    return (state >> np.uint64(44)).astype(np.int64)


def inputs(model: str, shape: str) -> tuple[Any, Any, Any]:
    """X, y and fractional weights. The multinomial counts are large enough to need float64."""
    rows, features, classes = SHAPES[shape]
    draws = scrambled(rows * features, 1).reshape(rows, features)
    X = np.maximum(draws % 9 - 4, 0).astype(float)
    if "magnitudes" in MODELS[model].traits:
        X *= (1 + draws % 1000) / 70 * np.where(np.arange(rows) % 7, 1, 300)[:, None]
    return X, scrambled(rows, 2) % classes, scrambled(rows, 3) / 777_777


def hashes(subject: Subject, model: str, convert: Callable[[Any], Any] = np.asarray) -> Any:
    found: dict[str, Any] = {}
    for shape in SHAPES:
        X, y, weights = inputs(model, shape)
        X, parameters = MODELS[model].for_hashes(X, y)
        estimator = subject.make(model, **parameters).fit(convert(X), y, sample_weight=weights)
        for name, content in snapshot(estimator, convert(X)).items():
            found.setdefault(name, hashlib.sha256()).update(content)
    return {name: digest.hexdigest()[:24] for name, digest in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m conformance.hashes", description=__doc__)
    parser.add_argument("module", nargs="?", default="mojolearn")
    subject = Subject(parser.parse_args().module, "float32", "identical")
    models = [model for model in MODELS if hasattr(subject.module, model)]
    with in_mode(subject.module, subject.mode):
        print(json.dumps({model: hashes(subject, model) for model in models}, indent=1))


if __name__ == "__main__":
    main()
