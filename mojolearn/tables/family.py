"""A family scores some of a table's columns, and leaves a missing cell out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from mojolearn.engine import Encoding, Formula, Linear, RowFormat, cells
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray, IntArray
from mojolearn.inputs.domains import codes_for
from mojolearn.tables.columns import Columns
from mojolearn.tables.reading.cells import Kind, number_as_text
from mojolearn.tables.reading.table import Table
from mojolearn.tables.reading.vocabulary import NO_CATEGORIES


class Profile(NamedTuple):
    """One column's distribution in each class, for drawing."""

    places: AnyArray  # numbers along an axis, or categories as objects
    heights: FloatArray  # (classes, places)
    measure: str  # what a height is


def linear(weights: FloatArray) -> Linear:
    return Linear(weights.shape, partial(cells, weights))


def lookup_formula(offsets: IntArray, terms: FloatArray) -> tuple[Encoding, Formula]:
    return Encoding(codes_for("the model"), RowFormat.CODES, offsets=offsets), linear(terms)


class Family(ABC):
    """P(x_j | c) for some columns of a table. Index i counts among those columns."""

    name: ClassVar[str]

    def __init__(self, statistics: Columns, columns: IntArray) -> None:
        self.columns, self.n_classes = columns, len(statistics.class_count)
        self.kinds = [statistics.kinds[j] or Kind.WORDS for j in columns.tolist()]

    @abstractmethod
    def block(self, table: Table, rows: slice) -> AnyArray:
        """The checked matrix that the formula applies to."""

    @abstractmethod
    def formula(self) -> tuple[Encoding, Formula]:
        """How the engine is to read a block, and to score it."""

    @abstractmethod
    def terms(self, block: AnyArray, compared: IntArray) -> tuple[FloatArray, BoolArray]:
        """What each cell adds to the log-odds of its row's two classes, and whether it counts."""

    @abstractmethod
    def is_used(self, i: int) -> bool:
        """False for a column that is always left out."""

    def has_shape(self, i: int) -> bool:
        """Whether a used column has a distribution to describe."""
        return True

    @abstractmethod
    def summary(self, i: int) -> str:
        """A few words on what a used column has learned."""

    @abstractmethod
    def profile(self, i: int) -> Profile:
        """Of a used column."""

    def span(self, i: int, values: FloatArray) -> str:
        """From the least of some values of a column to the greatest."""
        low, high = (number_as_text(end, self.kinds[i]) for end in (values.min(), values.max()))
        return low if low == high else f"{low} to {high}"


class Lookup:
    """Each code picks one of its own (classes, codes) terms. A code past the last picks none."""

    def __init__(self, terms: Sequence[FloatArray], n_classes: int) -> None:
        self._offsets = np.cumsum([0, *(each.shape[1] for each in terms)], dtype=np.int64)
        # A last column of zeros stands for a cell that is left out.
        self._terms = np.hstack([*terms, np.zeros((n_classes, 1))])

    def formula(self) -> tuple[Encoding, Formula]:
        return lookup_formula(self._offsets, self._terms)

    def terms(self, block: AnyArray, compared: IntArray) -> tuple[FloatArray, BoolArray]:
        places = self._offsets[:-1] + block
        counts = places < self._offsets[1:]
        places[~counts] = -1
        return self._terms[compared[:, :1], places] - self._terms[compared[:, 1:], places], counts

    def is_used(self, i: int) -> bool:
        return bool(self._offsets[i + 1] > self._offsets[i])


class Categories(Lookup, Family):
    """Categories known by value."""

    name = "categorical"

    def __init__(
        self,
        statistics: Columns,
        columns: IntArray,
        log_p: Sequence[FloatArray],
        terms: Sequence[FloatArray],
    ) -> None:
        """The terms are `log_p`, unless the model weighs its columns."""
        Family.__init__(self, statistics, columns)
        Lookup.__init__(self, terms, self.n_classes)
        self.log_p = log_p
        self.vocabularies = [
            statistics.vocabulary(j) if self.is_used(i) else NO_CATEGORIES
            for i, j in enumerate(columns.tolist())
        ]

    def block(self, table: Table, rows: slice) -> AnyArray:
        return table.code_block(self.columns, rows, self.vocabularies)

    def has_shape(self, i: int) -> bool:
        return self.log_p[i].size > 0

    def summary(self, i: int) -> str:
        categories = self.vocabularies[i].categories
        first = ", ".join(f"{category!s:.24}" for category in categories[:6])
        return first + f" and {len(categories) - 6:,} more" * (len(categories) > 6)

    def profile(self, i: int) -> Profile:
        categories = np.array(self.vocabularies[i].categories, object)
        return Profile(categories, np.exp(self.log_p[i]), "probability")
