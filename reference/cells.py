"""How a table's cells are read: as words, numbers or text, or as missing. There is no maths here.

Dates, and the refusal of unclear columns, are left to the specification.
"""

import re
import unicodedata
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference.bayes import Array
from reference.checks import require

type Cells = NDArray[Any]

MARKS = {"", "?", "-", ".", "na", "n/a", "n.a.", "nan", "null", "none"}  # of a missing number
NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


class Prose(str):
    """A cell of a list of strings, which is text whatever it holds."""


def table(X: ArrayLike, n_features: int | None) -> Cells:
    """Objects, unless X is all floats: one word must not turn the other columns into text."""
    cells = X if isinstance(X, np.ndarray) and X.dtype == float else np.array(X, dtype=object)
    if cells.ndim == 1 and all(isinstance(cell, str) for cell in cells[is_present(cells)]):
        cells = np.fromiter(map(Prose, texts(cells)), object)[:, None]
    require(cells.ndim == 2 and cells.size > 0, "X must be 2-D, with a row and a column at least.")
    D = cells.shape[1]
    require(n_features in (None, D), f"X has {D} features, not {n_features}.")
    require((cells != np.inf) & (cells != -np.inf), "X holds infinity.")
    return cells


def is_present(cells: Cells) -> NDArray[np.bool_]:
    """None is missing, and so is NaN, the one value that differs from itself."""
    is_none = np.equal(cells, np.array(None)) if cells.dtype == object else np.False_
    return np.asarray((cells == cells) & ~is_none)


def named(distributions: str | Mapping[int, str] | None, D: int, known: list[str]) -> list[Any]:
    """For each column, the distribution that the user chose, or None."""
    given = distributions or {}
    chosen = dict.fromkeys(range(D), given) if isinstance(given, str) else given
    require(set(chosen) <= set(range(D)), "distributions names an unknown column.")
    require(set(chosen.values()) <= set(known), "Unknown name in distributions.")
    return [chosen.get(j) for j in range(D)]


def is_numeric(column: Cells, distribution: str | None) -> bool:
    """Numbers are, and so is text that a reader would have made numbers but for a mark or a space.

    >>> [is_numeric(np.array(texts, object), None) for texts in (["1", "?"], ["1", "2"], ["1.5"])]
    [True, False, True]
    """
    if distribution:
        return distribution not in ("categorical", "text")
    present = column[is_present(column)].tolist()
    values = [cell for cell in present if str(cell).strip().lower() not in MARKS]
    if not values or not isinstance(values[0], str):
        return bool(values) and not isinstance(values[0], bool | np.bool_)
    are_codes = all(str(cell).lstrip("+-").isdecimal() for cell in present)
    return all(NUMERAL.fullmatch(str(cell).strip()) for cell in values) and not are_codes


def is_text(column: Cells, distribution: str | None) -> bool:
    """Text has many words, and many different values.

    >>> is_text(np.array(["See you at six", "Call me later"], object), None)
    True
    >>> is_text(np.array(["Some college, no degree", "Less than high school"] * 3, object), None)
    False
    """
    if distribution or isinstance(column[0], Prose):
        return distribution in ("text", None)
    rows = [cell for cell in column if isinstance(cell, str) and cell.strip().lower() not in MARKS]
    values = list(dict.fromkeys(rows))
    sample = [value[:200] for value in values[:: 1 + len(values) // 64]]
    spaced, n_letters = UNSPACED.subn("", " ".join(sample))  # three of these make a word
    parts = [part for part in spaced.split() if not re.search(r"\d", part)]
    n_words = sum(any(map(str.isalpha, part)) for part in parts) + n_letters / 3
    average, is_varied = n_words / max(len(sample), 1), len(values) >= min(len(rows) / 2, 1000)
    return (average >= 3 and is_varied) or (average >= 7 and len(values) >= 20)


def texts(column: Cells) -> list[str]:
    """A missing cell is empty. A reader may have made the number 42.0 of the message "42"."""
    present = np.where(is_present(column), column.astype(object), "").tolist()
    return [
        str(int(cell) if isinstance(cell, float) and cell % 1 == 0 else cell) for cell in present
    ]


def read(column: Cells, as_numbers: bool) -> Cells:
    """Text without spaces at its ends and with whole accented letters, or the number it spells."""

    def cell_for(text: str) -> Any:
        text = unicodedata.normalize("NFC", text.strip())
        if as_numbers:
            return None if text.lower() in MARKS else float(text)
        return text or None

    if column.dtype != object:
        return column
    return np.array([cell_for(cell) if isinstance(cell, str) else cell for cell in column], object)


def gist(category: Any) -> Any:
    """What "Male" shares with "male", and "02134" with 2134."""
    if not isinstance(category, str):
        return category
    return float(category) if NUMERAL.fullmatch(category) else category.casefold()


def positions(column: Cells, categories: list[Any]) -> NDArray[np.intp]:
    """Each cell's place among the categories, or that of the only one like it. Otherwise -1."""

    def position(cell: Any) -> int:
        if cell in categories:
            return categories.index(cell)
        alike = [k for k, category in enumerate(categories) if gist(category) == gist(cell)]
        return alike[0] if len(alike) == 1 else -1

    return np.array([position(cell) for cell in column.tolist()], np.intp)


def numbers(cells: Cells) -> Array:
    kinds = set(map(type, cells.tolist()))
    require([issubclass(kind, Real | np.bool_) for kind in kinds], "A numeric column holds a word.")
    return cells.astype(np.float64)


def in_order(categories: set[Any]) -> list[Any]:
    """Numbers first, then words."""
    return sorted(categories, key=lambda category: (isinstance(category, str), category))
