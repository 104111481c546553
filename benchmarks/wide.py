"""Every method of every model in both modes, on inputs of many kinds, against the fastest peer."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import data
from benchmarks.contest import Contest, Times

OPERATIONS = {
    "fit": "fit",
    "partial_fit": "batch",
    "partial_fit, predict_proba": "batch + proba",
    "predict": "predict",
    "predict_proba": "proba",
    "predict_log_proba": "log",
    "predict_joint_log_proba": "joint",
    "score": "score",
    "transform": "transform",
}
AIM = 2


def _as(change: Callable[[Any], Any], made: data.Data) -> data.Data:
    return change(made[0]), made[1]


def _typed(dtype: type, made: data.Data) -> data.Data:
    return made[0].astype(dtype), made[1]


def _float32_counts(rows: int, features: int, classes: int, mean: float) -> data.Data:
    return _typed(np.float32, data.counts(rows, features, classes, mean))


def _frame(made: data.Data) -> data.Data:
    """Named columns and string labels."""
    X, y = made
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y).map("class {}".format)


def _weighted(made: data.Data) -> tuple[Any, Any, Any]:
    return *made, np.random.default_rng(3).random(len(made[1]))


def _fortran(made: data.Data) -> data.Data:
    return _as(np.asfortranarray, made)


INPUTS: list[tuple[str, str, Callable[[], tuple[Any, ...]]]] = [
    ("BernoulliNB", "float32 100 x 20 x 2", lambda: data.ones(100, 20, 2)),
    ("BernoulliNB", "frame 1k x 50 x 4", lambda: _frame(data.ones(1000, 50, 4))),
    ("BernoulliNB", "uint8 100k x 300 x 7", lambda: _typed(np.uint8, data.ones(100_000, 300, 7))),
    ("BernoulliNB", "Fortran 100k x 300 x 7", lambda: _fortran(data.ones(100_000, 300, 7, 0.5))),
    ("BernoulliNB", "weighted 100k x 300 x 7", lambda: _weighted(data.ones(100_000, 300, 7))),
    ("BernoulliNB", "float32 10k x 200 x 1000", lambda: data.ones(10_000, 200, 1000)),
    ("BernoulliNB", "docstrings, unsorted CSR", data.docstrings),
    ("BernoulliNB", "CSR 50k x 100k x 20", lambda: data.words(50_000, 100_000, 20)),
    ("MultinomialNB", "int64 300 x 40 x 3", lambda: data.counts(300, 40, 3)),
    ("MultinomialNB", "CSR 1k x 5k x 2", lambda: data.words(1000, 5000, 2, 20)),
    ("MultinomialNB", "int64 100k x 300 x 7", lambda: data.counts(100_000, 300, 7)),
    ("MultinomialNB", "frame 100k x 100 x 3", lambda: _frame(data.counts(100_000, 100, 3))),
    (
        "MultinomialNB",
        "float64 no zeros 50k x 300 x 30",
        lambda: _typed(np.float64, data.counts(50_000, 300, 30, 20)),
    ),
    ("MultinomialNB", "float32 10k x 200 x 1000", lambda: _float32_counts(10_000, 200, 1000, 0.5)),
    ("MultinomialNB", "float32 300k x 6 x 3", lambda: _float32_counts(300_000, 6, 3, 4)),
    ("MultinomialNB", "float32 5k x 2000 x 60", lambda: _float32_counts(5000, 2000, 60, 0.3)),
    ("MultinomialNB", "float32 500 x 20k x 4", lambda: _float32_counts(500, 20_000, 4, 2)),
    ("MultinomialNB", "close calls 30k x 300 x 4", lambda: _float32_counts(30_000, 300, 4, 500)),
    ("MultinomialNB", "photographs, uint8 40k x 768 x 2", lambda: data.photographs(40_000)),
    ("MultinomialNB", "docstrings, unsorted CSR", data.docstrings),
    (
        "MultinomialNB",
        "CSC 50k x 30k x 5",
        lambda: _as(lambda X: X.tocsc(), data.words(50_000, 30_000, 5)),
    ),
    ("MultinomialNB", "CSR 50k x 100k x 20", lambda: data.words(50_000, 100_000, 20)),
    ("ComplementNB", "digits, float64 1797 x 64 x 10", data.digits),
    ("ComplementNB", "digits, Fortran 180k x 64 x 10", lambda: _fortran(data.digits(100))),
    (
        "ComplementNB",
        "weighted CSR 50k x 30k x 5",
        lambda: _weighted(data.words(50_000, 30_000, 5)),
    ),
    ("ComplementNB", "CSR 50k x 100k x 20", lambda: data.words(50_000, 100_000, 20)),
    ("GaussianNB", "float64 150 x 4 x 3", lambda: _typed(np.float64, data.normal(150, 4, 3))),
    ("GaussianNB", "frame 1k x 30 x 2", lambda: _frame(data.normal(1000, 30, 2))),
    ("GaussianNB", "float64 1M x 6 x 2", lambda: _typed(np.float64, data.normal(10**6, 6, 2))),
    ("GaussianNB", "digits, Fortran 180k x 64 x 10", lambda: _fortran(data.digits(100))),
    ("GaussianNB", "photographs, uint8 40k x 768 x 2", lambda: data.photographs(40_000)),
    ("GaussianNB", "weighted 10k x 20 x 1000", lambda: _weighted(data.normal(10_000, 20, 1000))),
    ("CategoricalNB", "int64 200 x 6 x 2", lambda: data.codes(200, 6, 2, 4)),
    ("CategoricalNB", "frame 100k x 22 x 2", lambda: _frame(data.codes(100_000, 22, 2))),
    ("CategoricalNB", "uint8 200k x 30 x 3", lambda: _typed(np.uint8, data.codes(200_000, 30, 3))),
    (
        "CategoricalNB",
        "float64 10k x 10 x 1000",
        lambda: _typed(np.float64, data.codes(10_000, 10, 1000)),
    ),
]


def measure(selected: Callable[[str], bool]) -> Iterator[dict[str, Any]]:
    for model, description, make in INPUTS:
        if not selected(f"{model} {description}"):
            continue
        fast = replace(Contest(model, *make()), budget=0.1)
        fast.yardstick  # noqa: B018 (fitted now, so that both modes share it)
        contests = fast, fast.in_identical_mode()
        row = {"Model, data": f"{model.removesuffix('NB')}, {description}"}
        for operation, heading in OPERATIONS.items():
            applies = operation != "transform" or model == "BernoulliNB"
            row[heading] = _ratios(*(c.time(operation) for c in contests)) if applies else ""
        yield row


def _ratios(fast: Times, identical: Times) -> str:
    first, second = (math.floor(10 * t.fastest_peer / t.ours) / 10 for t in (fast, identical))
    texts = [f"{ratio:.{int(ratio < 10)}f}" for ratio in (first, second)]
    mark = "°" if fast.fastest_peer < fast.sklearn else ""
    return (texts[0] if first >= AIM else f"**{texts[0]}**") + f" / {texts[1]}{mark}"
