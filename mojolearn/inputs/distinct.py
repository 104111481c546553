"""The distinct values of a column, found by the library that holds it."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.arrays import AnyArray


class Distinct(NamedTuple):
    """Row i holds values[codes[i]]. A missing cell may have code -1, so the last value is None."""

    codes: NDArray[np.integer]
    values: list[Any]


def in_list(objects: list[Any]) -> Distinct:
    try:
        index = {cell: code for code, cell in enumerate(dict.fromkeys(objects))}
    except TypeError:  # a cell cannot be hashed, and its conversion will say where it is
        return Distinct(np.arange(len(objects)), [*objects, None])
    codes = np.fromiter(map(index.__getitem__, objects), np.int32, len(objects))
    return Distinct(codes, [*index, None])


def in_array(column: AnyArray) -> Distinct:
    if column.dtype.kind in "OUST":
        return in_list(column.tolist())
    values, codes = np.unique(column, return_inverse=True)
    return Distinct(codes, [*values, None])


def in_pandas(column: Any) -> Distinct:
    pandas = sys.modules["pandas"]
    try:
        is_coded = isinstance(column, pandas.Categorical)
        codes, values = _in_use(column) if is_coded else pandas.factorize(column)
    except TypeError, NotImplementedError:  # lists, say, which are refused later
        return in_list(column.tolist())
    has_own_type = values.dtype.kind in "Mmf"  # `tolist` makes integers of times, and widens floats
    return Distinct(codes, [*(values if has_own_type else values.tolist()), None])


def _in_use(column: Any) -> tuple[NDArray[np.integer], Any]:
    """A pandas Categorical's codes and categories, but for those that no row has."""
    codes, categories = column.codes, column.categories
    is_used = np.zeros(len(categories) + 1, bool)
    is_used[codes.astype(np.intp)] = True
    if is_used[:-1].all():
        return codes, categories
    return np.append(is_used[:-1].cumsum() - 1, -1).take(codes), categories[is_used[:-1]]


def in_polars(column: Any) -> Distinct:
    polars = sys.modules["polars"]
    if column.dtype == polars.String:  # in categories of our own: the shared ones never shrink
        column = column.cast(polars.Categorical(polars.Categories.random()))
    if not isinstance(column.dtype, polars.Categorical | polars.Enum):
        is_plain = column.dtype.is_integer() or column.dtype == polars.Boolean
        is_numpys = is_plain and not column.has_nulls() and "128" not in str(column.dtype)
        return in_array(column.to_numpy()) if is_numpys else in_list(column.to_list())
    theirs = column.to_physical().to_numpy()  # floats with NaN, if there is a null
    theirs = (np.fmax(theirs, -1) if theirs.dtype.kind == "f" else theirs).astype(np.intp)
    example_row = np.full(theirs.max() + 2, -1)
    example_row[theirs] = np.arange(len(theirs))
    (used,) = (example_row[:-1] >= 0).nonzero()
    ours = np.full(len(example_row), -1, np.int32)
    ours[used] = np.arange(len(used))
    rows = example_row[used]
    # `gather` costs as much as reading some fifty cells.
    values = map(column.item, rows.tolist()) if len(used) < 50 else column.gather(rows).to_list()
    return Distinct(ours.take(theirs), [*values, None])


def in_arrow(column: Any) -> Distinct:
    arrow = sys.modules["pyarrow"]
    if arrow.types.is_dictionary(column.type):  # each chunk may have a dictionary of its own
        chunks = [_without_views(chunk.dictionary).take(chunk.indices) for chunk in column.chunks]
        column = arrow.chunked_array(chunks)
    try:
        coded = _without_views(column).dictionary_encode().combine_chunks()
    except NotImplementedError:
        return in_list(column.to_pylist())
    return Distinct(coded.indices.fill_null(-1).to_numpy(), [*coded.dictionary.to_pylist(), None])


def _without_views(column: Any) -> Any:
    """Polars hands Arrow its text as views, which few of Arrow's functions take."""
    return column.cast("large_string") if str(column.type) == "string_view" else column


def in_long_text(y: Any) -> Distinct | None:
    """A long Series of text with none missing, told apart without an object for each row."""
    library = type(y).__module__.partition(".")[0]
    find = {"pandas": in_pandas, "polars": in_polars}.get(library)
    is_text = str(getattr(y, "dtype", "")).lower().startswith(("str", "categor", "enum", "object"))
    if not (find and is_text and len(y) >= 10_000):
        return None
    found = find(y)
    is_text = all(isinstance(value, str) for value in found.values[:-1])
    return found if is_text and found.codes.min() >= 0 else None
