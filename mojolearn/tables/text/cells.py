"""A table of terms by classes that keeps only the cells which are not zero."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.kernels.compiler import entry
from mojolearn.kernels.simd.pointers import Doubles, Int32s, Int64s
from mojolearn.tables.text.lexicon import Numbers


class Cells(NamedTuple):
    starts: Int64s  # of each term's cells, and then their end
    classes: Int32s  # rising within a term
    values: Doubles

    @classmethod
    def sized(cls, sizes: IntArray, classes: ArrayLike, values: ArrayLike) -> Cells:
        starts = np.concatenate([[0], sizes.cumsum()], dtype=np.int64)
        return cls(starts, np.array(classes, np.int32), np.array(values, np.float64))

    def matrix(self, n_classes: int) -> Any:
        shape = len(self.starts) - 1, n_classes
        return sparse.csr_array((self.values, self.classes, self.starts), shape)

    def at(self, terms: Numbers, classes: IntArray) -> FloatArray:
        """Each term's values in its own two classes: (2, terms)."""
        out = np.zeros((2, len(terms)))
        _fill_pairs(self, terms, len(terms), np.ascontiguousarray(classes, np.int64), out)
        return out

    def stored(self) -> dict[str, Any]:
        sizes = np.diff(self.starts).astype(np.int32)
        return {"sizes": sizes, "classes": self.classes.copy(), "values": self.values.copy()}

    @classmethod
    def from_stored(cls, state: dict[str, Any], n_terms: int, n_classes: int) -> Cells:
        """Kernels trust these indices."""
        sizes = np.array(state["sizes"], np.int64)
        if sizes.shape == (n_terms,) and ((sizes >= 0) & (sizes <= n_classes)).all():
            starts, classes, values = cells = cls.sized(sizes, state["classes"], state["values"])
            if (
                classes.shape == values.shape == (starts[-1],)
                and ((classes >= 0) & (classes < n_classes)).all()
                and (np.diff(np.arange(n_terms).repeat(sizes) * n_classes + classes) > 0).all()
                and np.isfinite(values).all()
            ):
                return cells
        raise ValueError("The stored table of words is damaged.")


@entry
def _fill_pairs(table: Cells, terms: Int32s, n_terms: int, classes: Int64s, out: Doubles) -> None:
    for i in range(n_terms):
        for cell in range(table.starts[terms[i]], table.starts[terms[i] + 1]):
            for side in range(2):
                if table.classes[cell] == classes[2 * i + side]:
                    out[side * n_terms + i] = table.values[cell]
