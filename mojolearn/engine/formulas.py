"""The two shapes that a log likelihood can take, described in plain float64 arrays."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from mojolearn.engine.maths import row_sums
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.kernels import threads

type Columns = slice | IntArray
ALL = slice(None)


class LazyTable(Protocol):
    """Gives some columns of a (classes, columns) table, for all classes or a few.

    Deriving a large table a slice at a time keeps NumPy's temporaries in the cache and lets threads
    share the work. A small query needs no more than its own columns.
    """

    def __call__(self, columns: Columns, classes: Columns = ALL, /) -> FloatArray: ...


def cells(table: FloatArray, columns: Columns, classes: Columns = ALL) -> FloatArray:
    """Those columns of those rows."""
    if isinstance(columns, slice):
        return table[classes, columns]
    if isinstance(classes, slice):
        return table[classes].take(columns, axis=1)
    return table[classes[:, None], columns]


class Linear(NamedTuple):
    """A row scores value * weight for each of its terms, and the absent weight of other columns."""

    shape: tuple[int, ...]  # (classes, columns)
    weights: LazyTable
    absent_weights: LazyTable | None = None
    # If it gives any columns, all the others have the same absent weights as each other.
    distinct_columns: Callable[[], IntArray | None] = lambda: None


class Quadratic(NamedTuple):
    """A row scores the sum of height - ((x - mean) * scale)**2. Each is (classes, features)."""

    mean: FloatArray
    scale: FloatArray
    height: FloatArray


class QuadraticWithGaps(Quadratic):
    """The same over the cells that are not NaN."""


type Formula = Linear | Quadratic


def sum_over_slices(work: Callable[[slice], FloatArray], shape: tuple[int, ...]) -> FloatArray:
    """Call `work` on each slice of a table's columns, and add up the (classes, 1) results."""
    n_classes, width = shape
    step = max(16, (1 << 15) // n_classes)
    results = np.empty((n_classes, -(-width // step)))

    def run(i: int) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # overflow is reported when packing
            results[:, i : i + 1] = work(slice(i * step, min((i + 1) * step, width)))

    queues = [[i] for i in range(results.shape[1])]
    threads.run(run, queues, threads.threads_for(8 * n_classes * width))
    # Multinomial tables sum only zeros, and a warmed-up service must not compile a kernel for that.
    return row_sums(results) if results.any() else np.zeros((n_classes, 1))


def sum_over_columns(
    table: LazyTable, shape: tuple[int, ...], distinct: IntArray | None
) -> FloatArray:
    """Each class's total, as a column. If `distinct` is given, all other columns are alike."""
    if distinct is None:
        return sum_over_slices(lambda columns: row_sums(table(columns)), shape)
    n_classes, width = shape
    other = np.count_nonzero(distinct == np.arange(len(distinct)))  # the first that is missing
    alike = (width - len(distinct)) * table(slice(other, other + 1))
    return alike + sum_over_slices(
        lambda part: row_sums(table(distinct[part])), (n_classes, len(distinct))
    )
