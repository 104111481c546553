"""A table, read a column at a time. Every error names the column, the row and the value."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.distinct import Distinct
from mojolearn.tables.reading import cells
from mojolearn.tables.reading.cells import Category, Cell, Kind
from mojolearn.tables.reading.vocabulary import Vocabulary

EVERY_ROW = slice(0, None)
LARGEST = 1e150  # so that squares fit in float64
PLAIN_NUMBERS = {float, int, bool, type(None), np.float64, np.float32, np.int64}
MANY_ROWS = 50  # if so many have a value and none is known, something has changed


class Table(ABC):
    """A subclass reads one library's columns. A range of rows is a slice with a start."""

    shape: tuple[int, int]
    labels: Sequence[Hashable] | None = None  # what the user calls each column
    fewest_rows = 1 << 12  # a library takes as long to hand over a column as we to read these

    @abstractmethod
    def declared(self, j: int) -> Kind | None:
        """What the column's dtype makes it. None for text and objects, whose values decide."""

    @abstractmethod
    def array(self, j: int, rows: slice) -> AnyArray:
        """Numbers, times or objects. Only for a column that is not declared to hold words."""

    @abstractmethod
    def distinct(self, j: int, rows: slice) -> Distinct: ...

    def for_few_rows(self) -> Table:
        """The same cells, with no call into a library for each column. Dtypes may be lost."""
        return self

    def label(self, j: int) -> Hashable:
        return j if self.labels is None else self.labels[j]

    def cells(self, j: int, rows: slice = EVERY_ROW) -> AnyArray:
        """As the user gave them."""
        if self.declared(j) is Kind.NUMBERS:
            return self.array(j, rows).astype(object)
        codes, values = self.distinct(j, rows)
        return np.fromiter(values, object, len(values)).take(codes)

    # Each distinct value once

    @cached_property
    def _read_whole(self) -> dict[int, Distinct]:
        """Deciding a column's kind and then learning from it need the same values."""
        return {}

    def whole_column[Value](
        self, j: int, convert: Callable[[Cell], Value]
    ) -> Iterator[tuple[Cell, Value]]:
        """Each distinct value, and what becomes of it."""
        found = self._read_whole[j] = self.distinct(j, EVERY_ROW)
        return zip(found.values, self._convert(convert, found, j, EVERY_ROW), strict=True)

    def converted[Value](
        self, convert: Callable[[Cell], Value], j: int, rows: slice
    ) -> tuple[NDArray[np.integer], list[Value]]:
        """As `distinct`, with each value converted. Two of them may then be equal."""
        found = self._read_whole.pop(j, None) if rows is EVERY_ROW else None
        found = found or self.distinct(j, rows)
        return found.codes, self._convert(convert, found, j, rows)

    def _convert[Value](
        self, convert: Callable[[Cell], Value], found: Distinct, j: int, rows: slice
    ) -> list[Value]:
        done: list[Value] = []
        try:
            for value in found.values:
                done.append(convert(value))
        except (TypeError, ValueError, OverflowError) as reason:
            row = rows.start + int((found.codes == len(done)).argmax())
            self.refuse(j, row, found.values[len(done)], reason)
        return done

    # Categorical columns

    def categories(self, j: int, rows: slice) -> tuple[NDArray[np.integer], list[Category | None]]:
        return self.converted(cells.as_category, j, rows)

    @cached_property
    def strangers(self) -> dict[int, Category | None]:
        """For each column that many rows were looked up in: a value, if none was known."""
        return {}

    def codes(self, j: int, rows: slice, vocabulary: Vocabulary) -> NDArray[np.int32]:
        codes, categories = self.categories(j, rows)
        found = vocabulary.codes(categories)
        if len(codes) >= MANY_ROWS:
            if found.min() < len(vocabulary):
                self.strangers[j] = None
            else:
                is_value = np.array([c is not None and bool(str(c).strip()) for c in categories])
                if is_value.take(codes).sum() >= MANY_ROWS:
                    self.strangers.setdefault(j, categories[is_value.argmax()])
        return found.take(codes)

    def code_block(self, columns: IntArray, rows: slice, known: Sequence[Vocabulary]) -> AnyArray:
        """The codes of (rows, columns)."""
        pairs = zip(columns.tolist(), known, strict=True)
        return np.array([self.codes(j, rows, vocabulary) for j, vocabulary in pairs]).T

    # Text columns

    def texts(self, j: int, rows: slice) -> list[str]:
        if not self.declared(j) and (texts := plain_texts(self.array(j, rows).tolist())):
            return texts
        codes, values = self.converted(cells.as_text, j, rows)
        return [values[code] for code in codes.tolist()]

    # Numeric columns

    def numbers(self, j: int, rows: slice, kind: Kind) -> AnyArray:
        """With NaN for a missing cell, and times in seconds. They may be the user's own array."""
        if (declared := self.declared(j)) and kind.takes(declared):
            array = self.array(j, rows)
            return array if kind is Kind.NUMBERS else cells.in_seconds(array)
        if kind is Kind.NUMBERS and not declared:
            plain = as_floats(self.array(j, rows))
            if plain is not None:
                return plain
        codes, values = self.converted(partial(cells.as_number, wanted=kind), j, rows)
        return np.array(values).take(codes)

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
            self.refuse(j, row, self.cells(j, slice(row, row + 1))[0], ValueError(why))

    # Errors

    def refuse_value(self, j: int, cell: Cell, reason: str) -> NoReturn:
        """Name the first row that holds it."""
        row = next(i for i, other in enumerate(self.cells(j)) if str(other) == str(cell))
        self.refuse(j, row, cell, ValueError(reason))

    def refuse(self, j: int, row: int, cell: Cell, reason: Exception) -> NoReturn:
        cell = cell[:70] if isinstance(cell, str | bytes) else cell
        shown = cell.item() if isinstance(cell, np.floating | np.str_) else cell
        raise (TypeError if isinstance(reason, TypeError) else ValueError)(
            f"X has {shown!r:.80} at row {row}, column {self.label(j)!r}, but {reason}."
        ) from None


def plain_texts(values: list[Cell]) -> list[str] | None:
    """The values, if none needs converting or refusing."""
    are_plain = set(map(type, values)) == {str} and max(map(len, values)) <= cells.LONGEST_TEXT
    return values if are_plain else None


def as_floats(objects: AnyArray) -> FloatArray | None:
    """Objects that are all ordinary numbers or None, converted at once."""
    if objects.dtype.kind != "O" or not set(map(type, objects.ravel().tolist())) <= PLAIN_NUMBERS:
        return None
    try:
        return objects.astype(np.float64)
    except OverflowError:  # the slow path names the cell
        return None
