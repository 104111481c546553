"""Encode integer labels through a direct table: sorting them would cost more than counting X."""

from mojolearn.kernels.compiler import entry
from mojolearn.kernels.simd.pointers import Bytes, Int32s, Int64s

TABLE_SIZE = 1 << 12


@entry
def offsets_from(
    lowest: int, labels: Int64s, offsets: Int32s, seen: Bytes, first: int, last: int
) -> int:
    """Write each label's distance from the lowest, and mark the distances that occur.

    Return 1 if any lies outside the table.
    """
    strays = 0
    for i in range(first, last):
        offset = labels[i] - lowest
        strays |= offset
        offsets[i] = offset
        if not seen[offset & TABLE_SIZE - 1]:  # threads share `seen`, so write it seldom
            seen[offset & TABLE_SIZE - 1] = 1
    return int(not 0 <= strays < TABLE_SIZE)
