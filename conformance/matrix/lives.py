"""What may happen to a model around its training, none of which may change its answers."""

from collections.abc import Callable

import numpy as np

from conformance.adapters.driver import Step
from conformance.arithmetic.bounds import Array

# Given a number of features and of classes: X and y unlike the case's own.
type Elsewhere = Callable[[int, int], tuple[Array, Array]]


def _predict(X: Array, model: str = "judged") -> Step:
    return {"model": model, "call": "predict", "X": X}


def lived(life: str, training: list[Step], queries: Array, elsewhere: Elsewhere) -> list[Step]:
    """The steps of this life, which leave the judged model as `training` alone would."""
    first, n_features = training[0], queries.shape[1]
    classes = np.unique(np.concatenate([step["y"] for step in training]))
    # A call as large as the judged one, in case that is all that a cache looks at.
    rehearsal = _predict(queries[::-1])
    match life:
        case "refit" | "refit_smaller":
            extra = int(life == "refit_smaller")
            X, y = elsewhere(n_features + extra, len(classes) + extra)
            return [{"model": "judged", "call": "fit", "X": X, "y": y}, _predict(X), *training]
        case "continued":
            steps = [{k: v for k, v in step.items() if k != "classes"} for step in training]
            return [steps[0] | {"call": "fit"}, _predict(first["X"]), *steps[1:]]
        case "predicting":
            steps = [s | {"classes": classes[::-1]} if "classes" in s else s for s in training]
            return [*(each for s in steps for each in (s, _predict(s["X"]))), rehearsal]
        case "twins":
            X, y = elsewhere(n_features, len(classes))
            other: Step = {k: first[k] for k in ("call", "classes") if k in first}
            other |= {"model": "other", "X": X, "y": y}
            steps = [each for step in training for each in (step, other)]
            return [other, *steps, _predict(queries, "other")]
    raise ValueError(f"There is no life {life!r}.")
