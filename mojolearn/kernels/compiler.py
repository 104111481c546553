"""How kernels are compiled and cached. Nothing is compiled before it is first needed.

There is no fastmath anywhere: LLVM may then neither reorder nor fuse floating-point operations,
so a kernel gives the same bits on every CPU.
"""

import functools
import hashlib
import multiprocessing
import os
import sys
import typing
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba import types
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.extending import register_jitable

type Address = int  # of a compiled stage; 0 for none
type Unseen = typing.Annotated[object, types.none]  # a field that only Python reads
type Stage = Callable[..., int]

# Kernels allocate nothing and raise nothing, so they need neither Numba's runtime nor its checks.
OPTIONS = {"error_model": "numpy", "_nrt": False}

# The checked build is for tests: it is several times slower. See `simd/bounds.py`.
IS_CHECKED = os.environ.get("MOJOLEARN_CHECKED_KERNELS") == "1"

NOTICE = "mojolearn is compiling kernels for this kind of input: a few seconds, the first time."

# Machine code lives only as long as the object that owns it.
compiled: dict[str, Any] = {}
_records: dict[int, Any] = {}  # checked build only: each stage's address and signature


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a small function that kernels inline. It stays callable from Python."""
    mark = register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)
    return cast(Function, mark(function))


def entry[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a kernel that Python calls. It runs without the GIL, with the annotated types."""

    run: Callable[..., object]

    def compile_and_run(*arguments: object) -> object:
        nonlocal run
        kernel = _compile(numba.njit, function, (), nogil=True, no_cfunc_wrapper=True)
        run = kernel.get_overload(kernel.signatures[0])  # skips Numba's type dispatch
        return run(*arguments)

    run = compile_and_run
    return cast(Function, functools.wraps(function)(lambda *arguments: run(*arguments)))


def stage(build: Callable[..., Stage]) -> Callable[..., Address]:
    """Mark a function that builds one variant of a kernel; calling it returns the address.

    Entry kernels call stages by address. A new dtype therefore compiles one small reader, and
    not the whole pipeline again. The arguments must be plain values or module-level functions.
    """

    @functools.cache
    @functools.wraps(build)
    def address(*variant: object) -> Address:
        kernel = _compile(numba.cfunc, function := build(*variant), variant)
        if not IS_CHECKED:
            return int(kernel.address)
        record = np.array([kernel.address, signature_digest(_signature(function).args)])
        return int(_records.setdefault(kernel.address, record).ctypes.data)

    return address


def signature_digest(arguments: Iterable[types.Type]) -> int:
    """The checked build compares a stage's with that of the arguments which it is called with."""
    return zlib.crc32(repr([types.unliteral(argument) for argument in arguments]).encode())


def _compile(jit: Any, function: Any, variant: tuple[object, ...], **options: bool) -> Any:
    with _compiling():
        # Numba names a cache file after the function, and misses edits to callees in other files.
        # A name that holds a digest of every kernel source cannot go stale.
        words = [
            function.__name__,
            *(getattr(part, "__name__", str(getattr(part, "name", part))) for part in variant),
        ]
        name = function.__qualname__ = "_".join([*words, _fingerprint()])
        if name not in compiled:
            build = functools.partial(jit, _signature(function), **OPTIONS, **options)
            compiled[name] = _with_cache(build, function)
        return compiled[name]


def _with_cache(jit: Any, function: Any) -> Any:
    try:
        try:
            return jit(cache=True)(function)
        except NumbaError:
            raise
        except Exception:  # unpickling a damaged cache file can raise anything
            FunctionCache(function).flush()
            return jit(cache=True)(function)
    except RuntimeError, OSError:  # no cache folder is writable
        return jit()(function)


@contextmanager
def _compiling() -> Iterator[None]:
    """Kernels cannot run as Python, so NUMBA_DISABLE_JIT must pass them by."""
    # Numba runs its passes only for a kernel that is not in the cache.
    with global_compiler_lock, event.install_listener("numba:run_pass", _Notice()):
        was_disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = was_disabled


class _Notice(event.Listener):  # type: ignore[misc]
    def on_start(self, started: object) -> None:
        _tell_whoever_waits()

    def on_end(self, ended: object) -> None:
        pass


@functools.cache
def _tell_whoever_waits() -> None:
    """Once, on a terminal or in a notebook. Workers share their parent's terminal."""
    with suppress(AttributeError, OSError, ValueError):  # stderr may be missing or closed
        is_watched = sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel.")
        if is_watched and not multiprocessing.parent_process():
            print(NOTICE, file=sys.stderr, flush=True)


# A child forked in mid-compile would inherit locks that no thread of its own can release.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


@functools.cache
def _fingerprint() -> str:
    target = cpu_target.target_context.codegen().magic_tuple(), IS_CHECKED
    digest = hashlib.sha256(repr(target).encode())
    for folder in ("inputs", "kernels", "tables"):  # those that define kernels
        for source in sorted((Path(__file__).parents[1] / folder).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _signature(function: Any) -> Any:
    hints = typing.get_type_hints(function, include_extras=True)
    return _numba_type(hints.pop("return"))(*map(_numba_type, hints.values()))


def _numba_type(hint: Any) -> Any:
    if isinstance(hint, typing.TypeAliasType):
        return _numba_type(hint.__value__)
    if typing.get_origin(hint) is typing.Annotated:
        return hint.__metadata__[0]
    if issubclass(hint, tuple):
        fields = typing.get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)
    return {int: types.int64, float: types.float64, type(None): types.void}[hint]
