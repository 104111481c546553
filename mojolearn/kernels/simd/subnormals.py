"""Keep subnormal numbers, even where another library has told the CPU to flush them to zero.

Loading code that was built with -ffast-math can do that, to one thread and those that it starts.
"""

import functools
import platform
from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mojolearn.kernels.compiler import entry
from mojolearn.kernels.simd.arithmetic import SMALLEST_NORMAL
from mojolearn.kernels.simd.emitting import INT32, Builder, Intrinsic, Type, Value, call_llvm, emits

IS_ARM = platform.machine().lower() in ("aarch64", "arm64")
# In the control register: Arm's flush-to-zero, or x86's with its denormals-are-zero.
FLUSH_BITS = 1 << 24 if IS_ARM else 1 << 15 | 1 << 6


def keeping_subnormals[**Arguments, Returned](
    function: Callable[Arguments, Returned],
) -> Callable[Arguments, Returned]:
    """Switch flushing off for the length of each call."""

    @functools.wraps(function)
    def wrapper(*arguments: Arguments.args, **options: Arguments.kwargs) -> Returned:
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
def _read_control(typing: object) -> Intrinsic:
    def emit(builder: Builder, result: ir.Type) -> Value:
        if IS_ARM:
            return call_llvm(builder, "llvm.aarch64.get.fpcr", result, [])
        slot = cgutils.alloca_once(builder, INT32)
        address = builder.bitcast(slot, cgutils.voidptr_t)
        call_llvm(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), [address])
        return builder.zext(builder.load(slot), result)

    return emits(types.int64(), emit)


@intrinsic
def _write_control(typing: object, control: Type) -> Intrinsic:
    def emit(builder: Builder, result: ir.Type, value: Value) -> None:
        if IS_ARM:
            call_llvm(builder, "llvm.aarch64.set.fpcr", ir.VoidType(), [value])
        else:
            slot = cgutils.alloca_once_value(builder, builder.trunc(value, INT32))
            address = builder.bitcast(slot, cgutils.voidptr_t)
            call_llvm(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), [address])

    return emits(types.void(types.int64), emit)
