"""What is expected of a fitted model: the reference's values, each with its bound."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from conformance.adapters.subjects import Subject
from conformance.arithmetic.bounds import Array, Bounded, Bounds, is_whole
from conformance.arithmetic.ranking import bounded_areas
from conformance.models import MODELS

# An error beyond these is no pass, however wide its bound: of a probability, and of any other
# number relative to its size.
WIDEST_FOR_PROBABILITIES, WIDEST_RELATIVE = 1e-3, 1e-2


class Expectation(NamedTuple):
    model: str
    precision: str
    classes: Array
    quantities: dict[str, Bounded]
    label_slack: Array  # (rows, classes): how far below the best a chosen class may lie
    judged: dict[Hashable, Any]  # what was found of the values that it has been compared with
    labels: Array | None = None  # the queries' true classes, as indices
    ranking: Bounded | None = None  # each class's AUC
    ties: float = 0.0  # the share of rows that a narrow bound leaves in doubt

    def once[Found](self, name: str, arrays: list[Array], judge: Callable[[], Found]) -> Found:
        """judge(), unless these very arrays were judged before, as most batchings' are."""
        key = name, *((array.dtype, array.shape, array.tobytes()) for array in arrays)
        if key not in self.judged:
            self.judged[key] = judge()
        found: Found = self.judged[key]
        return found

    def widest(self, name: str) -> Any:
        """The widest bound that can still judge this quantity."""
        if name == "score":
            return self.ties + WIDEST_FOR_PROBABILITIES
        if name in ("predict", "predict_proba"):
            return WIDEST_FOR_PROBABILITIES
        return WIDEST_RELATIVE * np.maximum(1, abs(self.quantities[name].value))


def tolerances_for(
    subject: Subject, model: str, X: Array, y: Any, weights: Any = None, **parameters: Any
) -> Bounds:
    """The bounds around the reference, fitted once on all the data."""
    own = MODELS[model]
    fitted = own.reference(**parameters).fit(X, y, weights)
    if conventions := subject.follows(model):
        own.follow(fitted, conventions)
    return own.bounds(fitted, len(X), is_whole(weights), is_whole(X), subject.arithmetic)


def expect(bounds: Bounds, queries: Array, labels: Array | None = None) -> Expectation:
    """With the queries' labels, `score` and the ranking are expected too."""
    posterior, classes = bounds.posterior(queries), bounds.model.classes_
    quantities = bounds.attributes | posterior.quantities()
    proba, bound = quantities["predict_proba"]
    winners = posterior.logs.argmax(axis=1)
    slack = posterior.capped(bound + bound[np.arange(len(proba)), winners, None])
    quantities["predict"] = Bounded(winners, 0)
    model, precision = type(bounds.model).__name__, bounds.arithmetic.precision
    expected = Expectation(model, precision, classes, quantities, slack, judged={})
    if labels is None:
        return expected

    def in_doubt(slack: Array) -> float:
        return float(np.mean((proba.max(axis=1, keepdims=True) - proba <= slack).sum(axis=1) > 1))

    codes = classes.searchsorted(labels)
    quantities["score"] = Bounded(np.mean(winners == codes), in_doubt(slack) + 2 * bounds.u)
    ranking = bounded_areas(proba, posterior.log_range("float64"), codes)
    ties = in_doubt(np.minimum(slack, WIDEST_FOR_PROBABILITIES))
    return expected._replace(labels=codes, ranking=ranking, ties=ties)
