"""The textbook formulas in mpmath, one number at a time: the check on the oracle itself."""

from typing import Any

import mpmath
import numpy as np
from mpmath import fsum, log, mpf

from conformance.harness.data import Array

Rows = list[tuple[Any, list[Any]]]  # (weight, values)


def posteriors(
    model: str, X: Array, y: Array, weights: Any, queries: Array, digits: int = 80, **given: Any
) -> tuple[Array, Array]:
    """The joint scores and the probabilities, rounded to float64 at the very end."""
    with mpmath.workdps(digits):
        weights = np.ones(len(y)) if weights is None else weights
        rows = [(mpf(w), [mpf(x) for x in row]) for w, row in zip(weights, X.tolist(), strict=True)]
        classes = np.unique(y)
        everything = [row for row in rows if row[0]]
        joint = [[mpf(0)] * len(classes) for _ in queries]
        for c, label in enumerate(classes):
            own = [row for row, other in zip(rows, y, strict=True) if other == label and row[0]]
            rest = [row for row, other in zip(rows, y, strict=True) if other != label]
            priors = given.get("class_prior", given.get("priors"))
            learned = _weight(own) / _weight(everything)
            prior = learned if given.get("fit_prior", True) else mpf(1) / len(classes)
            prior = prior if priors is None else mpf(priors[c])
            for scores, query in zip(joint, queries.tolist(), strict=True):
                x = [mpf(value) for value in query]
                if model == "ComplementNB":
                    scores[c] = _complement(rest, x, given)
                else:
                    scores[c] = log(prior) + LIKELIHOODS[model](own, everything, x, given)
        odds = [[mpmath.exp(max(s - max(row), -2000)) for s in row] for row in joint]
        proba = [[value / fsum(row) for value in row] for row in odds]
        return np.array(joint, dtype=float), np.array(proba, dtype=float)


def _weight(rows: Rows) -> Any:
    return fsum(weight for weight, _ in rows)


def _alpha(given: dict[str, Any], j: int) -> Any:
    alpha = given.get("alpha", 1.0)
    return mpf(alpha[j] if np.ndim(alpha) else alpha)


def _bernoulli(own: Rows, everything: Rows, x: list[Any], given: dict[str, Any]) -> Any:
    threshold, total = given.get("binarize") or 0, mpf(0)
    for j, value in enumerate(x):
        alike = [row for row in own if (row[1][j] > threshold) == (value > threshold)]
        total += log((_weight(alike) + _alpha(given, j)) / (_weight(own) + 2 * _alpha(given, j)))
    return total


def _log_shares(rows: Rows, n: int, given: dict[str, Any]) -> list[Any]:
    counts = [fsum(w * values[j] for w, values in rows) + _alpha(given, j) for j in range(n)]
    return [log(count / fsum(counts)) for count in counts]


def _multinomial(own: Rows, everything: Rows, x: list[Any], given: dict[str, Any]) -> Any:
    return mpmath.fdot(x, _log_shares(own, len(x), given))


def _complement(rest: Rows, x: list[Any], given: dict[str, Any]) -> Any:
    logs = _log_shares(rest, len(x), given)
    return mpmath.fdot(x, logs) / (fsum(logs) if given.get("norm") and len(x) > 1 else -1)


def _categorical(own: Rows, everything: Rows, x: list[Any], given: dict[str, Any]) -> Any:
    least = given.get("min_categories")
    least, total = np.broadcast_to(1 if least is None else least, len(x)).tolist(), mpf(0)
    for j, code in enumerate(x):
        size = max(least[j], *(values[j] + 1 for _, values in everything))
        if code < size:
            count = _weight([row for row in own if row[1][j] == code])
            total += log((count + _alpha(given, j)) / (_weight(own) + size * _alpha(given, j)))
    return total


def _moments(rows: Rows, j: int) -> tuple[Any, Any]:
    mean = fsum(w * values[j] for w, values in rows) / _weight(rows)
    return mean, fsum(w * (values[j] - mean) ** 2 for w, values in rows) / _weight(rows)


def _gaussian(own: Rows, everything: Rows, x: list[Any], given: dict[str, Any]) -> Any:
    if not own:
        return -mpmath.inf
    largest = max(_moments(everything, j)[1] for j in range(len(x)))
    total = mpf(0)
    for j, value in enumerate(x):
        mean, variance = _moments(own, j)
        variance += given.get("var_smoothing", 1e-9) * largest
        total -= (log(2 * mpmath.pi * variance) + (value - mean) ** 2 / variance) / 2
    return total


LIKELIHOODS = {
    "BernoulliNB": _bernoulli,
    "MultinomialNB": _multinomial,
    "CategoricalNB": _categorical,
    "GaussianNB": _gaussian,
}
