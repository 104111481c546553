"""An estimator holds one fitted model. How that is built, pickled, copied and cloned."""

import copy
import os
import threading
from abc import ABCMeta, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.metadata_routing import AutoRequestMixin, MetadataRequest

from mojolearn.core.fitted_model import FittedModel, Learned
from mojolearn.core.modes import checked_mode, numeric_mode
from mojolearn.core.read_only import read_only
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.parameters import Parameters
from mojolearn.statistics.additive import Plain, Statistics

FORMAT = 2  # format 1 is read too
# Set by an import from scikit-learn, and by no constructor. Format 1 has it among the statistics.
INHERITED = "inherited_epsilon"


class Storable[Model: FittedModel](AutoRequestMixin, BaseEstimator, metaclass=ABCMeta):
    """The stored state is scikit-learn's own, plus a format number, a mode and the fitted model."""

    _statistics: ClassVar[type[Statistics]]
    _fitted: Model | None = None
    _carried_mode: str | None = None  # the sender's, for an unfitted estimator in a worker

    @abstractmethod
    def _checked_parameters(self, classes: Labels, n_features: int) -> Parameters: ...

    @abstractmethod
    def _build(self, learned: Learned, chosen: Parameters) -> Model:
        """Every fitted model is built here."""

    def _turn(self) -> threading.RLock:
        """Threads train one at a time, or each would build on a model without the other's batch.

        A forked child gets a lock of its own, since nobody there would release its parent's.
        """
        locks: dict[int, threading.RLock] = self.__dict__.setdefault("_locks", {})
        return locks.setdefault(os.getpid(), threading.RLock())

    def __getstate__(self) -> Plain:
        state = dict(super().__getstate__())
        model = state.pop("_fitted", None)
        for name in ("_carried_mode", "_locks"):
            state.pop(name, None)
        requests = _plain_requests(state.pop("_metadata_request", None))
        return state | {
            "_format": FORMAT,
            "_requests": requests,
            "_mode": None if model else mode_of_next_fit(self),
            "_fitted": model and _to_plain(model),
        }

    def __setstate__(self, state: Plain) -> None:
        state = dict(state)
        if (stored := state.pop("_format", None)) not in (1, FORMAT):
            raise ValueError(
                f"This model was stored in format {stored}, and the newest that this version of "
                f"mojolearn reads is {FORMAT}. Upgrade mojolearn to open a newer format."
            )
        mode, model = state.pop("_mode"), state.pop("_fitted")
        # Format 1 holds scikit-learn's own object, whose insides change between its versions.
        requests = state.pop("_requests", _plain_requests(state.pop("_metadata_request", None)))
        if model:
            state["_fitted"] = self._build(*_from_plain(model, self._statistics))
        else:
            state["_carried_mode"] = checked_mode(mode, "The stored mode")
        super().__setstate__(state)
        with config_context(enable_metadata_routing=True, enable_metadata_auto_requests=False):
            for method, aliases in requests.items():
                getattr(self, f"set_{method}_request")(**aliases)

    def _twin(self, state: Plain) -> Self:
        """A copy stays in this process, so it goes on following this process's default mode."""
        twin: Self = object.__new__(type(self))
        twin.__setstate__(state)
        twin._carried_mode = self._carried_mode
        return twin

    def __copy__(self) -> Self:
        return self._twin(self.__getstate__())

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self._twin(copy.deepcopy(self.__getstate__(), memo))

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        if self._carried_mode:
            twin._carried_mode = self._carried_mode
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None


def fitted_model[Model: FittedModel](estimator: Storable[Model]) -> Model:
    if estimator._fitted is None:
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet: call fit first.")
    return estimator._fitted


def fitted_with[Estimator: Storable[Any]](
    estimator: Estimator, learned: Learned, **inherited: float
) -> Estimator:
    """Fit the estimator, with its own parameters, on what was learned elsewhere."""
    chosen = estimator._checked_parameters(learned.classes, learned.statistics.n_features)
    model = estimator._build(learned, chosen | inherited)
    model.check()
    estimator._fitted = model
    return estimator


def constructor_arguments(model: FittedModel) -> Parameters:
    return {name: value for name, value in model.parameters.items() if name != INHERITED}


def mode_of_next_fit(estimator: Storable[Any]) -> str:
    return estimator._carried_mode or numeric_mode()


def with_mode_fixed[Estimator: Storable[Any]](estimator: Estimator) -> Estimator:
    """An unfitted clone that keeps the present mode, wherever and whenever it is fitted."""
    twin: Estimator = clone(estimator)
    twin._carried_mode = mode_of_next_fit(estimator)
    return twin


def _plain_requests(routing: MetadataRequest | None) -> dict[str, Plain]:
    """For each method, the arguments of the user's calls to `set_fit_request` and the like."""
    found: dict[str, Plain] = {}
    for method, request in vars(routing).items() if routing is not None else ():
        chosen = getattr(request, "_explicit_requests", ())  # only this tells a chosen None
        for name, alias in getattr(request, "requests", {}).items():
            if alias is not None or name in chosen:
                found.setdefault(method, {})[name] = alias
    return found


def _to_plain(model: FittedModel) -> Plain:
    with model.held():
        statistics = {name: read_only(v) for name, v in model.statistics.to_plain().items()}
    parameters = dict(model.parameters)
    if INHERITED in parameters:
        statistics[INHERITED] = parameters.pop(INHERITED)
    return {
        "parameters": parameters,
        "classes": model.classes,
        "feature_names": model.feature_names,
        "n_features": model.n_features,
        "mode": model.mode,
        "history": statistics.pop("history", None),  # optional, and unknown to version 0.1
        "statistics": statistics,
    }


def _from_plain(plain: Plain, kind: type[Statistics]) -> tuple[Learned, Parameters]:
    classes, mode = np.array(plain["classes"]), checked_mode(plain["mode"], "The stored mode")
    statistics = kind.from_plain(
        plain["statistics"] | {"history": plain.get("history")}, len(classes), plain["n_features"]
    )
    parameters = dict(plain["parameters"])
    if (epsilon := plain["statistics"].get(INHERITED)) is not None:
        parameters[INHERITED] = epsilon
    return Learned(classes, plain["feature_names"], mode, statistics), parameters
