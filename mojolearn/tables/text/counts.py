"""How often each class has used each word. Memory goes by the counts that are not zero."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from mojolearn.engine import log
from mojolearn.inputs.arrays import AnyArray, BoolArray, FloatArray, IntArray
from mojolearn.kernels.simd.pointers import NOTHING
from mojolearn.statistics.forgetting import OverdrawnError
from mojolearn.tables.text import ledger
from mojolearn.tables.text.cells import Cells
from mojolearn.tables.text.ledger import CLASS, COUNT, DONE, END, N_WORDS, ROUNDING, WIDTH, Ledger
from mojolearn.tables.text.lexicon import Lexicon, Numbers
from mojolearn.tables.text.scanning import Words, in_blocks


class Entries(NamedTuple):
    """Rows of words to be counted."""

    words: Numbers
    starts: IntArray  # of each row's words, and then their end
    labels: IntArray
    weights: FloatArray
    roundings: FloatArray = NOTHING  # how far off each weight may be already


class WordCounts:
    """It never changes: learning returns new counts, at the cost of the batch's own words.

    As with a `Lexicon`, only the first to extend them may write in their ledger.
    """

    __slots__ = "_end", "_free_ledger", "_ledger", "_sums", "lexicon", "n_words", "totals"

    def __init__(
        self, lexicon: Lexicon, book: Ledger, end: int, n_words: int, sums: FloatArray
    ) -> None:
        self.lexicon = lexicon  # it may also have words that were forgotten
        self.n_words = n_words  # with counts
        self._sums, self.totals = sums, sums[0]  # each class's counts, and its number of cells
        self._ledger, self._end, self._free_ledger = book, end, [book]

    @classmethod
    def empty(cls, n_classes: int) -> Self:
        return cls(Lexicon(), ledger.empty(0, 0), WIDTH, 0, np.zeros((2, n_classes)))

    def added(self, texts: Sequence[str], labels: AnyArray, weights: FloatArray | None) -> Self:
        """With these rows too. A row of negative weight is taken back, or else refused."""
        labels = labels.astype(np.int64)
        amounts = np.ones(len(labels)) if weights is None else weights
        lexicon, turn = self.lexicon, threading.Lock()

        def numbered(words: Words, starts: IntArray, rows: slice) -> Entries:
            nonlocal lexicon
            with turn:  # in any order, since no result shows a word's number
                lexicon, numbers = lexicon.extended(words)
            return Entries(numbers, starts, labels[rows], amounts[rows])

        batch = in_blocks(texts, numbered)
        is_large = len(batch) > 1 and sum(len(block.words) for block in batch) > lexicon.size
        if is_large and weights is None:  # whole counts have the same sum in any order
            return self._with(lexicon, _by_class(batch, labels, lexicon.size))
        return self._with(lexicon, batch)

    def added_block(
        self, words: Words, starts: IntArray, labels: IntArray, weights: FloatArray
    ) -> Self:
        lexicon, numbers = self.lexicon.extended(words)
        return self._with(lexicon, [Entries(numbers, starts, labels, weights)])

    def absorbing(self, other: WordCounts, places: IntArray) -> Self:
        """With the counts of another, whose classes have these places among ours."""
        spelling, sizes, cells = other._alphabetical()
        lexicon, numbers = self.lexicon.extended(Words.spelled(spelling))
        labels, starts = places[cells[:, CLASS].astype(np.int64)], np.arange(len(cells) + 1)
        counts, roundings = cells[:, COUNT].copy(), cells[:, ROUNDING].copy()
        return self._with(
            lexicon, [Entries(numbers.repeat(sizes), starts, labels, counts, roundings)]
        )

    def _with(self, lexicon: Lexicon, batch: Iterable[Entries]) -> Self:
        shared_end, sums, n_classes = self._end, self._sums.copy(), len(self.totals)
        progress = np.array([0, self._end, self.n_words])
        try:
            book = self._free_ledger.pop()
        except IndexError:
            book = None
        if book is None or lexicon.size > len(book.latest):
            book, progress[END] = self._rewritten(self._ledger, self._end, lexicon.size)
            shared_end = WIDTH
        for words, starts, labels, weights, roundings in batch:
            rows = words, starts, len(labels), labels, weights, roundings, len(roundings)
            progress[DONE] = 0
            while outcome := ledger.add(book, shared_end, *rows, sums, n_classes, progress):
                if outcome >= ledger.NOT_LEARNED:
                    raise OverdrawnError(outcome - ledger.NOT_LEARNED, None)
                book, progress[END] = self._rewritten(book, progress.item(END), lexicon.size)
                shared_end = WIDTH
        counts = type(self)(lexicon, book, progress.item(END), progress.item(N_WORDS), sums)
        if lexicon.size > 2 * counts.n_words + 1024:  # a sliding window must not grow for ever
            return self.from_stored(counts.stored(), n_classes)
        return counts

    def _rewritten(self, book: Ledger, end: int, n_words: int) -> tuple[Ledger, int]:
        """A ledger of the latest records alone, with as much room again."""
        words = np.arange(min(n_words, len(book.latest)), dtype=np.int32)
        return _ledger_of(*_cells_of(book, end, words), n_words, len(self.totals))

    # Reading

    def logs(self, alpha: float) -> FloatArray:
        """What saves `fill_scores` a log for each word and class. It is worth it for many texts."""
        return log(self._ledger.records[COUNT : self._end : WIDTH] + alpha)

    def fill_scores(
        self, words: Words, starts: IntArray, alpha: float, logs: FloatArray, out: FloatArray
    ) -> None:
        """Each text's log likelihood in each class, into rows of zeros. `logs` may be empty."""
        n_classes = len(self.totals)
        ledger.fill_scores(
            self._ledger,
            self._end,
            self.lexicon.numbers(words),
            starts,
            len(out),
            out.shape[1],
            alpha,
            self.totals,
            n_classes,
            self.n_words,
            logs,
            len(logs),
            out,
        )

    def cells(self, words: Numbers) -> Cells:
        """The counts of these words of the lexicon."""
        sizes, cells = _cells_of(self._ledger, self._end, words)
        return Cells.sized(sizes, cells[:, CLASS], cells[:, COUNT])

    def have_counts(self, words: Numbers) -> BoolArray:
        return _sizes_of(self._ledger, self._end, words) > 0

    @property
    def size(self) -> int:
        """How many logs `logs` takes."""
        return self._end // WIDTH

    def _alphabetical(self) -> tuple[bytes, IntArray, FloatArray]:
        """The words with counts, in an order that does not depend on how they were learned."""
        words = self.lexicon.spelling().split(b" ")[:-1]
        order = np.array(sorted(range(len(words)), key=words.__getitem__), np.int32)
        sizes, cells = _cells_of(self._ledger, self._end, order)
        return self.lexicon.spelling_of(order[sizes > 0].tolist()), sizes[sizes > 0], cells

    # Storage

    def stored(self) -> dict[str, Any]:
        spelling, sizes, cells = self._alphabetical()
        return {
            "words": spelling.decode(),
            "counts": Cells.sized(sizes, cells[:, CLASS], cells[:, COUNT]).stored(),
            "roundings": cells[:, ROUNDING].copy(),
            "totals": self.totals.copy(),
        }

    @classmethod
    def from_stored(cls, state: dict[str, Any], n_classes: int) -> Self:
        lexicon = Lexicon.spelled(state["words"].encode())
        counts = Cells.from_stored(state["counts"], lexicon.size, n_classes)
        totals, sizes = np.array(state["totals"], np.float64), np.diff(counts.starts)
        cells = np.column_stack([counts.classes, counts.values, state["roundings"]]).astype(float)
        if (
            totals.shape != (n_classes,)
            or cells.shape[1] != WIDTH
            or not (np.append(cells, totals) >= 0).all()
        ):
            raise ValueError("The stored counts of words are damaged.")
        book, end = _ledger_of(sizes, cells, lexicon.size, n_classes)
        sums = np.array([totals, np.bincount(counts.classes, minlength=n_classes)])
        return cls(lexicon, book, end, int(np.count_nonzero(sizes)), sums)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_stored, (self.stored(), len(self.totals))


