"""MixedNB and WeightedNB beside the usual pipeline: impute, scale, one-hot, logistic regression."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import mojolearn
from benchmarks.table_peers import logistic
from benchmarks.timing import duration, peak_bytes, timed

Rows = Iterator[dict[str, Any]]
Selected = Callable[[str], bool]

OURS = ("MixedNB", "WeightedNB")
CALLS = ("fit", "predict_proba", "one row")
TARGETS = {"MixedNB": (10, 5, 10), "WeightedNB": (2, 5, 10)}
# Rows, numeric columns and text columns. The targets are for the first.
SHAPES = [(200_000, 17, 5), (300, 17, 5), (2000, 850, 150)]


def customers(
    n_rows: int, n_numeric: int, n_words: int, shares: Any = (0.6, 0.3, 0.1), seed: int = 0
) -> tuple[pd.DataFrame, pd.Series]:
    """Correlated columns, some skewed or whole, some with 5% of cells missing."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n_rows, p=shares)
    hidden = rng.normal(size=(n_rows, 6)) + 0.6 * rng.normal(size=(len(shares), 6))[y]
    columns: dict[str, Any] = {}
    for j in range(n_numeric + n_words):
        x = hidden @ rng.normal(size=6) / 2.5 + rng.normal(size=n_rows)
        is_missing = rng.random(n_rows) < 0.05 * (j % 4 == 1)
        if j < n_numeric:
            x = [x, np.exp(x / 2), (10 * x + 50).astype(int)][j % 3]
            columns[f"number {j}"] = np.where(is_missing, np.nan, x) if is_missing.any() else x
        else:
            n_categories = (2, 5, 8, 15, 40)[j % 5]
            words = np.array([f"kind {k}" for k in range(n_categories)], object)
            codes = np.clip((x / 6 + 0.5) * n_categories, 0, n_categories - 1).astype(int)
            columns[f"word {j}"] = np.where(is_missing, None, words[codes])
    return pd.DataFrame(columns), pd.Series(y).map("plan {}".format)


def _in_both_libraries(X: pd.DataFrame, y: pd.Series) -> dict[str, tuple[Any, Any]]:
    return {"pandas": (X, y), "Polars": (pl.from_pandas(X), pl.from_pandas(y))}


def times(model: Any, X: Any, y: Any) -> list[float]:
    fit = timed(partial(model.fit, X, y)).seconds
    everything, one = (timed(partial(model.predict_proba, rows)) for rows in (X, X[:1]))
    labels = np.asarray(y)
    right = np.mean(model.classes_[everything.result.argmax(axis=1)] == labels)
    commonest = np.unique(labels, return_counts=True)[1].max() / len(labels)
    if right <= commonest or abs(everything.result[:1] - one.result).max() > 2e-4:
        raise AssertionError(f"{model} has not learned the table.")
    return [fit, everything.seconds, one.seconds]


def speed(selected: Selected) -> Rows:
    for shape in SHAPES:
        frame, labels = customers(*shape)
        for library, (X, y) in _in_both_libraries(frame, labels).items():
            title = f"{shape[0]:,} x {X.shape[1]:,}, {library}"
            if not selected(title):
                continue
            theirs = times(logistic(frame), X, y)
            cells = dict(zip(CALLS, map(duration, theirs), strict=True))
            yield {"Table": title, "Model": "Logistic"} | cells
            for name in OURS:
                with mojolearn.using_numeric_mode("fast"):
                    ours = times(getattr(mojolearn, name)(), X, y)
                for call, own, other, target in zip(
                    CALLS, ours, theirs, TARGETS[name], strict=True
                ):
                    is_short = shape == SHAPES[0] and other / own < target
                    cells[call] = f"{duration(own)}, {other / own:.1f}x" + " **short**" * is_short
                yield {"Table": "", "Model": name} | cells


def costs(selected: Selected) -> Rows:
    """Memory is what NumPy and Python allocate, which `tracemalloc` sees."""
    frame, labels = customers(10 * SHAPES[0][0], *SHAPES[0][1:])
    for library, (many, many_labels) in _in_both_libraries(frame, labels).items():
        X, y = many[: SHAPES[0][0]], many_labels[: SHAPES[0][0]]
        size = X.estimated_size() if library == "Polars" else X.memory_usage(deep=True).sum()
        for name in (each for each in OURS if selected(f"{each} {library}")):
            model = getattr(mojolearn, name)()
            calls = partial(model.fit, X, y), partial(model.predict_proba, X)
            larger = partial(model.fit, many, many_labels), partial(model.predict_proba, many)
            growth = [
                timed(b).seconds / timed(a).seconds for a, b in zip(calls, larger, strict=True)
            ]
            yield {
                "Model": f"{name}, {library}",
                "Frame": f"{size / 1e6:.0f} MB",
                "Memory: fit, predict": ", ".join(f"{peak_bytes(c) / size:.0%}" for c in calls),
                "Time for 10x the rows": ", ".join(f"{factor:.1f}x" for factor in growth),
            }
