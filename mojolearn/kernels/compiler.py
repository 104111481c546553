"""How kernels are compiled and cached. Nothing is compiled before it is first needed.

There is no fastmath anywhere: LLVM may then neither reorder nor fuse floating-point operations,
so a kernel gives the same bits on every CPU.
"""

import functools
import hashlib
import os
import typing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numba
from numba import types
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.extending import register_jitable

type Address = int  # of a compiled stage; 0 for none
type Stage = Callable[..., int]

# Kernels allocate nothing and raise nothing, so they need neither Numba's runtime nor its checks.
OPTIONS = {"error_model": "numpy", "_nrt": False}

# Machine code lives only as long as the object that owns it.
compiled: dict[str, Any] = {}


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
        return int(_compile(numba.cfunc, build(*variant), variant).address)

    return address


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
            hints = typing.get_type_hints(function, include_extras=True)
            signature = _numba_type(hints.pop("return"))(*map(_numba_type, hints.values()))
            compiled[name] = _with_cache(
                functools.partial(jit, signature, **OPTIONS, **options), function
            )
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
    with global_compiler_lock:
        was_disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = was_disabled


# A child forked in mid-compile would inherit locks that no thread of its own can release.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


@functools.cache
def _fingerprint() -> str:
    digest = hashlib.sha256(repr(cpu_target.target_context.codegen().magic_tuple()).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _numba_type(hint: Any) -> Any:
    if isinstance(hint, typing.TypeAliasType):
        return _numba_type(hint.__value__)
    if typing.get_origin(hint) is typing.Annotated:
        return hint.__metadata__[0]
    if issubclass(hint, tuple):
        fields = typing.get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)
    return {int: types.int64, float: types.float64, type(None): types.void}[hint]
