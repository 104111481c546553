"""Explicit SIMD vectors for Numba.

The source fixes the number of lanes and LLVM maps it onto whatever registers the CPU has, so the
order of every sum is the same on every CPU. Arithmetic and comparisons work lane by lane, and a
scalar on the right stands for itself in every lane.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mojolearn.kernels.pointers import call_llvm, element_type

INT32 = ir.IntType(32)
literal_intrinsic: Any = intrinsic(prefer_literal=True)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}x{lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    order = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, order)


def _repeat(builder: Any, scalar: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, lanes), None)
    return _shuffle(builder, builder.insert_element(empty, scalar, INT32(0)), [0] * lanes)


def _like(builder: Any, value: Any, other: Any) -> Any:
    """A scalar beside a vector stands for itself in every lane."""
    is_scalar = isinstance(other.type, ir.VectorType) and not isinstance(value.type, ir.VectorType)
    return _repeat(builder, value, other.type.count) if is_scalar else value


def _suffix(value: Any) -> str:
    if isinstance(value, ir.VectorType):
        return f"v{value.count}{value.element.intrinsic_name}"
    return str(value.intrinsic_name)


def _define(symbol: Any, for_floats: str, for_integers: str) -> None:
    compares = for_floats in ("==", "<", ">", ">=")

    def result(left: Any, right: Any) -> Any:
        if not isinstance(left, Vector):
            return None
        return Vector(types.boolean, left.lanes) if compares else left

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector, other), (left, right) = signature.args, arguments
        if not isinstance(other, Vector):
            scalar = context.cast(builder, right, other, vector.dtype)
            right = _repeat(builder, scalar, vector.lanes)
        floating = isinstance(vector.dtype, types.Float)
        if not compares:
            return getattr(builder, for_floats if floating else for_integers)(left, right)
        if floating:
            return builder.fcmp_ordered(for_floats, left, right)
        compare = builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned
        return compare(for_integers, left, right)

    type_callable(symbol)(lambda context: result)
    lower_builtin(symbol, Vector, types.Any)(emit)


for _symbols, _for_floats, _for_integers in [
    ((operator.add, operator.iadd), "fadd", "add"),
    ((operator.sub,), "fsub", "sub"),
    ((operator.mul,), "fmul", "mul"),
    ((operator.truediv,), "fdiv", ""),
    ((operator.lshift,), "", "shl"),
    ((operator.and_, operator.iand), "", "and_"),
    ((operator.or_,), "", "or_"),
    ((operator.eq,), "==", "=="),
    ((operator.lt,), "<", "<"),
    ((operator.gt,), ">", ">"),
    ((operator.ge,), ">=", ">="),
]:
    for _symbol in _symbols:
        _define(_symbol, _for_floats, _for_integers)


@literal_intrinsic
def splat(typing: Any, scalar: Any, lanes: Any) -> Any:
    """A vector with the scalar in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(builder, arguments[0], lanes.literal_value)

    scalar = types.unliteral(scalar)
    return Vector(scalar, lanes.literal_value)(scalar, lanes), emit


@literal_intrinsic
def load(typing: Any, pointer: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(builder.bitcast(arguments[0], vector.as_pointer()), align=1)

    return Vector(pointer.dtype, lanes.literal_value)(pointer, lanes), emit


@literal_intrinsic
def load_first(typing: Any, pointer: Any, count: Any, lanes: Any) -> Any:
    """Load `count` values and fill up with zeros, without touching the memory behind them."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        limit = _repeat(builder, builder.trunc(arguments[1], INT32), vector.count)
        wanted = builder.icmp_signed(">", limit, limit.type(list(range(vector.count))))
        address = builder.bitcast(arguments[0], vector.as_pointer())
        name = f"llvm.masked.load.{_suffix(vector)}.p0"
        return call_llvm(builder, name, vector, [address, INT32(1), wanted, vector(None)])

    return Vector(pointer.dtype, lanes.literal_value)(pointer, types.int64, lanes), emit


@intrinsic
def store(typing: Any, pointer: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, value = arguments
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)

    return (types.void(pointer, vector), emit) if pointer.dtype == vector.dtype else None


@intrinsic
def scatter(typing: Any, pointer: Any, stride: Any, vector: Any) -> Any:
    """Store lane k at pointer[k * stride]."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, step, value = arguments
        for lane in range(vector.lanes):
            builder.store(builder.extract_element(value, INT32(lane)), address)
            address = builder.gep(address, [step])

    return types.void(pointer, types.int64, vector), emit


@intrinsic
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """Each lane as a NumPy type, or as what a pointer points to. Floats stay floats."""
    source, target = vector.dtype, element_type(dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(source, types.Float):
            cast = builder.fpext if target.bitwidth > source.bitwidth else builder.fptrunc
        elif isinstance(target, types.Float):
            cast = builder.sitofp if getattr(source, "signed", False) else builder.uitofp
        else:
            cast = builder.zext if source == types.boolean else builder.trunc
        return cast(arguments[0], context.get_value_type(signature.return_type))

    return Vector(target, vector.lanes)(vector, dtype), emit


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with one rounding, for scalars or vectors. Emulated where the CPU lacks it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [_like(builder, value, arguments[0]) for value in arguments]
        return call_llvm(
            builder, f"llvm.fma.{_suffix(operands[0].type)}", operands[0].type, operands
        )

    return a(a, b, c), emit


@intrinsic
def select(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """a where the mask holds, else b, for scalars or vectors."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*(_like(builder, value, arguments[0]) for value in arguments))

    return (a if isinstance(a, Vector) else b)(mask, a, b), emit


@intrinsic
def lane(typing: Any, vector: Any, k: Any) -> Any:
    return vector.dtype(vector, k), lambda context, builder, _, v: builder.extract_element(*v)


@intrinsic
def sum_lanes(typing: Any, vector: Any) -> Any:
    """Add the upper half of the lanes to the lower half until one is left."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = arguments[0]
        add = builder.fadd if isinstance(vector.dtype, types.Float) else builder.add
        while half := value.type.count // 2:
            lower, upper = range(half), range(half, 2 * half)
            value = add(_shuffle(builder, value, lower), _shuffle(builder, value, upper))
        return builder.extract_element(value, INT32(0))

    return vector.dtype(vector), emit


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A comparison's result as an integer, with lane k in bit k."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def count_bits(typing: Any, integer: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def set_bit_positions(typing: Any, byte: Any) -> Any:
    """Eight uint32 lanes that begin with the positions of the byte's set bits, in order."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        every_byte = np.arange(256, dtype=np.uint8)[:, None]
        unset = np.unpackbits(~every_byte, axis=1, bitorder="little")
        positions = unset.argsort(axis=1, kind="stable").astype(np.uint8)
        constant = cgutils.make_bytearray(positions.tobytes())
        table = context.insert_unique_const(builder.module, "set_bit_positions", constant)
        rows = builder.bitcast(table, ir.VectorType(ir.IntType(8), 8).as_pointer())
        row = builder.load(builder.gep(rows, [arguments[0]]), align=1)
        return builder.zext(row, ir.VectorType(INT32, 8))

    return Vector(types.uint32, 8)(types.int64), emit


@intrinsic
def reinterpret(typing: Any, value: Any, dtype: Any) -> Any:
    """The bits of a scalar, or of each lane, as another NumPy type of the same size."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    target = dtype.instance_type
    result = Vector(target, value.lanes) if isinstance(value, Vector) else target
    return result(value, dtype), emit
