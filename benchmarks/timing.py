"""How anything is timed, and its memory measured."""

import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import mojolearn
from mojolearn.kernels import threads

SETTLE = 0.2  # seconds at most, for the last contender's threads to stop spinning
SLOW_THE_PEERS = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}


def start_fairly() -> None:
    """Choose fast mode, in a process whose settings slow no peer."""
    if SLOW_THE_PEERS & set(os.environ):  # OpenBLAS has read them already, so start again
        clean = {name: value for name, value in os.environ.items() if name not in SLOW_THE_PEERS}
        sys.exit(subprocess.call([sys.executable, *sys.orig_argv[1:]], env=clean))
    mojolearn.set_numeric_mode("fast")


class Timed(NamedTuple):
    seconds: float
    result: Any


def timed(call: Callable[[], Any], budget: float = 0.3) -> Timed:
    """The median of at least three calls and `budget` seconds, after one warm-up call."""
    _settle()
    result, times = call(), list[float]()
    end = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return Timed(statistics.median(times), result)


def _settle() -> None:
    """Wait until this process uses no CPU."""
    for _ in range(int(SETTLE / 0.005)):
        used = time.process_time()
        time.sleep(0.005)
        if time.process_time() - used < 0.001:
            return


def one_read(X: NDArray[Any]) -> float:
    """The time of a plain threaded pass over X: NumPy's maximum of its bytes as int32."""
    n = mojolearn.num_threads()
    parts = [[part] for part in np.array_split(X.ravel(order="K").view(np.int32), 4 * n)]
    return timed(lambda: threads.run(np.max, parts, n)).seconds


def peak_bytes(call: Callable[[], Any]) -> int:
    """The most memory held at once during a call, beyond its result."""
    tracemalloc.start()
    try:
        result = call()
        return tracemalloc.get_traced_memory()[1] - getattr(result, "nbytes", 0)
    finally:
        tracemalloc.stop()


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"
