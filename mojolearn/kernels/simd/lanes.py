"""Explicit SIMD vectors for Numba. A vector is a fixed number of values, called its lanes.

The source fixes the number of lanes and LLVM maps it onto whatever registers the CPU has, so the
order of every sum is the same on every CPU. Arithmetic and comparisons work lane by lane, and a
scalar on the right stands for itself in every lane.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mojolearn.kernels.simd.bounds import moved, reach, retyped
from mojolearn.kernels.simd.emitting import (
    BYTE,
    INT32,
    INT64,
    Builder,
    Intrinsic,
    Type,
    Value,
    call_llvm,
    emits,
)
from mojolearn.kernels.simd.pointers import element_type

type Vector = Any  # inside a kernel; most functions of a vector also take a scalar
literal_intrinsic = intrinsic(prefer_literal=True)


class VectorType(types.Type):
    def __init__(self, dtype: Type, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}x{lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, vector: VectorType) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _shuffle(builder: Builder, vector: Value, lanes: Sequence[int]) -> Value:
    order = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, order)


def _repeat(builder: Builder, scalar: Value, lanes: int) -> Value:
    empty = ir.Constant(ir.VectorType(scalar.type, lanes), None)
    return _shuffle(builder, builder.insert_element(empty, scalar, INT32(0)), [0] * lanes)


def _widened(builder: Builder, values: Sequence[Value]) -> list[Value]:
    """If the first value is a vector, each scalar as a vector like it."""
    lanes = getattr(values[0].type, "count", 0)
    return [
        _repeat(builder, value, lanes) if lanes and not hasattr(value.type, "count") else value
        for value in values
    ]


def _suffix(of: ir.Type) -> str:
    is_vector = isinstance(of, ir.VectorType)
    return f"v{of.count}{of.element.intrinsic_name}" if is_vector else str(of.intrinsic_name)


def _define(symbol: object, for_floats: str, for_integers: str) -> None:
    compares = for_floats in ("==", "<", "<=", ">", ">=")

    def result(left: Type, right: Type) -> VectorType | None:
        if not isinstance(left, VectorType):
            return None
        return VectorType(types.boolean, left.lanes) if compares else left

    def emit(
        context: BaseContext, builder: Builder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        (vector, other), (left, right) = signature.args, arguments
        if not isinstance(other, VectorType):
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
    lower_builtin(symbol, VectorType, types.Any)(emit)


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
    ((operator.le,), "<=", "<="),
    ((operator.gt,), ">", ">"),
    ((operator.ge,), ">=", ">="),
]:
    for _symbol in _symbols:
        _define(_symbol, _for_floats, _for_integers)


@literal_intrinsic
def splat(typing: object, scalar: Type, lanes: Type) -> Intrinsic:
    """A vector with the scalar in every lane."""
    scalar = types.unliteral(scalar)
    signature = VectorType(scalar, lanes.literal_value)(scalar, lanes)
    return emits(signature, lambda builder, result, value, _: _repeat(builder, value, result.count))


@literal_intrinsic
def load(typing: object, pointer: Type, lanes: Type) -> Intrinsic:
    def emit(builder: Builder, result: ir.Type, address: Value, _: Value) -> Value:
        return builder.load(reach(builder, retyped(builder, address, result)), align=1)

    return emits(VectorType(pointer.dtype, lanes.literal_value)(pointer, lanes), emit)


@literal_intrinsic
def load_first(typing: object, pointer: Type, count: Type, lanes: Type) -> Intrinsic:
    """Load `count` values and fill up with zeros, without touching the memory behind them."""

    def emit(builder: Builder, result: ir.Type, address: Value, n: Value, _: Value) -> Value:
        limit = _repeat(builder, builder.trunc(n, INT32), result.count)
        wanted = builder.icmp_signed(">", limit, limit.type(list(range(result.count))))
        n = builder.select(builder.icmp_signed("<", n, INT64(result.count)), n, INT64(result.count))
        first = builder.bitcast(reach(builder, address, n), result.as_pointer())
        arguments = [first, INT32(1), wanted, result(None)]
        return call_llvm(builder, f"llvm.masked.load.{_suffix(result)}.p0", result, arguments)

    return emits(VectorType(pointer.dtype, lanes.literal_value)(pointer, types.int64, lanes), emit)


@intrinsic
def gather(typing: object, pointer: Type, stride: Type) -> Intrinsic:
    """Eight values, `stride` bytes apart."""

    def emit(builder: Builder, result: ir.Type, first: Value, step: Value) -> Value:
        vector, address = result(None), retyped(builder, first, BYTE)
        for lane in range(8):
            value = builder.load(reach(builder, retyped(builder, address, result.element)))
            vector = builder.insert_element(vector, value, INT32(lane))
            address = moved(builder, address, step)
        return vector

    return emits(VectorType(pointer.dtype, 8)(pointer, types.int64), emit)


@intrinsic
def load_square(typing: object, pointer: Type, stride: Type) -> Intrinsic:
    """Eight rows of eight values, `stride` bytes apart, as one vector of 64 lanes."""

    def emit(builder: Builder, result: ir.Type, corner: Value, step: Value) -> Value:
        row_type = ir.VectorType(result.element, 8)
        start = retyped(builder, corner, BYTE)
        rows = [moved(builder, start, builder.mul(step, INT64(row))) for row in range(8)]
        parts = [builder.load(reach(builder, retyped(builder, r, row_type)), align=1) for r in rows]
        while len(parts) > 1:
            n = 2 * parts[0].type.count
            order = ir.VectorType(INT32, n)(list(range(n)))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [builder.shuffle_vector(*pair, order) for pair in pairs]
        return parts[0]

    return emits(VectorType(pointer.dtype, 64)(pointer, types.int64), emit)


@intrinsic
def store_transposed(typing: object, pointer: Type, stride: Type, square: Type) -> Intrinsic:
    """Store column k of a square, as `load_square` gives it, at pointer[k * stride]."""

    def emit(builder: Builder, result: ir.Type, corner: Value, step: Value, value: Value) -> None:
        def mix(a: Value, b: Value, order: list[int], shift: int) -> Value:
            both_halves = [*order, *(lane + shift for lane in order)]
            return builder.shuffle_vector(a, b, ir.VectorType(INT32, 8)(both_halves))

        # CPUs shuffle fastest within each half of a register, so only the last step crosses over.
        rows, quarters = [_shuffle(builder, value, range(k, k + 8)) for k in range(0, 64, 8)], []
        for a, b, c, d in (rows[:4], rows[4:]):
            for pairs in ([0, 8, 1, 9], [2, 10, 3, 11]):
                upper, lower = mix(a, b, pairs, 4), mix(c, d, pairs, 4)
                quarters += [mix(upper, lower, [k, k + 1, k + 8, k + 9], 4) for k in (0, 2)]
        for k in range(8):
            column = mix(quarters[k & 3], quarters[k | 4], [(k & 4) + i for i in range(4)], 8)
            address = moved(builder, corner, builder.mul(step, INT64(k)))
            builder.store(column, reach(builder, retyped(builder, address, column.type)), align=1)

    return emits(types.void(pointer, types.int64, square), emit)


@intrinsic
def store(typing: object, pointer: Type, vector: Type) -> Intrinsic | None:
    def emit(builder: Builder, result: ir.Type, address: Value, value: Value) -> None:
        builder.store(value, reach(builder, retyped(builder, address, value.type)), align=1)

    return emits(types.void(pointer, vector), emit) if pointer.dtype == vector.dtype else None


@intrinsic
def scatter(typing: object, pointer: Type, stride: Type, vector: Type) -> Intrinsic:
    """Store lane k at pointer[k * stride]."""

    def emit(builder: Builder, result: ir.Type, address: Value, step: Value, value: Value) -> None:
        for lane in range(vector.lanes):
            builder.store(builder.extract_element(value, INT32(lane)), reach(builder, address))
            address = moved(builder, address, step)

    return emits(types.void(pointer, types.int64, vector), emit)


@intrinsic
def convert(typing: object, vector: Type, dtype: Type) -> Intrinsic:
    """Each lane as a NumPy type, or as what a pointer points to. Floats stay floats."""
    source, target = vector.dtype, element_type(dtype)
    if isinstance(source, types.Float):
        cast = ir.IRBuilder.fpext if target.bitwidth > source.bitwidth else ir.IRBuilder.fptrunc
    elif isinstance(target, types.Float):
        cast = ir.IRBuilder.sitofp if getattr(source, "signed", False) else ir.IRBuilder.uitofp
    else:
        cast = ir.IRBuilder.zext if source == types.boolean else ir.IRBuilder.trunc
    signature = VectorType(target, vector.lanes)(vector, dtype)
    return emits(signature, lambda builder, result, value, _: cast(builder, value, result))


@intrinsic
def reinterpret(typing: object, value: Type, dtype: Type) -> Intrinsic:
    """The bits of a scalar, or of each lane, as another NumPy type of the same size."""
    target = dtype.instance_type
    target = VectorType(target, value.lanes) if isinstance(value, VectorType) else target
    return emits(target(value, dtype), lambda builder, result, x, _: builder.bitcast(x, result))


@intrinsic
def fma(typing: object, a: Type, b: Type, c: Type) -> Intrinsic:
    """a * b + c with one rounding, for scalars or vectors. Emulated where the CPU lacks it."""

    def emit(builder: Builder, result: ir.Type, *values: Value) -> Value:
        return call_llvm(builder, f"llvm.fma.{_suffix(result)}", result, _widened(builder, values))

    return emits(a(a, b, c), emit)


@intrinsic
def select(typing: object, mask: Type, a: Type, b: Type) -> Intrinsic:
    """a where the mask holds, else b, for scalars or vectors."""
    signature = (a if isinstance(a, VectorType) else b)(mask, a, b)
    return emits(signature, lambda builder, _, *values: builder.select(*_widened(builder, values)))


@intrinsic
def lane(typing: object, vector: Type, k: Type) -> Intrinsic:
    return emits(vector.dtype(vector, k), lambda builder, _, *both: builder.extract_element(*both))


@intrinsic
def sum_lanes(typing: object, vector: Type) -> Intrinsic:
    """Add the upper half of the lanes to the lower half until one is left."""

    def emit(builder: Builder, result: ir.Type, value: Value) -> Value:
        add = builder.fadd if isinstance(vector.dtype, types.Float) else builder.add
        return builder.extract_element(_fold(builder, add, value, 1), INT32(0))

    return emits(vector.dtype(vector), emit)


@intrinsic
def bits(typing: object, mask: Type) -> Intrinsic:
    """A comparison's result as an integer, with lane k in bit k."""

    def emit(builder: Builder, result: ir.Type, value: Value) -> Value:
        return builder.zext(builder.bitcast(value, ir.IntType(mask.lanes)), result)

    return emits(types.int64(mask), emit)


