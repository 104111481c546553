"""Encode integer labels through a direct table: sorting them would cost more than counting X."""

from mojolearn.kernels.compiler import entry
from mojolearn.kernels.pointers import Bytes, Int32s, Int64s


@entry
def offsets_from(lowest: int, labels: Int64s, n: int, offsets: Int32s, seen: Bytes) -> None:
    """Write each label's distance from the lowest, and mark the distances that occur."""
    for i in range(n):
        offsets[i] = labels[i] - lowest
    for i in range(n):
        seen[offsets[i]] = 1
