"""Which values each model accepts. Each test works on a scalar, a vector or a NumPy array."""

from typing import Any

import numpy as np

from mojolearn.kernels.compiler import inlined


@inlined
def is_finite(value: Any) -> Any:
    return value - value == 0


@inlined
def is_binary(value: Any) -> Any:
    return (value == 0) | (value == 1)


@inlined
def is_count(value: Any) -> Any:
    return value >= value - value  # which is 0 if the value is finite, and NaN if not


@inlined
def is_code(value: Any) -> Any:
    return is_count(value) & (np.floor(value) == value)
