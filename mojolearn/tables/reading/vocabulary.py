"""The categories of one column, known by value and never by a library's codes."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mojolearn.tables.reading.cells import Category, spelt

BOOLS = {"true": True, "false": False}


class Vocabulary:
    """Sorted categories, numbers before words. It never changes once made.

    A CSV reader gives 4 in one chunk and "4" in the next, if that also holds "5 or more". So a
    value that is not found is looked up in its other spellings.
    """

    def __init__(self, categories: Iterable[Category] = ()) -> None:
        given = list(categories)
        numbers = sorted(category for category in given if not isinstance(category, str))
        words = sorted(category for category in given if isinstance(category, str))
        self.categories: tuple[Category, ...] = (*numbers, *words)
        self._has_numbers = bool(numbers)
        self._codes: dict[Category | None, int] = {c: k for k, c in enumerate(self.categories)}

    def __len__(self) -> int:
        return len(self.categories)

    def code(self, category: Category | None) -> int:
        """Its position, or len(self) if it is unknown or missing."""
        code = self._codes.get(category)
        if code is not None:
            return code
        spellings: tuple[Category | None, ...] = ()
        if isinstance(category, str):
            if self._has_numbers:
                spellings = (BOOLS.get(category.lower()), spelt(category))
        elif category is not None:
            text = str(category)
            spellings = (text, text.lower(), text.upper(), f"{text}.0")
        return next((self._codes[s] for s in spellings if s in self._codes), len(self))

    def codes(self, categories: Sequence[Category | None]) -> NDArray[np.int32]:
        return np.fromiter(map(self.code, categories), np.int32, len(categories))

    def extended(self, categories: Sequence[Category]) -> Self:
        grown = self
        for takes_words in (False, True):  # so that a number is there before its spelling
            offered = (c for c in categories if isinstance(c, str) == takes_words)
            if new := dict.fromkeys(c for c in offered if grown.code(c) == len(grown.categories)):
                grown = type(self)([*grown.categories, *new])
        return grown

    def __deepcopy__(self, memo: object) -> Self:
        return self
