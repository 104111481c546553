"""Constructor arguments -> plain values that no later change by the caller can reach."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mojolearn.inputs import labels
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray, refuse_masked

Parameters = dict[str, Any]
type Priors = ArrayLike | Mapping[Any, float] | None
BOOLS = bool, np.bool_


def differences(first: Parameters, second: Parameters) -> list[str]:
    """The names of the parameters that differ."""
    return [
        name
        for name, value in first.items()
        if value is not second[name] and not np.array_equal(value, second[name])
    ]


def real_array(values: object, name: str) -> FloatArray:
    refuse_masked(values, name)
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            return array.astype(np.float64, copy=False)
    except TypeError, ValueError, OverflowError:
        pass
    raise ValueError(f"{name} must hold real numbers; got {values!r:.80}.")


def flag(value: object, name: str) -> bool:
    if not isinstance(value, BOOLS):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def number(value: object, name: str, least: float = -math.inf) -> float:
    """A finite Python number. Integers stay integers, to be compared exactly."""
    if not isinstance(value, numbers.Real) or not math.isfinite(real_array(value, name)):
        raise ValueError(f"{name} must be a finite number; got {value!r}.")
    if value < least:
        raise ValueError(f"{name} must be at least {least}; got {value!r}.")
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def alpha(value: object, n_features: int | None) -> float | FloatArray:
    """A positive number or, if `n_features` is given, one for each feature."""
    if type(value) is float and 0 < value < math.inf:  # a live filter checks it for every message
        return value
    values = real_array(value, "alpha")
    if values.ndim and values.shape != (n_features,):
        wanted = f" or an array of {n_features}, one per feature" if n_features else ""
        raise ValueError(f"alpha must be a number{wanted}; its shape is {values.shape}.")
    if values.min() <= 0:
        raise NotImplementedError(f"alpha must be greater than 0; got {values.min()}.")
    if not values.max() < math.inf:
        raise ValueError(f"alpha must be a finite number; got {value!r:.80}.")
    return values.copy() if values.ndim else float(values)


def priors(value: object, classes: AnyArray, name: str) -> FloatArray | None:
    if value is None:
        return None
    values, n_classes = real_array(_in_class_order(value, classes, name), name).copy(), len(classes)
    if values.shape != (n_classes,):
        raise ValueError(
            f"Number of priors must match number of classes: {name} has shape {values.shape}, "
            f"expected ({n_classes},)."
        )
    if not (values.min() >= 0 and 0 < values.max() < math.inf):
        raise ValueError(
            f"Priors must be non-negative, finite and not all zero; {name} is {values}."
        )
    return values


def _in_class_order(value: Any, classes: AnyArray, name: str) -> object:
    """A dict or a pandas Series goes by label. `value_counts` puts the commonest first."""
    if not hasattr(value, "items"):
        return value
    keys, shares = list(value.keys()), [share for _, share in value.items()]
    is_time = classes.dtype.kind in "Mm"  # pandas' own times are objects to NumPy
    distinct, codes = labels.encode(np.array(keys, classes.dtype) if is_time else keys, None, name)
    places = labels.positions(distinct, classes)[codes]
    if sorted(places.tolist()) == list(range(len(classes))):
        return [shares[i] for i in places.argsort()]
    if not isinstance(value, Mapping) and keys == list(range(len(classes))):
        return shares  # a Series that was given no labels
    raise ValueError(f"{name} has the labels {keys!r:.200}, but the classes are {classes}.")


def min_categories(value: object, n_features: int) -> int | IntArray | None:
    if value is None:
        return None
    refuse_masked(value, "min_categories")
    values = np.array(value)
    if values.shape not in [(), (n_features,)]:
        raise ValueError(
            f"'min_categories' should have shape () or ({n_features},), not {values.shape}."
        )
    if values.dtype.kind not in "iu" or not 1 <= values.min() <= values.max() < 2**63:
        raise ValueError(f"'min_categories' must hold positive integers; got {value!r:.80}.")
    return values.astype(np.int64) if values.ndim else int(values)
