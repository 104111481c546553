"""Memory, growth and start-up."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from scipy import sparse

import mojolearn
from benchmarks import data
from benchmarks.targets import WORKLOADS
from benchmarks.timing import duration, peak_bytes, timed

Rows = Iterator[dict[str, Any]]

FIRST_PREDICTION = """
import time, numpy as np
from {module} import BernoulliNB
X, y, start = np.eye({rows}, 20, dtype=np.float32), np.arange({rows}) % 2, time.perf_counter()
BernoulliNB().fit(X, y).predict_proba(X)
print(time.perf_counter() - start)
"""


def memory(selected: Callable[[str], bool]) -> Rows:
    for name, description, make, targets in WORKLOADS:
        if not selected(f"{name} {description}") or "fit" not in targets:
            continue
        X, y = make()
        size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
        model, tenth = getattr(mojolearn, name)().fit(X, y), X.shape[0] // 10
        model.predict_proba(X)
        fit, predict = partial(model.fit, X, y), partial(model.predict_proba, X)
        row = {"Model, data": f"{name.removesuffix('NB')}, {description}"}
        row["X"] = f"{size / 1e6:.0f} MB"
        for heading, call in [("fit", fit), ("First prediction", predict), ("Later", predict)]:
            row[heading] = f"{peak_bytes(call) / size:.1%}"
        few = X[:tenth]
        growth = (
            timed(fit).seconds / timed(partial(model.fit, few, y[:tenth])).seconds,
            timed(predict).seconds / timed(partial(model.predict_proba, few)).seconds,
        )
        yield row | {"Time for 10x the rows (fit, predict)": "{:.1f}x, {:.1f}x".format(*growth)}


def vocabulary(selected: Callable[[str], bool]) -> Rows:
    for size in (10_000, 100_000, 1_000_000):
        X, y = data.words(2000, size, 20, length=40)
        row = {"Words": f"{size:,}"}
        for name in filter(selected, ["BernoulliNB", "MultinomialNB", "ComplementNB"]):
            model = getattr(mojolearn, name)().fit(X, y)
            batch = timed(partial(model.partial_fit, X[:256], y[:256])).seconds
            query = timed(partial(model.predict_proba, X[:1])).seconds
            row[f"{name.removesuffix('NB')}: batch, one row"] = (
                f"{duration(batch)}, {duration(query)}"
            )
        yield row


def _new_process(module: str, cache: str, rows: int = 20) -> tuple[float, float]:
    """Seconds for the whole process, and for its fit and prediction alone."""
    start = time.perf_counter()
    script = FIRST_PREDICTION.format(module=module, rows=rows)
    environment = {"NUMBA_CACHE_DIR": cache}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | environment)
    return time.perf_counter() - start, float(printed)


def startup(selected: Callable[[str], bool]) -> Rows:
    with tempfile.TemporaryDirectory() as cache:
        with_product = _new_process("mojolearn", cache, rows=1000)[1]
    with tempfile.TemporaryDirectory() as cache:
        compiling = _new_process("mojolearn", cache)[1]
        ours, theirs = (
            statistics.median(_new_process(module, cache)[0] for _ in range(5))
            for module in ("mojolearn", "sklearn.naive_bayes")
        )
    for what, seconds, target in [
        ("First-ever Bernoulli fit and prediction, compiling: 20 rows", compiling, 5),
        ("The same for 1,000 rows, which compiles the product too", with_product, 5),
        (f"New process to first prediction, after scikit-learn's {theirs:.2f} s", ours - theirs, 1),
    ]:
        verdict = "met" if seconds <= target else "**short**"
        yield {"": what, "Time": f"{seconds:.2f} s", "Target": f"{target} s", "Verdict": verdict}
