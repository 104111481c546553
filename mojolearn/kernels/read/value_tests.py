"""Tests of which values are accepted. Each works on a scalar, a vector or a NumPy array."""

from collections.abc import Callable

import numpy as np

from mojolearn.kernels.compiler import inlined
from mojolearn.kernels.simd.lanes import Vector

type Accepts = Callable[[Vector], Vector]


@inlined
def is_finite(value: Vector) -> Vector:
    return value - value == 0


@inlined
def is_binary(value: Vector) -> Vector:
    return (value == 0) | (value == 1)


@inlined
def is_count(value: Vector) -> Vector:
    return value >= value - value  # which is 0 if the value is finite, and NaN if not


@inlined
def is_code(value: Vector) -> Vector:
    return is_count(value) & (np.floor(value) == value)