def _fold(
    builder: Builder, combine: Callable[[Value, Value], Value], value: Value, lanes: int
) -> Value:
    """Combine the upper half of the lanes with the lower half until so many are left."""
    while (half := value.type.count // 2) >= lanes:
        lower, upper = range(half), range(half, 2 * half)
        value = combine(_shuffle(builder, value, lower), _shuffle(builder, value, upper))
    return value


@intrinsic
def all_lanes(typing: object, mask: Type) -> Intrinsic:
    def emit(builder: Builder, result: ir.Type, value: Value) -> Value:
        flags = builder.bitcast(_fold(builder, builder.and_, value, 8), ir.IntType(8))
        return builder.icmp_unsigned("==", flags, flags.type(0xFF))

    return emits(types.boolean(mask), emit)


@intrinsic
def has_sign_bit(typing: object, floats: Type) -> Intrinsic:
    def emit(builder: Builder, result: ir.Type, value: Value) -> Value:
        integers = ir.VectorType(ir.IntType(floats.dtype.bitwidth), floats.lanes)
        merged = _fold(builder, builder.or_, builder.bitcast(value, integers), 8)
        flags = builder.bitcast(builder.icmp_signed("<", merged, merged.type(None)), ir.IntType(8))
        return builder.icmp_unsigned("!=", flags, flags.type(0))

    return emits(types.boolean(floats), emit)


@intrinsic
def count_bits(typing: object, integer: Type) -> Intrinsic:
    return emits(types.int64(types.int64), lambda builder, _, value: builder.ctpop(value))


@intrinsic
def lowest_bit(typing: object, integer: Type) -> Intrinsic:
    """The position of the lowest bit that is set."""
    signature = types.int64(types.int64)
    return emits(signature, lambda builder, _, value: builder.cttz(value, cgutils.false_bit))


@intrinsic
def set_bit_positions(typing: object, byte: Type) -> Intrinsic:
    """Eight uint32 lanes that begin with the positions of the byte's set bits, in order."""

    def emit(builder: Builder, result: ir.Type, value: Value) -> Value:
        if (table := builder.module.globals.get("set_bit_positions")) is None:
            every_byte = np.arange(256, dtype=np.uint8)[:, None]
            unset = np.unpackbits(~every_byte, axis=1, bitorder="little")
            positions = unset.argsort(axis=1, kind="stable").astype(np.uint8)
            constant = cgutils.make_bytearray(positions.tobytes())
            table = cgutils.global_constant(builder, "set_bit_positions", constant)
        rows = builder.bitcast(table, ir.VectorType(ir.IntType(8), 8).as_pointer())
        return builder.zext(builder.load(builder.gep(rows, [value]), align=1), result)

    return emits(VectorType(types.uint32, 8)(types.int64), emit)
