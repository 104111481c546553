"""How a pointer is held and followed. Every access to memory in a kernel goes through `reach`.

A pointer is a bare address. In the checked build it also carries the two ends of its array, and an
access outside them ends the process, with the kernel's name and Python's traceback.
"""

from llvmlite import ir
from numba.core import cgutils

from mojolearn.kernels.compiler import IS_CHECKED
from mojolearn.kernels.simd.emitting import INT32, INT64, Builder, Value, call_llvm

NO_MEMORY = INT64(0), INT64(0)


def held_as(element: ir.Type) -> ir.Type:
    address = element.as_pointer()
    return ir.LiteralStructType([address, INT64, INT64]) if IS_CHECKED else address


def pointer_to(builder: Builder, address: Value, ends: tuple[Value, Value]) -> Value:
    return cgutils.make_anonymous_struct(builder, [address, *ends]) if IS_CHECKED else address


def address_in(builder: Builder, pointer: Value) -> Value:
    return builder.extract_value(pointer, 0) if IS_CHECKED else pointer


def ends_of(builder: Builder, pointer: Value) -> tuple[Value, Value]:
    if not IS_CHECKED:
        return NO_MEMORY
    return builder.extract_value(pointer, 1), builder.extract_value(pointer, 2)


def moved(builder: Builder, pointer: Value, count: Value) -> Value:
    """So many elements further on. It may lie anywhere, so long as it is not followed."""
    address = builder.gep(address_in(builder, pointer), [count])
    return pointer_to(builder, address, ends_of(builder, pointer))


def retyped(builder: Builder, pointer: Value, element: ir.Type) -> Value:
    address = builder.bitcast(address_in(builder, pointer), element.as_pointer())
    return pointer_to(builder, address, ends_of(builder, pointer))


def reach(builder: Builder, pointer: Value, count: Value | None = None) -> Value:
    """The address at which one element, or `count` of them, is about to be loaded or stored."""
    address = address_in(builder, pointer)
    if IS_CHECKED:
        count, (low, high) = count or INT64(1), ends_of(builder, pointer)
        first, last = (builder.ptrtoint(a, INT64) for a in (address, builder.gep(address, [count])))
        is_inside = builder.and_(
            builder.icmp_signed("<=", low, first), builder.icmp_signed("<=", last, high)
        )
        is_nothing = builder.icmp_signed("<=", count, INT64(0))
        require(builder, builder.or_(is_inside, is_nothing), "reached outside its array")
    return address


def require(builder: Builder, condition: Value, complaint: str) -> None:
    """A stage cannot raise through its callers, so a failed check is fatal."""
    with builder.if_then(builder.not_(condition), likely=False):
        message = cgutils.make_bytearray(f"{builder.module.name} {complaint}\0".encode())
        text = cgutils.global_constant(builder, builder.module.get_unique_name("fault"), message)
        call_llvm(builder, "Py_FatalError", ir.VoidType(), [builder.gep(text, [INT32(0)] * 2)])
        builder.unreachable()
