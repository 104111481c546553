"""Cut X, y and the weights into matching partitions, where it is certain which rows match.

After a shuffle, sort or join, Dask may order a partition's rows differently each time that it
computes them. Collections are safe to pair by position if they share one such computation, or
have none. A persisted frame may hide one. In every other case the index must prove the pairing.
"""

import re
from collections.abc import Callable, Hashable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
import pandas as pd
from dask.delayed import Delayed
from dask.utils import key_split

from mojolearn.inputs import labels
from mojolearn.inputs.matrix import Data

type Collection = Any  # a Dask array, DataFrame or Series
type Given = Any  # y or the weights: a name, a collection, an array, a number or None

SHUFFLES = re.compile("(disk|task|simple|p2p)shuffle|hashjoinp2p")  # in the names of tasks
ADVICE = "Put it in X's frame and pass its name, as in fit(estimator, frame, y='label')."

Check = Callable[[Data, Data], None]  # raises unless a part of X and a part of a column match


class Column(NamedTuple):
    """y or the weights."""

    parts: list[Delayed]  # one for each partition of X
    check: Check


def paired(X: Collection, **columns: Given) -> tuple[list[Delayed], list[Column]]:
    """X's partitions, and each column's. A column may be given by its name in X."""
    if names := {what: name for what, name in columns.items() if _is_name(name, what, X)}:
        columns |= {what: X[name] for what, name in names.items()}
        X = X.drop(columns=list(set(names.values())))
    checks = {what: _check_for(X, column, what) for what, column in columns.items()}
    beside = [what for what, column in columns.items() if _is_partitioned_like(column, X, what)]
    X_parts, *others = _read_together(X, *(columns[what] for what in beside))
    parts = dict(zip(beside, others, strict=True))
    return X_parts, [
        Column(parts.get(what) or _cut_like(column, X, X_parts, what), checks[what])
        for what, column in columns.items()
    ]


def partitions(collection: Collection) -> list[Delayed]:
    # Unoptimised graphs keep their keys, so a partition that X and y share is loaded once.
    parts = collection.to_delayed(optimize_graph=False)
    return list(parts.ravel() if isinstance(collection, da.Array) else parts)


def sizes(X: Collection) -> tuple[float, ...]:
    """The rows in each partition; NaN where Dask does not know."""
    return tuple(X.chunks[0]) if isinstance(X, da.Array) else (np.nan,) * X.npartitions


def _is_frame(collection: Collection) -> bool:
    return bool(dask.is_dask_collection(collection) and hasattr(collection, "divisions"))


def _is_name(column: Given, what: str, X: Collection) -> bool:
    """A number is one weight for all rows, so only y may be named by one."""
    if not isinstance(column, str | int if what == "y" else str):
        return False
    if not _is_frame(X) or column not in X.columns:
        known = list(X.columns) if _is_frame(X) else "none, since it is an array"
        raise ValueError(f"{what}={column!r} is not a column of X. Its named columns: {known}.")
    return True


# Whether rows match


def _tasks(collection: Collection) -> set[Hashable]:
    return set(collection.__dask_graph__()) if dask.is_dask_collection(collection) else set()


def _shuffles(tasks: set[Hashable]) -> set[Hashable]:
    return {key for key in tasks if SHUFFLES.search(key_split(key))}


def _persisted(collection: Collection) -> set[Hashable]:
    steps = collection.expr.walk() if _is_frame(collection) else ()
    return {k for step in steps if type(step).__name__ == "FromGraph" for k in step.__dask_keys__()}


def _check_for(X: Collection, column: Given, what: str) -> Check:
    if column is None or np.isscalar(column):
        return partial(_refuse_reordered, what)
    unshared = _tasks(X) ^ _tasks(column)
    if not _shuffles(unshared) and not unshared & (_persisted(X) | _persisted(column)):
        return partial(_refuse_reordered, what)
    is_indexed = _is_frame(column) or isinstance(column, pd.Series | pd.DataFrame)
    if not _is_frame(X) or not (is_indexed or (X.known_divisions and not _shuffles(unshared))):
        raise _uncertain(what)
    return partial(_require_proof, what, X.known_divisions)