def _by_class(batch: list[Entries], labels: IntArray, n_words: int) -> Iterator[Entries]:
    """Each class's distinct words once, since finding a word's cell costs more than counting it."""
    words = np.concatenate([block.words for block in batch])
    starts = np.concatenate([[0], *(np.diff(block.starts) for block in batch)]).cumsum()
    zeros, repeats = np.zeros(n_words, np.int64), np.empty(n_words)
    distinct = np.empty(n_words + 1, np.int32)
    by_class = np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])
    for label, rows in enumerate(by_class):
        n = ledger.fill_repeats(words, starts, rows, len(rows), zeros, distinct, repeats)
        yield Entries(distinct[:n], np.arange(n + 1), np.full(n, label), repeats[:n])


def _sizes_of(book: Ledger, end: int, words: Numbers) -> IntArray:
    sizes = np.empty(len(words), np.int64)
    ledger.fill_sizes(book, end, words, len(words), sizes)
    return sizes


def _cells_of(book: Ledger, end: int, words: Numbers) -> tuple[IntArray, FloatArray]:
    sizes = _sizes_of(book, end, words)
    cells = np.empty((sizes.sum(), WIDTH))
    ledger.fill_cells(book, end, words, len(words), cells)
    return sizes, cells


def _ledger_of(
    sizes: IntArray, cells: FloatArray, n_words: int, n_classes: int
) -> tuple[Ledger, int]:
    book = ledger.empty(2 * n_words, 2 * WIDTH * (len(cells) + 2 * n_words + n_classes + 1))
    return book, ledger.fill_records(cells, sizes, len(sizes), book)
