"""A table, read a column at a time. Every error names the column, the row and the value."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.distinct import Distinct
from mojolearn.tables.reading import cells
from mojolearn.tables.reading.cells import KIND_OF_DTYPE, Category, Cell, Kind
from mojolearn.tables.reading.vocabulary import Vocabulary

EVERY_ROW = slice(0, None)
LARGEST = 1e150  # so that squares fit in float64
PLAIN_NUMBERS = {float, int, bool, type(None), np.float64, np.float32, np.int64}
NUMERAL = re.compile(r"\s*[-+\N{MINUS SIGN}$€£]?\s*\d[\d.,'\s]*(?:[eE][-+]?\d+)?[%€]?\s*")


class Table(ABC):
    """A subclass reads one library's columns. A range of rows is a slice with a start."""

    shape: tuple[int, int]

    @abstractmethod
    def labels(self) -> Sequence[Hashable]:
        """What the user calls each column."""

    @abstractmethod
    def holds_words(self, j: int) -> bool:
        """Whether the column's dtype makes it categorical, whatever its values."""

    @abstractmethod
    def array(self, j: int, rows: slice) -> AnyArray:
        """Numbers, times or objects. Only for a column whose dtype is not one of words."""

    @abstractmethod
    def distinct(self, j: int, rows: slice) -> Distinct: ...

    def for_few_rows(self) -> Table:
        """The same cells, with no call into a library for each column. Dtypes may be lost."""
        return self

    def cell(self, j: int, row: int) -> Cell:
        codes, values = self.distinct(j, slice(row, row + 1))
        return values[codes[0]]

    def kind(self, j: int) -> Kind | None:
        """By the column's dtype, or else by its first value. It may have no value even so."""
        if self.holds_words(j):
            return Kind.NUMBERS if self._is_numbers_and_na(j) else Kind.WORDS
        if (dtype := self.array(j, slice(0, 1)).dtype).kind != "O":
            return KIND_OF_DTYPE[dtype.kind]
        for row, cell in enumerate(self.array(j, EVERY_ROW)):
            if kind := self._converted(cells.kind_of, [cell], j, lambda _, row=row: row)[0]:  # type: ignore[misc]
                return kind
        return None

    def _is_numbers_and_na(self, j: int) -> bool:
        """Polars keeps a CSV file's column of numbers as text if one of its cells is NA."""

        def is_number_or_na(cell: Cell) -> bool:
            return cell is None or (
                type(cell) is str and (cell == cells.NA or cells.spelt(cell) is not None)
            )

        if not is_number_or_na(self.cell(j, 0)):
            return False
        values = self.distinct(j, EVERY_ROW).values
        return cells.NA in values and len(values) > 2 and all(map(is_number_or_na, values))

    # Categorical columns

    def categories(self, j: int, rows: slice) -> tuple[NDArray[np.integer], list[Category | None]]:
        """As `distinct`, with plain values. Two of them may be equal."""
        codes, values = self.distinct(j, rows)
        return codes, self._converted(cells.as_category, values, j, _first_row(codes, rows))

    def codes(self, j: int, rows: slice, vocabulary: Vocabulary) -> NDArray[np.int32]:
        codes, categories = self.categories(j, rows)
        return vocabulary.codes(categories).take(codes)

    def warn_of_numbers_in_text(self, j: int, categories: Sequence[Category | None]) -> None:
        """A "?" or a decimal comma turns a CSV file's numbers into text, which would go unseen."""
        sample = [c for c in categories[:1000] if isinstance(c, str)]
        odd = [text for text in sample if not NUMERAL.fullmatch(text)]
        if len(sample) < 20 or len(odd) > len(sample) / 10:
            return
        if example := odd or [text for text in sample if not text.isdecimal()]:
            warnings.warn(
                f"Column {self.labels()[j]!r} looks numeric, but it holds text such as "
                f"{example[0]!r:.80}, so each value is a category. Read it as numbers (see "
                "read_csv's na_values, null_values and decimal), or give it a categorical "
                "dtype.",
                stacklevel=2,
            )

    # Numeric columns

    def numbers(self, j: int, rows: slice, kind: Kind) -> AnyArray:
        """With NaN for a missing cell, and times in seconds. They may be the user's own array."""
        if not self.holds_words(j):
            array = self.array(j, rows)
            if KIND_OF_DTYPE.get(array.dtype.kind) is kind:
                return array if kind is Kind.NUMBERS else cells.in_seconds(array)
            if kind is Kind.NUMBERS and (plain := as_floats(array)) is not None:
                return plain
        codes, values = self.distinct(j, rows)
        convert = partial(cells.as_number, wanted=kind)
        return np.array(self._converted(convert, values, j, _first_row(codes, rows))).take(codes)

    def checked_numbers(self, j: int, kind: Kind, low: float = -LARGEST) -> FloatArray:
        """A whole column, as a kernel needs it."""
        with np.errstate(over="ignore"):
            values = np.require(self.numbers(j, EVERY_ROW, kind), np.float64, ["C", "A"])
        self.require_within(values[:, None], [j], EVERY_ROW, low, LARGEST)
        return values

    def block(self, columns: IntArray, rows: slice, kinds: Sequence[Kind]) -> FloatArray:
        """A new array of shape (rows, columns)."""
        block = np.empty((len(columns), len(range(self.shape[0])[rows])))
        with np.errstate(over="ignore"):
            for i, (j, kind) in enumerate(zip(columns.tolist(), kinds, strict=True)):
                block[i] = self.numbers(j, rows, kind)
        return block.T

    def require_within(
        self,
        block: FloatArray,
        columns: Sequence[int] | IntArray,
        rows: slice,
        low: float | FloatArray,
        high: float | FloatArray,
    ) -> None:
        if (outside := (block < low) | (block > high)).any():
            row, i = np.argwhere(outside)[0].tolist()
            why = "it is too large, and would overflow float64. Scale the column down"
            if np.isinf(block[row, i]):
                why = "infinity is no measurement. If it marks a missing cell, make it NaN"
            elif -LARGEST < block[row, i] < 0 and not np.any(low):
                why = "a count cannot be negative"
            j, row = int(columns[i]), rows.start + row
            self.refuse(j, row, self.cell(j, row), ValueError(why))

    # Errors

    def _converted[Value](
        self,
        convert: Callable[[Cell], Value],
        values: list[Cell],
        j: int,
        row_of: Callable[[int], int],
    ) -> list[Value]:
        done: list[Value] = []
        try:
            for value in values:
                done.append(convert(value))
        except (TypeError, ValueError, OverflowError) as reason:
            self.refuse(j, row_of(len(done)), values[len(done)], reason)
        return done

    def refuse(self, j: int, row: int, cell: Cell, reason: Exception) -> NoReturn:
        shown = cell.item() if isinstance(cell, np.floating | np.str_) else cell
        raise (TypeError if isinstance(reason, TypeError) else ValueError)(
            f"X has {shown!r:.80} at row {row}, column {self.labels()[j]!r}, but {reason}."
        ) from None


def _first_row(codes: NDArray[np.integer], rows: slice) -> Callable[[int], int]:
    return lambda code: int(rows.start + (codes == code).argmax())


def as_floats(objects: AnyArray) -> FloatArray | None:
    """Objects that are all ordinary numbers or None, converted at once."""
    if objects.dtype.kind != "O" or not set(map(type, objects.ravel().tolist())) <= PLAIN_NUMBERS:
        return None
    try:
        return objects.astype(np.float64)
    except OverflowError:  # the slow path names the cell
        return None
