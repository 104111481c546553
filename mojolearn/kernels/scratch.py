"""Working memory for kernels, which allocate nothing themselves."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mojolearn.kernels.compiler import IS_CHECKED


def aligned_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line."""
    raw = np.zeros(size * np.dtype(dtype).itemsize + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][: len(raw) - 64].view(dtype)


class Scratch[Buffers](threading.local):
    """Working memory that each thread keeps between calls, unless it is unusually large."""

    def __init__(self, allocate: Callable[[int], Buffers]) -> None:
        # In the checked build, spare room from an earlier call would hide an overrun.
        self.allocate, self.size = lru_cache(8)(allocate) if IS_CHECKED else allocate, 0

    def at_least(self, size: int) -> Buffers:
        if size > 1 << 19 or IS_CHECKED:
            return self.allocate(size)
        if size > self.size:
            self.kept, self.size = self.allocate(size), size
        return self.kept
