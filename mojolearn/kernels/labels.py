"""Encode integer labels through a direct table: sorting them would cost more than counting X."""

from mojolearn.kernels.compiler import entry
from mojolearn.kernels.pointers import Bytes, Int32s, Int64s

TABLE_SIZE = 1 << 12


@entry
def offsets_from(lowest: int, labels: Int64s, n: int, offsets: Int32s, seen: Bytes) -> int:
    """Write each label's distance from the lowest, and mark the distances that occur.

    Return whether they all lie in the table.
    """
    strays = 0
    for i in range(n):
        offset = labels[i] - lowest
        strays |= offset
        offsets[i] = offset
        seen[offset & TABLE_SIZE - 1] = 1
    return int(0 <= strays < TABLE_SIZE)
