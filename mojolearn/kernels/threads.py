"""Serial kernels on an ordinary thread pool.

Numba's own threading layers abort on concurrent calls or kill forked children.
"""

import contextlib
import itertools
import numbers
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Step = TypeVar("Step")

MOST_THREADS = 1024
WORK_PER_THREAD = 1 << 18  # values; waking a thread for fewer costs more than it saves
WORK_PER_STEP = 1 << 23  # values; a few milliseconds, so that Ctrl-C is seen promptly

# Read once, as OpenMP does: starting a Dask cluster sets it to 1 in the client's process too.
_OPENMP_THREADS = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
_chosen: int | None = None
_pool: ThreadPoolExecutor


def num_threads() -> int:
    """Return the number of threads that one call may use.

    It is the value given to `set_num_threads`, else ``MOJOLEARN_NUM_THREADS``, else
    ``OMP_NUM_THREADS`` as it was at import, else the number of available CPUs.
    """
    if _chosen:
        return _chosen
    if own := os.environ.get("MOJOLEARN_NUM_THREADS", "").strip():
        return _checked(int(own) if own.isdecimal() else own, "MOJOLEARN_NUM_THREADS")
    if _OPENMP_THREADS.isdecimal() and int(_OPENMP_THREADS) > 0:
        return min(int(_OPENMP_THREADS), MOST_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def set_num_threads(n: int | None) -> int | None:
    """Set the number of threads that one call may use. Results do not depend on it.

    Parameters
    ----------
    n : int or None
        From 1 to 1024, or None for the default described in `num_threads`.

    Returns
    -------
    int or None
        The previous setting.
    """
    global _chosen
    previous, _chosen = _chosen, None if n is None else _checked(n, "The number of threads")
    return previous


def _checked(n: object, name: str) -> int:
    if not isinstance(n, numbers.Integral) or not 1 <= int(n) <= MOST_THREADS:
        raise ValueError(f"{name} must be a whole number from 1 to {MOST_THREADS}; got {n!r}.")
    return int(n)


def threads_for(work: int) -> int:
    """How many threads are worth waking to handle `work` values."""
    return 1 if work < 2 * WORK_PER_THREAD else min(num_threads(), work // WORK_PER_THREAD)


def split(first: int, last: int, parts: int) -> list[tuple[int, int]]:
    """Cut a range into nearly equal, non-empty ranges."""
    size = last - first
    parts = max(1, min(parts, size))
    return [(first + size * i // parts, first + size * (i + 1) // parts) for i in range(parts)]


def run(work: Callable[[Step], object], chains: Sequence[Iterable[Step]], n_threads: int) -> None:
    """Do each chain's steps in order, and different chains at the same time.

    After an error or Ctrl-C no new step starts. The calling thread works too, so a busy pool
    delays nobody.
    """
    if min(n_threads, len(chains)) == 1:
        for step in itertools.chain(*chains):
            work(step)
        return
    waiting = list(reversed(chains))
    stop = threading.Event()

    def drain() -> None:
        try:
            while True:
                try:
                    chain = waiting.pop()
                except IndexError:
                    return
                for step in chain:
                    if stop.is_set():
                        return
                    work(step)
        except BaseException:
            stop.set()
            raise

    helpers: list[Future[None]] = []
    try:
        with contextlib.suppress(RuntimeError):  # no new threads, as at exit: work alone
            for _ in range(min(n_threads, len(chains)) - 1):
                helpers.append(_pool.submit(drain))
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        stop.set()


def sum_over_rows(fill: Callable[[int, int], int], n_rows: int, work: int) -> int:
    """Call fill(first, last) on ranges that cover the rows, in any order, and add the results."""
    if work < 2 * WORK_PER_THREAD:
        return fill(0, n_rows)
    n_threads, results = threads_for(work), list[int]()
    ranges = split(0, n_rows, n_threads * (1 + work // (n_threads * WORK_PER_STEP)))
    run(lambda rows: results.append(fill(*rows)), [[rows] for rows in ranges], n_threads)
    return sum(results)


def _renew_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="mojolearn")


_renew_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_pool)  # a child inherits the pool but no threads
