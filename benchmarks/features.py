"""merge, explanations, exchange and Dask."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from sklearn import naive_bayes

import mojolearn
import mojolearn.dask
from benchmarks import data
from benchmarks.timing import duration, timed

WORKER_MEMORY = 600 * 10**6


def features(selected: Callable[[str], bool]) -> Iterator[dict[str, Any]]:
    for name, description, make in [
        ("MultinomialNB", "CSR 50k x 100k x 20", partial(data.words, 50_000, 100_000, 20)),
        ("BernoulliNB", "float32 100k x 784 x 10", partial(data.ones, 100_000, 784, 10)),
        ("GaussianNB", "float32 500k x 100 x 10", partial(data.normal, 500_000, 100, 10)),
    ]:
        if selected(f"{name} {description}"):
            label = f"{name.removesuffix('NB')}, {description}"
            yield {"Model, data": label} | _time_features(name, *make())


def _time_features(name: str, X: Any, y: Any) -> dict[str, str]:
    kind, step = getattr(mojolearn, name), X.shape[0] // 4
    model, theirs, row = kind().fit(X, y), getattr(naive_bayes, name)().fit(X, y), X[:1]
    parts = [slice(first, first + step) for first in range(0, X.shape[0], step)]
    shards = [kind().fit(X[rows], y[rows]) for rows in parts]
    lazy = da.concatenate([da.from_array(X[rows], -1, name=False) for rows in parts])
    calls = {
        "fit": lambda: kind().fit(X, y),
        "merge of 4": lambda: mojolearn.merge(shards),
        "dask.fit": lambda: mojolearn.dask.fit(kind(), lazy, y),
        "dask.predict": lambda: mojolearn.dask.predict(model, lazy).compute(),
        "explain": lambda: model.explain(row),
        "contributions, 1k rows": lambda: model.contributions(X[:1000]),
        "top_features": getattr(model, "top_features", None),
        "from_sklearn": lambda: mojolearn.from_sklearn(theirs),
        "to_sklearn": model.to_sklearn,
    }
    times = {heading: timed(call) for heading, call in calls.items() if call}
    for heading in ("merge of 4", "dask.fit", "to_sklearn"):
        found = times[heading].result.predict_proba(row)
        np.testing.assert_allclose(found, model.predict_proba(row), atol=1e-4)
    return {h: duration(times[h].seconds) if h in times else "" for h in calls}


def cluster(selected: Callable[[str], bool]) -> Iterator[dict[str, Any]]:
    """Fit on far more data than the workers may hold. Each chunk is generated where it is used."""
    rng = da.random.default_rng(0)
    X = rng.random((20_000_000, 100), chunks=(100_000, -1), dtype=np.float32)
    y = rng.integers(10, size=len(X), chunks=100_000)
    for n_workers in sorted({1, mojolearn.num_threads()}):
        settings = {"memory_limit": WORKER_MEMORY, "host": "127.0.0.1", "dashboard_address": None}
        with (
            LocalCluster(n_workers=n_workers, threads_per_worker=1, **settings) as local,
            Client(local),
        ):
            mojolearn.dask.fit(mojolearn.GaussianNB(), X.blocks[:8], y.blocks[:8])  # imports
            start = time.perf_counter()
            model = mojolearn.dask.fit(mojolearn.GaussianNB(), X, y)
            seconds = time.perf_counter() - start
        np.testing.assert_equal(model.class_count_.sum(), len(X))
        np.testing.assert_allclose(model.var_, 1 / 12, rtol=0.01)
        yield {
            "Workers": n_workers,
            "Memory limit of each": f"{WORKER_MEMORY / 1e9:g} GB",
            "X": f"{X.nbytes / 1e9:g} GB",
            "Gaussian dask.fit": duration(seconds),
        }
