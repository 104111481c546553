"""A model's fitted state: one record, swapped whole, so a failed call changes nothing.

Only a small batch is added in place, and only while nobody is reading the statistics.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.parameters import Parameters
from mojolearn.kernels.subnormals import keeping_subnormals
from mojolearn.modes import checked_mode
from mojolearn.statistics.base import Statistics, frozen

S = TypeVar("S", bound=Statistics)

# Held while a batch is added in place, which takes milliseconds at most. One lock serves all
# models, so that a fork can wait for it and no child inherits half a batch.
in_place = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=in_place.acquire, after_in_parent=in_place.release, after_in_child=in_place.release
    )


@dataclass(frozen=True)
class Fitted(Generic[S]):
    parameters: Parameters  # as they were at the last training call
    classes: NDArray[Any]
    feature_names: NDArray[Any] | None
    mode: str
    statistics: S
    derived: dict[str, Any] = field(default_factory=dict, init=False)  # built on first use
    readers: list[None] = field(default_factory=list, init=False)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the statistics as they are. Training meanwhile works on a copy."""
        with in_place:
            self.readers.append(None)
        try:
            yield
        finally:
            self.readers.pop()

    def to_plain(self) -> dict[str, Any]:
        """The fitted part of stored format 1: built-in values and arrays only."""
        with self.held():
            statistics = {name: read_only(v) for name, v in self.statistics.to_plain().items()}
        return {
            "parameters": self.parameters,
            "classes": self.classes,
            "feature_names": self.feature_names,
            "n_features": self.statistics.n_features,
            "mode": self.mode,
            "statistics": statistics,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any], kind: type[S]) -> Self:
        classes, mode = np.array(plain["classes"]), checked_mode(plain["mode"], "The stored mode")
        statistics = kind.from_plain(plain["statistics"], len(classes), plain["n_features"])
        return cls(plain["parameters"], classes, plain["feature_names"], mode, statistics)


def fitted_attribute(derive: Callable[[Any, Any], Any]) -> Any:
    """A read-only property, derived from the fitted state on first use.

    Predictions come from the statistics, so a write here would be ignored. It raises instead.
    """
    name = derive.__name__

    @keeping_subnormals
    def get(model: Any) -> Any:
        fitted = model._require_fitted()
        with fitted.held():
            if name not in fitted.derived:
                fitted.derived[name] = read_only(derive(model, fitted))
            return fitted.derived[name]

    def refuse(model: Any, value: object = None) -> NoReturn:
        raise AttributeError(f"{name} is read-only: change the parameters or data and train again.")

    return property(get, refuse, refuse, derive.__doc__)


def read_only(value: Any) -> Any:
    if isinstance(value, list):
        return ReadOnlyList(map(read_only, value))
    if isinstance(value, np.ndarray):
        if isinstance(value.base, np.ndarray) and value.base.flags.owndata:
            frozen(value.base)
        return frozen(value).view()  # a view's flag cannot be switched back on
    return value


class ReadOnlyList(list[Any]):
    """A list, as scikit-learn has, whose items cannot be replaced. A copy is an ordinary list."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("A fitted attribute is read-only.")

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
