"""Run what could crash an implementation, or exhaust memory, in a process of its own."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

MEMORY_CAP = 4 << 30


def isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    """function(*arguments) in a new process. A crash raises BrokenProcessPool here."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=_cap_memory) as pool:
        return pool.submit(function, *arguments).result()


def _cap_memory() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
