"""Serial kernels on an ordinary thread pool.

Numba's own threading layers abort on concurrent calls or kill forked children.
"""

import contextlib
import functools
import itertools
import numbers
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from queue import SimpleQueue
from typing import Any

import joblib

MOST_THREADS = 1024
WORK_PER_THREAD = 1 << 18  # values; waking a thread for fewer costs more than it saves
WORK_PER_STEP = 1 << 23  # values; a few milliseconds, so that Ctrl-C is seen promptly

# Read once, as OpenMP does: starting a Dask cluster sets it to 1 in the client's process too.
_OPENMP_THREADS = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
_chosen: int | None = None
_pool: _Pool


def num_threads() -> int:
    """Return the number of threads that one call may use.

    It is the value given to `set_num_threads`, else ``MOJOLEARN_NUM_THREADS``, else
    ``OMP_NUM_THREADS`` as it was at import, else the number of CPUs that this process's
    affinity and its container's quota allow.
    """
    if _chosen:
        return _chosen
    if own := os.environ.get("MOJOLEARN_NUM_THREADS", "").strip():
        return _checked(int(own) if own.isdecimal() else own, "MOJOLEARN_NUM_THREADS")
    if _OPENMP_THREADS.isdecimal() and int(_OPENMP_THREADS) > 0:
        return min(int(_OPENMP_THREADS), MOST_THREADS)
    return _available_cpus()


@functools.cache
def _available_cpus() -> int:
    return int(joblib.cpu_count())  # it knows of affinity, and of a container's quota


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


def run[Step](
    work: Callable[[Step], object], queues: Sequence[Iterable[Step]], n_threads: int
) -> None:
    """Do each queue's steps in order, and different queues at the same time.

    After an error or Ctrl-C no new step starts. The calling thread works too, so a busy pool
    delays nobody.
    """
    if min(n_threads, len(queues)) == 1:
        for step in itertools.chain(*queues):
            work(step)
        return
    job = _Job(work, list(reversed(queues)))
    try:
        _pool.ask_for_help(job, min(n_threads, len(queues)) - 1)
        job.take_part()
    finally:
        job.close()
    if job.errors:
        raise job.errors.pop()


class _Job[Step]:
    """Queues of steps that any thread may join, until the caller closes it."""

    def __init__(self, work: Callable[[Step], object], waiting: list[Iterable[Step]]) -> None:
        self.work, self.waiting = work, waiting
        self.errors: list[BaseException] = []
        self.is_stopped = False
        self.helpers: list[threading.Lock] = []  # each is held while its thread takes part

    def take_part(self) -> None:
        try:
            while steps := self._next_queue():
                for step in steps:
                    if self.is_stopped:
                        return
                    self.work(step)
        except BaseException:
            self.is_stopped = True
            raise

    def _next_queue(self) -> Iterator[Step] | None:
        with contextlib.suppress(IndexError):
            return iter(self.waiting.pop())
        return None

    def help(self) -> None:
        busy = threading.Lock()
        with busy:
            self.helpers.append(busy)  # before it takes a queue, so `close` cannot miss it
            try:
                self.take_part()
            except BaseException as error:
                self.errors.append(error)

    def close(self) -> None:
        """Wait for the threads that are at work. One that comes later finds nothing to do."""
        try:
            self.waiting.clear()
            for busy in self.helpers:
                with busy:
                    pass
        finally:
            self.is_stopped = True
        del self.work  # which holds the caller's data


class _Pool:
    """Threads that are started when first needed, and never more than one call may use."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[_Job[Any]] = SimpleQueue()
        self.size, self.growing = 0, threading.Lock()

    def ask_for_help(self, job: _Job[Any], n_helpers: int) -> None:
        # If no thread can start, as at exit or under a memory cap, those that exist do the work.
        with self.growing, contextlib.suppress(RuntimeError):
            while self.size < n_helpers:
                threading.Thread(target=self._serve, name="mojolearn", daemon=True).start()
                self.size += 1
        for _ in range(min(n_helpers, self.size)):
            self.jobs.put(job)

    def _serve(self) -> None:
        while True:
            self.jobs.get().help()


def sum_over_rows(fill: Callable[[int, int], int], n_rows: int, work: int, fewest: int = 1) -> int:
    """Call fill(first, last) on ranges that cover the rows, in any order, and add the results."""
    if work < 2 * WORK_PER_THREAD:
        return fill(0, n_rows)
    n_threads, results = threads_for(work), list[int]()
    n_ranges = n_threads * (1 + work // (n_threads * WORK_PER_STEP))
    ranges = split(0, n_rows, min(n_ranges, n_rows // fewest))
    run(lambda rows: results.append(fill(*rows)), [[rows] for rows in ranges], n_threads)
    return sum(results)


def _renew_pool() -> None:
    global _pool
    _pool = _Pool()
    _available_cpus.cache_clear()


_renew_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_pool)  # a child inherits the pool but no threads
