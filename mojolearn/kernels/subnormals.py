"""Keep subnormal numbers, even where another library has told the CPU to flush them to zero.

Loading code that was built with -ffast-math can do that, to one thread and those that it starts.
"""

import functools
import platform
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mojolearn.kernels.arithmetic import SMALLEST_NORMAL
from mojolearn.kernels.compiler import entry
from mojolearn.kernels.pointers import call_llvm

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

IS_ARM = platform.machine().lower() in ("aarch64", "arm64")
# In the control register: Arm's flush-to-zero, or x86's with its denormals-are-zero.
FLUSH_BITS = 1 << 24 if IS_ARM else 1 << 15 | 1 << 6


def keeping_subnormals(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Switch flushing off for the length of each call."""

    @functools.wraps(function)
    def wrapper(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if SMALLEST_NORMAL / 2 * 2:
            return function(*arguments, **options)
        previous = _swap_flush_bits(0)
        try:
            return function(*arguments, **options)
        finally:
            _swap_flush_bits(previous)

    return wrapper


@entry
def _swap_flush_bits(wanted: int) -> int:
    control: int = _read_control()
    _write_control(control & ~FLUSH_BITS | wanted)
    return control & FLUSH_BITS


@intrinsic
def _read_control(typing: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if IS_ARM:
            return call_llvm(builder, "llvm.aarch64.get.fpcr", ir.IntType(64), [])
        slot = cgutils.alloca_once(builder, cgutils.int32_t)
        address = builder.bitcast(slot, cgutils.voidptr_t)
        call_llvm(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), [address])
        return builder.zext(builder.load(slot), ir.IntType(64))

    return types.int64(), emit


@intrinsic
def _write_control(typing: Any, control: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if IS_ARM:
            call_llvm(builder, "llvm.aarch64.set.fpcr", ir.VoidType(), list(arguments))
        else:
            slot = cgutils.alloca_once_value(builder, builder.trunc(arguments[0], cgutils.int32_t))
            address = builder.bitcast(slot, cgutils.voidptr_t)
            call_llvm(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), [address])

    return types.void(types.int64), emit
