"""A short way to write a Numba intrinsic: a function whose body is given as LLVM instructions.

An intrinsic is called while a kernel compiles, with the *types* of its arguments. It returns its
signature, and a function that is later given the *values* and emits the instructions.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature

type Builder = ir.IRBuilder
type Type = types.Type
type Value = ir.Value
type Intrinsic = tuple[Signature, Callable[..., Value]]

BYTE, INT32, INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def emits(signature: Signature, emit: Callable[..., Value]) -> Intrinsic:
    """What an intrinsic returns. `emit` takes the builder, the result's type and the arguments."""

    def generate(
        context: BaseContext, builder: Builder, _: Signature, arguments: Sequence[Value]
    ) -> Value:
        return emit(builder, context.get_value_type(signature.return_type), *arguments)

    return signature, generate


def call_llvm(builder: Builder, name: str, result: ir.Type, arguments: list[Any]) -> Value:
    """Emit a call to one of LLVM's built-in functions, or of Python's C functions."""
    function = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function, name), arguments)
