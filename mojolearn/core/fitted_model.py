"""What every fitted model has: its classes, a prior and statistics.

Training builds a new one and swaps it in whole, so a failed call changes nothing. Only a small
batch is added in place, and only while nobody is reading the statistics.
"""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from mojolearn.core.priors import Prior
from mojolearn.engine import Result
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.parameters import Parameters
from mojolearn.statistics.additive import Statistics

# Held while a batch is added in place, which takes milliseconds at most. One lock serves all
# models, so that a fork can wait for it and no child inherits half a batch.
_in_place = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_in_place.acquire,
        after_in_parent=_in_place.release,
        after_in_child=_in_place.release,
    )


class _Readers(list[None]):
    def __enter__(self) -> None:
        with _in_place:
            self.append(None)

    def __exit__(self, *error: object) -> None:
        self.pop()


class Learned(NamedTuple):
    """All that a model takes from its training, whatever its parameters."""

    classes: Labels
    feature_names: AnyArray | None
    mode: str
    statistics: Any  # of the estimator's own kind


class FittedModel(ABC):
    classes: Labels
    statistics: Statistics

    def __init__(self, learned: Learned, parameters: Parameters, prior: Prior) -> None:
        self.learned = learned
        self.classes, self.feature_names, self.mode, self.statistics = learned
        self.n_features: int = self.statistics.n_features
        self.parameters = parameters  # as they were at the last training call
        self.prior = prior
        self._derived: dict[str, Any] = {}
        self._readers = _Readers()

    @abstractmethod
    def predict(self, X: Any, result: Result) -> AnyArray: ...

    def check(self) -> None:
        """Refuse statistics that could not be scored rightly."""
        if not self.statistics.is_finite():
            raise ValueError("The statistics overflow float64: scale X or sample_weight down.")

    def prior_scores(self) -> FloatArray:
        return self.derived("prior", lambda _: self.prior.scores(self.statistics.class_count))

    def require_data(self) -> None:
        if not np.count_nonzero(self.statistics.class_count):
            raise ValueError(
                "The model has no data: every row had a sample_weight of zero, or was forgotten."
            )

    # Reading while another thread trains

    def held(self) -> _Readers:
        """In a `with` block, keep the statistics as they are. Training then works on a copy."""
        return self._readers

    def derived[Derived](self, name: str, derive: Callable[[Self], Derived]) -> Derived:
        """derive(self), kept until the statistics change."""
        value: Derived | None = self._derived.get(name)
        if value is None:
            with self._readers:
                value = self._derived[name] = derive(self)
        return value

    def in_place(self, change: Callable[..., bool], *arguments: object) -> bool:
        """Call `change`, unless somebody is reading. Return whether the change was made."""
        with _in_place:
            if self._readers:
                return False
            self._derived.clear()
            return change(*arguments)


def overdrawn(label: object, what: str) -> ValueError:
    return ValueError(
        f"Cannot forget more than was learned: these rows do not fit the counts of class "
        f"{label} in {what}. Pass rows, labels and weights as they were learned."
    )
