"""What a NumPy array must be before a kernel reads it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def refuse_masked(values: Any, name: str) -> None:
    if np.ma.is_masked(values):
        first = np.argwhere(np.ma.getmaskarray(values))[0]
        place = ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), first, strict=False))
        raise ValueError(f"{name} has a masked value at {place}; fill it in or drop the row.")


def is_plain(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "biuf" and array.dtype.isnative and array.flags.aligned


def made_plain(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "biuf":
        kind = "Complex data" if array.dtype.kind == "c" else f"Data of type {array.dtype}"
        raise ValueError(f"{kind} not supported: X must hold real numbers or bools.")
    return np.require(array, array.dtype.newbyteorder("="), "A")
