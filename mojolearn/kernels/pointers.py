"""Raw pointers. Python passes an array; the kernel receives the address of its first element.

Unlike Numba's arrays they cost no reference counting and no test for negative indices. Nothing
checks their dtype or length: the caller answers for both.
"""

import operator
from typing import Annotated, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)


class Pointer(types.CPointer):
    """Our own subclass, so that what is registered below affects no other Numba user."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"Pointer({dtype})"


register_model(Pointer)(models.PointerModel)

Bytes = Annotated[Any, Pointer(types.uint8)]
Floats = Annotated[Any, Pointer(types.float32)]
Doubles = Annotated[Any, Pointer(types.float64)]
Int32s = Annotated[Any, Pointer(types.int32)]
Int64s = Annotated[Any, Pointer(types.int64)]
Indices = Annotated[Any, Pointer(types.uint32)]


@unbox(Pointer)
def _unbox(pointer: Any, array: Any, unboxer: Any) -> Any:
    """Take the data address from an array of at most two dimensions."""
    context, builder = unboxer.context, unboxer.builder
    view = context.make_array(types.Array(pointer.dtype, 2, "A"))(context, builder)
    target = builder.bitcast(view._getpointer(), cgutils.voidptr_t)
    failed = cgutils.is_not_null(builder, unboxer.pyapi.numba_array_adaptor(array, target))
    with builder.if_then(failed, likely=False):
        unboxer.pyapi.err_set_string("PyExc_TypeError", "A kernel expected an array.")
    return NativeValue(view.data, is_error=failed)


@type_callable(operator.add)
def _type_offset(context: Any) -> Any:
    return lambda pointer, count: pointer if isinstance(pointer, Pointer) else None


@lower_builtin(operator.add, Pointer, types.Integer)
def _offset(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    count = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(arguments[0], [count])


def element_type(like: Any) -> Any:
    """The type that a kernel names by a NumPy scalar type, a pointer to it, or a value of it."""
    return like.dtype if isinstance(like, Pointer) else getattr(like, "instance_type", like)


@intrinsic
def view(typing: Any, source: Any, dtype: Any) -> Any:
    """A pointer or an address, as a pointer to the `element_type` of dtype."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convert = builder.bitcast if isinstance(source, Pointer) else builder.inttoptr
        return convert(arguments[0], context.get_value_type(signature.return_type))

    return Pointer(element_type(dtype))(source, dtype), emit


@intrinsic
def address_of(typing: Any, pointer: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(arguments[0], ir.IntType(64))

    return types.int64(pointer), emit


@intrinsic
def prefetch(typing: Any, pointer: Any) -> Any:
    """Start to load a cache line. Any address is allowed."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(arguments[0], cgutils.voidptr_t)
        read, keep, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), [address, read, keep, data])

    return types.void(pointer), emit


@intrinsic
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the stage at `address` with a tuple of arguments. Every stage returns an integer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        unpacked = cgutils.unpack_tuple(builder, values[1])
        function = ir.FunctionType(ir.IntType(64), [value.type for value in unpacked])
        return builder.call(builder.inttoptr(values[0], function.as_pointer()), unpacked)

    return types.int64(address, arguments), emit


def call_llvm(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    """Emit a call to one of LLVM's built-in functions."""
    function = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function, name), arguments)
