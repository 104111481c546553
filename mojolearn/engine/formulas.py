"""The two shapes that a log likelihood can take, described in plain float64 arrays."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from mojolearn.engine.maths import row_sums
from mojolearn.inputs.arrays import FloatArray
from mojolearn.kernels import threads

# Gives some columns of a (classes, columns) table. Deriving a large table a slice at a time keeps
# NumPy's temporaries in the cache, and lets threads share the work.
LazyTable: TypeAlias = Callable[[slice], FloatArray]
ALL = slice(None)


class Linear(NamedTuple):
    """A row scores value * weight for each of its terms, and the absent weight of other columns."""

    shape: tuple[int, ...]  # (classes, columns)
    weights: LazyTable
    absent_weights: LazyTable | None = None


class Quadratic(NamedTuple):
    """A row scores the sum of height - ((x - mean) * scale)**2. Each is (classes, features)."""

    mean: FloatArray
    scale: FloatArray
    height: FloatArray


class QuadraticWithGaps(Quadratic):
    """The same over the cells that are not NaN."""


Formula: TypeAlias = Linear | Quadratic


def sum_over_slices(work: LazyTable, shape: tuple[int, ...]) -> FloatArray:
    """Call `work` on each slice of a table's columns, and add up the (classes, 1) results."""
    n_classes, width = shape
    step = max(16, (1 << 15) // n_classes)
    results = np.empty((n_classes, -(-width // step)))

    def run(i: int) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # overflow is reported when packing
            results[:, i : i + 1] = work(slice(i * step, min((i + 1) * step, width)))

    queues = [[i] for i in range(results.shape[1])]
    threads.run(run, queues, threads.threads_for(8 * n_classes * width))
    return row_sums(results)
