"""The categories of one column, known by value and never by a library's codes."""

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mojolearn.tables.reading.cells import NUMERAL, Category, parsed

BOOLS = {"true": True, "false": False}


def tidied(text: str) -> str:
    """Without spaces at its ends, and with each accented letter in one piece."""
    return unicodedata.normalize("NFC", text.strip())


def gist(category: Category) -> Category:
    """What is left of a category without its case, or without the spelling of its number."""
    if not isinstance(category, str):
        return category
    folded = category.casefold()
    number: Category | None = parsed(folded) if NUMERAL.fullmatch(folded) else BOOLS.get(folded)
    return folded if number is None else number


class Vocabulary:
    """Sorted categories, numbers before words. It never changes once made.

    A literal one, stored at format 1, neither trims a word nor overlooks its case.
    """

    def __init__(self, categories: Iterable[Category] = (), is_literal: bool = False) -> None:
        given, self.is_literal = list(categories), is_literal
        numbers = sorted(category for category in given if not isinstance(category, str))
        words = sorted(category for category in given if isinstance(category, str))
        self.categories: tuple[Category, ...] = (*numbers, *words)
        self._has_numbers = bool(numbers)
        self._codes: dict[Category | None, int] = {c: k for k, c in enumerate(self.categories)}

    def __len__(self) -> int:
        return len(self.categories)

    def _tidy(self, category: Category | None) -> Category | None:
        """A blank is a missing cell."""
        if self.is_literal or not isinstance(category, str):
            return category
        return tidied(category) or None

    @cached_property
    def by_gist(self) -> dict[Category, list[int]]:
        codes = defaultdict(list)
        for code, category in enumerate(self.categories):
            codes[gist(category)].append(code)
        return dict(codes)

    def _find(self, category: Category, overlooks_case: bool) -> int | None:
        """A CSV reader gives 4 in one chunk and "4" in the next, if that also holds "5 or more"."""
        spellings: tuple[Category, ...] = (category,)
        if not isinstance(category, str):
            text = str(category)
            spellings += text, text.lower(), text.upper(), f"{text}.0"
        elif self._has_numbers and not isinstance(number := gist(category), str):
            spellings += (number,)
        for spelling in spellings:
            if spelling in self._codes:
                return self._codes[spelling]
        if self.is_literal or (isinstance(category, str) and not overlooks_case):
            return None
        alike = self.by_gist.get(gist(category), ())
        return alike[0] if len(alike) == 1 else None

    def code(self, category: Category | None) -> int:
        """Its position, or that of the one category like it. Else len(self), as if missing."""
        code = self._codes.get(category)
        if code is None and (category := self._tidy(category)) is not None:
            code = self._find(category, overlooks_case=True)
        return len(self.categories) if code is None else code

    def codes(self, categories: Sequence[Category | None]) -> NDArray[np.int32]:
        return np.fromiter(map(self.code, categories), np.int32, len(categories))

    def extended(self, categories: Iterable[Category | None]) -> Self:
        """Training keeps "Aa" and "aa" apart, as genotypes need."""
        tidy = dict.fromkeys(self._tidy(c) for c in categories if c not in self._codes)
        grown = self
        for takes_words in (False, True):  # so that a number is there before its spelling
            offered = (c for c in tidy if c is not None and isinstance(c, str) == takes_words)
            if new := [c for c in offered if grown._find(c, overlooks_case=False) is None]:
                grown = type(self)([*grown.categories, *new], self.is_literal)
        return grown

    def warn_of_cases(self, column: Hashable, earlier: Vocabulary) -> None:
        """A slip of the shift key looks the same to us as a genotype."""
        words = [category for category in self.categories if isinstance(category, str)]
        first_seen: dict[str, str] = {}
        for word in words if self is not earlier else ():
            other = first_seen.setdefault(word.casefold(), word)
            if other != word and not (word in earlier._codes and other in earlier._codes):
                return warnings.warn(
                    f"Column {column!r} has both {other!r:.80} and {word!r:.80}, which stay two "
                    "categories. If they mean the same, give them one case.",
                    stacklevel=2,
                )


NO_CATEGORIES = Vocabulary()
