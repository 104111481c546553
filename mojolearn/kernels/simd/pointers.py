"""Raw pointers. Python passes an array; the kernel receives the address of its first element.

Unlike Numba's arrays they cost no reference counting and no test for negative indices. Each array
is checked as it comes in (`boundary.py`), and in the checked build so is each access (`bounds.py`).
"""

import operator
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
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

from mojolearn.kernels.compiler import IS_CHECKED, signature_digest
from mojolearn.kernels.simd import boundary, bounds
from mojolearn.kernels.simd.emitting import (
    BYTE,
    INT64,
    Builder,
    Intrinsic,
    Type,
    Value,
    call_llvm,
    emits,
)


class PointerType(types.CPointer):
    """Our own subclass, so that what is registered below affects no other Numba user.

    A pointer to bytes takes an array of any numbers, for a stage that knows their dtype.
    """

    def __init__(self, dtype: Type, is_contiguous: bool = True) -> None:
        super().__init__(dtype)
        self.is_contiguous = is_contiguous
        self.name = f"Pointer({dtype})" if is_contiguous else f"StridedPointer({dtype})"

    @property
    def key(self) -> str:
        return self.name


@register_model(PointerType)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pointer: PointerType) -> None:
        element = manager.lookup(pointer.dtype).get_data_type()
        super().__init__(manager, pointer, bounds.held_as(element))


type Pointer = Any  # to values of whichever dtype the kernel is being compiled for
type Bytes = Annotated[Pointer, PointerType(types.uint8)]
type StridedBytes = Annotated[Pointer, PointerType(types.uint8, is_contiguous=False)]
type Floats = Annotated[Pointer, PointerType(types.float32)]
type Doubles = Annotated[Pointer, PointerType(types.float64)]
type Int32s = Annotated[Pointer, PointerType(types.int32)]
type Int64s = Annotated[Pointer, PointerType(types.int64)]
type Indices = Annotated[Pointer, PointerType(types.uint32)]

NOTHING = np.empty(0)  # stands in for a pointer that a kernel will not follow
POINTER_WORDS = 3  # of eight bytes: room for a pointer in either build


@unbox(PointerType)
def _unbox(pointer: PointerType, array: Value, unboxer: Any) -> NativeValue:
    builder, element = unboxer.builder, unboxer.context.get_data_type(pointer.dtype)
    dtype = None if pointer.dtype == types.uint8 else np.dtype(pointer.dtype.name)
    found = cgutils.alloca_once(builder, bounds.held_as(element))
    suits = cgutils.alloca_once_value(builder, cgutils.false_bit)
    with builder.if_then(boundary.is_array(builder, unboxer.pyapi.get_type(array)), likely=True):
        builder.store(boundary.is_suitable(builder, array, dtype, pointer.is_contiguous), suits)
        address = builder.bitcast(boundary.data_of(builder, array), element.as_pointer())
        ends = boundary.extent_of(builder, array) if IS_CHECKED else bounds.NO_MEMORY
        builder.store(bounds.pointer_to(builder, address, ends), found)
    failed = builder.not_(builder.load(suits))
    with builder.if_then(failed, likely=False):
        layout = "aligned, contiguous" if pointer.is_contiguous else "aligned"
        message = f"A kernel expected an {layout} array of native {dtype or 'numbers'}."
        unboxer.pyapi.err_set_string("PyExc_TypeError", message)
    return NativeValue(builder.load(found), is_error=failed)


@type_callable(operator.add)
def _type_offset(typing: object) -> object:
    return lambda left, count: PointerType(left.dtype) if isinstance(left, PointerType) else None


@lower_builtin(operator.add, PointerType, types.Integer)
def _offset(
    context: BaseContext, builder: Builder, signature: Signature, arguments: Sequence[Value]
) -> Value:
    count = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return bounds.moved(builder, arguments[0], count)


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _get(
    context: BaseContext, builder: Builder, signature: Signature, arguments: Sequence[Value]
) -> Value:
    return builder.load(bounds.reach(builder, _offset(context, builder, signature, arguments)))


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _set(
    context: BaseContext, builder: Builder, signature: Signature, arguments: Sequence[Value]
) -> None:
    address = bounds.reach(builder, _offset(context, builder, signature, arguments))
    builder.store(arguments[2], address)


def element_type(like: Type) -> Type:
    """The type that a kernel names by a NumPy scalar type, a pointer to it, or a value of it."""
    return like.dtype if isinstance(like, PointerType) else getattr(like, "instance_type", like)


@intrinsic
def view(typing: object, pointer: Type, dtype: Type) -> Intrinsic:
    """The same memory, as values of the `element_type` of dtype."""

    def generate(context: BaseContext, builder: Builder, _: object, values: list[Value]) -> Value:
        return bounds.retyped(builder, values[0], context.get_data_type(element_type(dtype)))

    return PointerType(element_type(dtype))(pointer, dtype), generate


@intrinsic
def store_pointer(typing: object, place: Type, pointer: Type) -> Intrinsic:
    """Keep a pointer for another stage."""

    def emit(builder: Builder, result: ir.Type, target: Value, value: Value) -> None:
        kept = bounds.retyped(builder, value, BYTE)
        builder.store(kept, bounds.reach(builder, bounds.retyped(builder, target, kept.type)))

    return emits(types.void(place, pointer), emit)


@intrinsic
def load_pointer(typing: object, place: Type) -> Intrinsic:
    """What `store_pointer` kept there, as a pointer to bytes."""

    def emit(builder: Builder, result: ir.Type, source: Value) -> Value:
        return builder.load(bounds.reach(builder, bounds.retyped(builder, source, result)))

    return emits(PointerType(types.uint8)(place), emit)


@intrinsic
def prefetch(typing: object, pointer: Type) -> Intrinsic:
    """Start to load a cache line. Any address is allowed."""

    def emit(builder: Builder, result: ir.Type, target: Value) -> None:
        address = builder.bitcast(bounds.address_in(builder, target), cgutils.voidptr_t)
        read, keep, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), [address, read, keep, data])

    return emits(types.void(pointer), emit)


@intrinsic
def call(typing: object, address: Type, arguments: Type) -> Intrinsic:
    """Call the stage at `address` with a tuple of arguments. Every stage returns an integer."""

    def emit(builder: Builder, result: ir.Type, target: Value, packed: Value) -> Value:
        if IS_CHECKED:  # the address is then that of a record: see `compiler.stage`
            record = builder.inttoptr(target, INT64.as_pointer())
            target, digest = (builder.load(builder.gep(record, [INT64(i)])) for i in range(2))
            matches = builder.icmp_signed("==", digest, INT64(signature_digest(arguments)))
            bounds.require(builder, matches, "called a stage with another signature")
        unpacked = cgutils.unpack_tuple(builder, packed)
        function = ir.FunctionType(result, [value.type for value in unpacked])
        return builder.call(builder.inttoptr(target, function.as_pointer()), unpacked)

    return emits(types.int64(address, arguments), emit)
