"""Bayes' rule in mpmath, one number at a time: the check on the oracle itself.

Each file in `models/` states its own score once more, in these terms.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import mpmath
import numpy as np
from mpmath import fsum, mpf

from conformance.arithmetic.bounds import Array

Number = Any  # mpmath has no types
Rows = list[tuple[Number, list[Number]]]  # (weight, values)


class Training(NamedTuple):
    """The rows of positive weight, as one class sees them."""

    own: Rows
    others: Rows
    log_prior: Number
    parameters: Mapping[str, Any]

    def alpha(self, j: int) -> Number:
        alpha = self.parameters.get("alpha", 1.0)
        return mpf(alpha[j] if np.ndim(alpha) else alpha)


Score = Callable[[Training, list[Number]], Number]


def weight(rows: Rows) -> Number:
    return fsum(each for each, _ in rows)


def posteriors(
    score: Score,
    X: Array,
    y: Array,
    weights: Array | None,
    queries: Array,
    digits: int = 80,
    classes: Array | None = None,
    **parameters: Any,
) -> tuple[Array, Array]:
    """The joint scores and the probabilities, rounded to float64 at the very end."""
    weights = np.ones(len(y)) if weights is None else weights
    classes = np.unique(y) if classes is None else classes
    given = parameters.get("class_prior", parameters.get("priors"))
    with mpmath.workdps(digits):
        rows = [(mpf(w), [mpf(x) for x in row]) for w, row in zip(weights, X.tolist(), strict=True)]
        by_class = []
        for c, label in enumerate(classes):
            own = [row for row, other in zip(rows, y, strict=True) if other == label and row[0]]
            others = [row for row, other in zip(rows, y, strict=True) if other != label and row[0]]
            learned = weight(own) / weight(rows)
            prior = learned if parameters.get("fit_prior", True) else mpf(1) / len(classes)
            prior = prior if given is None else mpf(given[c])
            by_class.append(Training(own, others, mpmath.log(prior), parameters))
        joint = [[score(t, [mpf(v) for v in x]) for t in by_class] for x in queries.tolist()]
        odds = [[mpmath.exp(max(s - max(row), -2000)) for s in row] for row in joint]
        proba = [[value / fsum(row) for value in row] for row in odds]
        return np.array(joint, dtype=float), np.array(proba, dtype=float)
