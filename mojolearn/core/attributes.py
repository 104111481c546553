"""Fitted attributes. Predictions would ignore a write to one, so it raises instead."""

from collections.abc import Callable
from typing import Any, NoReturn

from mojolearn.core.fitted_model import FittedModel
from mojolearn.core.read_only import read_only
from mojolearn.core.storage import Storable, fitted_model
from mojolearn.engine import keeping_subnormals


def fitted_attribute[Model: FittedModel](
    derive: Callable[[Any, Model], object],
) -> property:
    """A read-only property of an estimator, derived from its fitted model on first use."""
    name = derive.__name__

    @keeping_subnormals
    def get(estimator: Storable[Model]) -> object:
        return fitted_model(estimator).derived(
            name, lambda model: read_only(derive(estimator, model))
        )

    def refuse(estimator: object, value: object = None) -> NoReturn:
        raise AttributeError(f"{name} is read-only: change the parameters or data and train again.")

    return property(get, refuse, refuse, derive.__doc__)
