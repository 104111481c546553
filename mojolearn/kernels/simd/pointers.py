"""Raw pointers. Python passes an array; the kernel receives the address of its first element.

Unlike Numba's arrays they cost no reference counting and no test for negative indices. Nothing
checks their dtype or length: the caller answers for both.
"""

import operator
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.pythonapi import _UnboxContext
from numba.core.typing import Signature
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)

from mojolearn.kernels.simd.emitting import INT64, Builder, Intrinsic, Type, Value, call_llvm, emits


class PointerType(types.CPointer):
    """Our own subclass, so that what is registered below affects no other Numba user."""

    def __init__(self, dtype: Type) -> None:
        super().__init__(dtype)
        self.name = f"Pointer({dtype})"


register_model(PointerType)(models.PointerModel)

type Pointer = Any  # to values of whichever dtype the kernel is being compiled for
Bytes = Annotated[Pointer, PointerType(types.uint8)]
Floats = Annotated[Pointer, PointerType(types.float32)]
Doubles = Annotated[Pointer, PointerType(types.float64)]
Int32s = Annotated[Pointer, PointerType(types.int32)]
Int64s = Annotated[Pointer, PointerType(types.int64)]
Indices = Annotated[Pointer, PointerType(types.uint32)]

NOTHING = np.empty(0)  # stands in for a pointer that a kernel will not follow


@unbox(PointerType)
def _unbox(pointer: PointerType, array: Value, unboxer: _UnboxContext) -> NativeValue:
    """Take the data address from an array of at most two dimensions."""
    context, builder = unboxer.context, unboxer.builder
    view = context.make_array(types.Array(pointer.dtype, 2, "A"))(context, builder)
    target = builder.bitcast(view._getpointer(), cgutils.voidptr_t)
    failed = cgutils.is_not_null(builder, unboxer.pyapi.numba_array_adaptor(array, target))
    with builder.if_then(failed, likely=False):
        unboxer.pyapi.err_set_string("PyExc_TypeError", "A kernel expected an array.")
    return NativeValue(view.data, is_error=failed)


@type_callable(operator.add)
def _type_offset(typing: object) -> object:
    return lambda pointer, count: pointer if isinstance(pointer, PointerType) else None


@lower_builtin(operator.add, PointerType, types.Integer)
def _offset(
    context: BaseContext, builder: Builder, signature: Signature, arguments: Sequence[Value]
) -> Value:
    count = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(arguments[0], [count])


def element_type(like: Type) -> Type:
    """The type that a kernel names by a NumPy scalar type, a pointer to it, or a value of it."""
    return like.dtype if isinstance(like, PointerType) else getattr(like, "instance_type", like)


@intrinsic
def view(typing: object, source: Type, dtype: Type) -> Intrinsic:
    """A pointer or an address, as a pointer to the `element_type` of dtype."""
    cast = Builder.bitcast if isinstance(source, PointerType) else Builder.inttoptr
    signature = PointerType(element_type(dtype))(source, dtype)
    return emits(signature, lambda builder, result, value, _: cast(builder, value, result))


@intrinsic
def address_of(typing: object, pointer: Type) -> Intrinsic:
    return emits(types.int64(pointer), lambda builder, _, value: builder.ptrtoint(value, INT64))


@intrinsic
def prefetch(typing: object, pointer: Type) -> Intrinsic:
    """Start to load a cache line. Any address is allowed."""

    def emit(builder: Builder, result: ir.Type, target: Value) -> None:
        address = builder.bitcast(target, cgutils.voidptr_t)
        read, keep, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), [address, read, keep, data])

    return emits(types.void(pointer), emit)


@intrinsic
def call(typing: object, address: Type, arguments: Type) -> Intrinsic:
    """Call the stage at `address` with a tuple of arguments. Every stage returns an integer."""

    def emit(builder: Builder, result: ir.Type, target: Value, packed: Value) -> Value:
        unpacked = cgutils.unpack_tuple(builder, packed)
        function = ir.FunctionType(result, [value.type for value in unpacked])
        return builder.call(builder.inttoptr(target, function.as_pointer()), unpacked)

    return emits(types.int64(address, arguments), emit)
