"""A filter that predicts each message and then learns it, beside river and scikit-learn."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from river import naive_bayes as river
from sklearn import naive_bayes

import mojolearn
from benchmarks import data
from benchmarks.timing import duration

WIDTH, SEEN, TIMED = 2**20, 2000, 400  # hashed words; messages learned first; messages timed
SECONDS = 0.7  # after which a slow contender has shown enough
# (class, parameters, messages a step, the peer and the speed-up to reach)
FILTERS: list[tuple[str, dict[str, bool], int, str, int]] = [
    ("MultinomialNB", {}, 1, "river", 2),
    ("ComplementNB", {}, 1, "river", 2),
    ("MultinomialNB", {}, 16, "river", 2),
    ("ComplementNB", {"norm": True}, 1, "scikit-learn", 10),
    ("BernoulliNB", {}, 1, "scikit-learn", 10),
]


def measure(selected: Callable[[str], bool]) -> Iterator[dict[str, Any]]:
    for (name, parameters, size, peer, wanted), n_classes in product(FILTERS, (2, 20)):
        if not selected(name):
            continue
        X, y = data.words(SEEN + TIMED * size, WIDTH, n_classes, length=16)
        steps = [(X[i : i + size], y[i : i + size]) for i in range(SEEN, len(y), size)]
        ours, theirs = (getattr(m, name)(**parameters) for m in (mojolearn, naive_bayes))
        times = {
            "Ours": _loop(_step_of(ours.fit(X[:SEEN], y[:SEEN])), steps, np.inf),
            "river": None if parameters else _time_river(name, X[:SEEN], y[:SEEN], steps),
            "scikit-learn": _loop(_step_of(theirs.fit(X[:SEEN], y[:SEEN])), steps, SECONDS),
        }
        expected = theirs.fit(X, y).predict_proba(X[:50])
        np.testing.assert_allclose(ours.predict_proba(X[:50]), expected, atol=1e-4)
        ratio = (times[peer] or 0) / (times["Ours"] or np.inf)
        yield {
            "Model": name.removesuffix("NB") + (", norm" if parameters else ""),
            "Classes": n_classes,
            "Messages a step": size,
            **{contender: duration(seconds) for contender, seconds in times.items()},
            "Ratio": f"{ratio:.1f}x {peer}",
            "Target": f"{wanted}x",
            "Verdict": "met" if ratio >= wanted else "**short**",
        }


def _step_of(model: Any) -> Callable[[Any, Any], object]:
    return lambda X, y: (model.predict_proba(X), model.partial_fit(X, y))


def _loop(step: Callable[[Any, Any], object], steps: Sequence[data.Data], limit: float) -> float:
    """The median time of a step."""
    times, end = list[float](), time.perf_counter() + limit
    for X, y in steps:
        start = time.perf_counter()
        step(X, y)
        times.append(time.perf_counter() - start)
        if start > end and len(times) >= 5:
            break
    return statistics.median(times)


def _time_river(name: str, X: Any, y: Any, steps: list[data.Data]) -> float:
    """It gets each message as the dictionary that it wants, made beforehand."""

    def messages(X: Any) -> list[dict[int, float]]:
        rows = zip(
            np.split(X.indices, X.indptr[1:-1]), np.split(X.data, X.indptr[1:-1]), strict=True
        )
        return [dict(zip(words.tolist(), counts.tolist(), strict=True)) for words, counts in rows]

    def learn(batch: list[dict[int, float]], labels: list[int]) -> None:
        for message, label in zip(batch, labels, strict=True):
            model.learn_one(message, label)

    def step(batch: list[dict[int, float]], labels: list[int]) -> None:
        for message in batch:
            model.predict_proba_one(message)
        learn(batch, labels)

    model = getattr(river, name)()
    learn(messages(X), y.tolist())
    return _loop(step, [(messages(X), y.tolist()) for X, y in steps], SECONDS)
