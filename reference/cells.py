"""Checks for tables, whose cells are words, numbers or missing. There is no maths here."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference.bayes import Array
from reference.checks import require

type Cells = NDArray[Any]


def table(X: ArrayLike, n_features: int | None) -> Cells:
    """Objects, unless X is all floats: one word must not turn the other columns into text."""
    cells = X if isinstance(X, np.ndarray) and X.dtype == float else np.array(X, dtype=object)
    require(cells.ndim == 2 and cells.size > 0, "X must be 2-D, with a row and a column at least.")
    D = cells.shape[1]
    require(n_features in (None, D), f"X has {D} features, not {n_features}.")
    require((cells != np.inf) & (cells != -np.inf), "X holds infinity.")
    return cells


def is_present(cells: Cells) -> NDArray[np.bool_]:
    """None is missing, and so is NaN, the one value that differs from itself."""
    is_none = np.equal(cells, np.array(None)) if cells.dtype == object else np.False_
    return np.asarray((cells == cells) & ~is_none)


def is_word(cell: object) -> bool:
    return isinstance(cell, str | bool | np.bool_)


def numbers(cells: Cells) -> Array:
    kinds = set(map(type, cells.tolist()))
    require([issubclass(kind, Real | np.bool_) for kind in kinds], "A numeric column holds a word.")
    return cells.astype(np.float64)


def in_order(categories: set[Any]) -> list[Any]:
    """Numbers first, then words."""
    return sorted(categories, key=lambda category: (isinstance(category, str), category))