def _refuse_reordered(what: str, X: Data, part: Data) -> None:
    is_indexed = hasattr(X, "iloc") and hasattr(part, "iloc")
    if is_indexed and not X.index.equals(part.index) and X.index.isin(part.index).all():
        raise ValueError(f"X and {what} hold the same rows in different orders. {ADVICE}")


def _require_proof(what: str, is_sorted_by_index: bool, X: Data, part: Data) -> None:
    _refuse_reordered(what, X, part)
    index = X.index
    matches = index.equals(part.index) if hasattr(part, "iloc") else index.is_monotonic_increasing
    may_be_reset = not is_sorted_by_index and index.equals(pd.RangeIndex(len(index)))
    if not matches or not index.is_unique or may_be_reset:
        raise _uncertain(what)


def _uncertain(what: str) -> ValueError:
    return ValueError(
        f"It is not certain that the rows of X and {what} are in the same order: they were "
        f"shuffled, joined, sorted or persisted apart, and no unique index pairs them. {ADVICE}"
    )


# Cutting


def _is_partitioned_like(column: Given, X: Collection, what: str) -> bool:
    if not (_is_frame(X) and _is_frame(column)):
        return False
    _require_as_many(X.npartitions, column.npartitions, what)
    return True


def _require_as_many(in_X: int, in_column: int, what: str) -> None:
    if in_X != in_column:
        raise ValueError(f"X has {in_X} partitions and {what} has {in_column}. {ADVICE}")


def _as_tuple(*parts: Data) -> tuple[Data, ...]:
    return parts


def _read_together(X: Collection, *series: Collection) -> list[list[Delayed]]:
    """The partitions of each, from one graph that reads only the columns that they need."""
    if not _is_frame(X):
        return [partitions(X)]
    import dask.dataframe as dd  # it takes memory that a worker on arrays need not spend

    options = {"meta": X._meta, "enforce_metadata": False, "align_dataframes": False}
    whole = dd.map_partitions(_as_tuple, X, *series, **options)
    narrowed = whole.simplify()
    # Narrowing must not turn one shared shuffle into one for X and another for y.
    is_split = len(_shuffles(_tasks(narrowed))) > len(_shuffles(_tasks(whole)))
    parts = partitions(whole if is_split else narrowed)
    return [[part[i] for part in parts] for i in range(1 + len(series))]


def _cut_like(column: Given, X: Collection, X_parts: list[Delayed], what: str) -> list[Delayed]:
    """One part of `column` for each partition of X."""
    if column is None or np.isscalar(column):
        return [column] * len(X_parts)
    lengths, is_lazy = sizes(X), dask.is_dask_collection(column)
    is_measured = not is_lazy or not np.isnan(sizes(column)).any()
    if np.isnan(lengths).any():
        if not is_measured:
            _require_as_many(len(X_parts), len(partitions(column)), what)
            return partitions(column)
        lengths = dask.compute(*(part.shape[0] for part in X_parts))
    if not is_measured:
        column = column if isinstance(column, da.Array) else column.to_dask_array(optimize=False)
        column = column.copy().compute_chunk_sizes()
    elif not is_lazy and not isinstance(column, pd.Series):  # whose index can show a mismatch
        column = labels.as_vector(column, what)

    if len(column) != sum(lengths):
        raise ValueError(f"X has {sum(lengths)} rows and {what} has {len(column)}.")
    if is_lazy:
        return partitions(column.rechunk((lengths, *column.shape[1:])))
    bounds = np.cumsum([0, *lengths], dtype=int)
    rows: Data = getattr(column, "iloc", column)
    return [rows[first:last] for first, last in pairwise(bounds)]
