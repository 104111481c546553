"""What a NumPy array must be before a kernel reads it."""

from collections import deque
from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

type AnyArray = NDArray[Any]
type BoolArray = NDArray[np.bool_]
type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.int64]


def refuse_masked(values: object, name: str) -> None:
    """NumPy drops the masks of rows and values inside a list, so look there too."""
    if (first := _first_masked(values)) is not None:
        place = ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), first, strict=False))
        raise ValueError(
            f"{name} has a masked value{place and ' at '}{place}; fill it in or drop the row."
        )


def _first_masked(values: Any) -> tuple[int, ...] | None:
    if np.ma.is_masked(values):
        return tuple(np.argwhere(np.ma.getmaskarray(values))[0])
    holds_objects = isinstance(values, np.ndarray) and values.dtype == object and values.ndim
    if not (holds_objects or isinstance(values, list | tuple | deque)):
        return None
    if not any(issubclass(kind, Sized) and kind is not str for kind in set(map(type, values))):
        return None
    for i, item in enumerate(values):
        if (inner := _first_masked(item)) is not None:
            return i, *inner
    return None


def is_plain(array: AnyArray) -> bool:
    return array.dtype.kind in "biuf" and array.dtype.isnative and array.flags.aligned


def is_readable_type(dtype: np.dtype[Any]) -> bool:
    """Numba has neither float16 nor long double, except where that is float64, as on Windows."""
    return dtype.kind != "f" or dtype.itemsize in (4, 8)


def made_plain(array: AnyArray) -> AnyArray:
    if array.dtype.kind not in "biuf":
        kind = "Complex data" if array.dtype.kind == "c" else f"Data of type {array.dtype}"
        raise ValueError(f"{kind} not supported: X must hold real numbers or bools.")
    return np.require(array, array.dtype.newbyteorder("="), "A")
