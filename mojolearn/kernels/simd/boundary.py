"""Check each array that Python hands a kernel, by reading NumPy's own record of it.

The checks are a few instructions in the kernel's wrapper, so they are always made. The layouts
below are those of `PyArrayObject` and `PyArray_Descr`, which NumPy 2 promises to keep.
"""

import sys

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils

from mojolearn.kernels.simd.emitting import BYTE, INT32, INT64, Builder, Value, call_llvm

ADDRESS = cgutils.voidptr_t
HEADER = ir.ArrayType(BYTE, object.__basicsize__)
ARRAY = {
    "header": HEADER,
    "data": ADDRESS,
    "ndim": INT32,
    "shape": INT64.as_pointer(),
    "strides": INT64.as_pointer(),
    "base": ADDRESS,
    "dtype": ADDRESS,
    "flags": INT32,
}
DTYPE = {
    "header": HEADER,
    "scalar_type": ADDRESS,
    **dict.fromkeys(["kind", "char", "byteorder", "unused"], BYTE),
    "number": INT32,
    "flags": INT64,
    "itemsize": INT64,
}
C_CONTIGUOUS, ALIGNED = 0x1, 0x100
SWAPPED = ">" if sys.byteorder == "little" else "<"

# Cached machine code cannot hold an address, so it finds the class by this name.
binding.add_symbol("mojolearn_ndarray", id(np.ndarray))


def _field(builder: Builder, record: Value, layout: dict[str, ir.Type], name: str) -> Value:
    fields = builder.bitcast(record, ir.LiteralStructType(layout.values()).as_pointer())
    return builder.load(builder.gep(fields, [INT32(0), INT32(list(layout).index(name))]))


def is_array(builder: Builder, python_type: Value) -> Value:
    if (ndarray := builder.module.globals.get("mojolearn_ndarray")) is None:
        ndarray = ir.GlobalVariable(builder.module, BYTE, "mojolearn_ndarray")
    is_subtype = call_llvm(builder, "PyType_IsSubtype", INT32, [python_type, ndarray])
    return cgutils.is_true(builder, is_subtype)


def is_suitable(
    builder: Builder, array: Value, dtype: np.dtype[np.generic] | None, is_contiguous: bool
) -> Value:
    """Whether it is aligned, and holds this dtype or, given None, any numbers or bools."""

    def equals(value: Value, wanted: int) -> Value:
        return builder.icmp_unsigned("==", value, value.type(wanted))

    record, flags = _field(builder, array, ARRAY, "dtype"), ALIGNED | C_CONTIGUOUS * is_contiguous
    kind, suits = _field(builder, record, DTYPE, "kind"), cgutils.false_bit
    for letter in "biuf" if dtype is None else dtype.kind:
        suits = builder.or_(suits, equals(kind, ord(letter)))
    for condition in (
        equals(builder.and_(_field(builder, array, ARRAY, "flags"), INT32(flags)), flags),
        builder.not_(equals(_field(builder, record, DTYPE, "byteorder"), ord(SWAPPED))),
        dtype is not None and equals(_field(builder, record, DTYPE, "itemsize"), dtype.itemsize),
    ):
        suits = builder.and_(suits, condition) if condition else suits
    return suits


def data_of(builder: Builder, array: Value) -> Value:
    return _field(builder, array, ARRAY, "data")


def extent_of(builder: Builder, array: Value) -> tuple[Value, Value]:
    """The address of its lowest byte, and the one past its highest. Strides may be negative."""
    start = builder.ptrtoint(data_of(builder, array), INT64)
    itemsize = _field(builder, _field(builder, array, ARRAY, "dtype"), DTYPE, "itemsize")
    low, high, size = (
        cgutils.alloca_once_value(builder, value)
        for value in (start, builder.add(start, itemsize), INT64(1))
    )
    with cgutils.for_range(builder, _field(builder, array, ARRAY, "ndim")) as axis:
        length, stride = (
            builder.load(builder.gep(_field(builder, array, ARRAY, name), [axis.index]))
            for name in ("shape", "strides")
        )
        span = builder.mul(builder.sub(length, INT64(1)), stride)
        end = builder.select(builder.icmp_signed("<", span, INT64(0)), low, high)
        builder.store(builder.add(builder.load(end), span), end)
        builder.store(builder.mul(builder.load(size), length), size)
    is_empty = cgutils.is_scalar_zero(builder, builder.load(size))
    lowest = builder.load(low)
    return lowest, builder.select(is_empty, lowest, builder.load(high))
