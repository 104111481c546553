"""The kernels of `WordCounts`. A word's counts are one record in a ledger.

A batch writes new records behind the old ones, each with a link to the one that it replaces. A
reader follows the links back to its own end of the ledger, so it never sees a later batch.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.simd.arithmetic import scalar_log
from mojolearn.kernels.simd.emitting import Builder, Intrinsic, emits
from mojolearn.kernels.simd.pointers import Doubles, Int32s, Int64s

# A record is a header, and then a cell for each class that has used the word, in order.
EARLIER, N_CELLS, CAPACITY = range(3)
CLASS, COUNT, ROUNDING = range(3)  # ROUNDING bounds what rounding has done to COUNT
WIDTH = 3  # of a header and of a cell
NO_RECORD = 0  # the ledger begins with an empty one

# What a writer keeps between calls: the next entry, the ledger's end, and the words with counts.
DONE, END, N_WORDS = range(3)
FINISHED, NO_ROOM, NOT_LEARNED = range(3)


class Ledger(NamedTuple):
    latest: Int64s  # each word's record
    records: Doubles
    room: int


def empty(n_words: int, room: int) -> Ledger:
    return Ledger(np.zeros(n_words, np.int64), np.zeros(WIDTH + room), WIDTH + room)


@intrinsic  # type: ignore[untyped-decorator]
def _fence(typing: object) -> Intrinsic:
    """Other threads see the writes before it no later than those after it."""

    def emit(builder: Builder, result: object) -> None:
        builder.fence("release")

    return emits(types.void(), emit)


@inlined
def _record(ledger: Ledger, end: int, word: int) -> int:
    """As it was when the ledger ended at `end`."""
    place: int = ledger.latest[word] if word >= 0 else NO_RECORD
    while place >= end:
        place = int(ledger.records[place + EARLIER])
    return place


@inlined
def _copy(record: Doubles, earlier: int, capacity: int, to: Doubles) -> None:
    for k in range(WIDTH * (1 + int(record[N_CELLS]))):
        to[k] = record[k]
    to[EARLIER], to[CAPACITY] = earlier, capacity


@inlined
def _cell_for(record: Doubles, label: int) -> int:
    low, high = 0, int(record[N_CELLS])
    while high > low:
        middle = low + high >> 1
        is_before = record[WIDTH * (1 + middle) + CLASS] < label
        low, high = middle + 1 if is_before else low, high if is_before else middle
    return low


@entry
def add(
    ledger: Ledger,
    shared_end: int,
    words: Int32s,
    starts: Int64s,
    n_rows: int,
    labels: Int64s,
    weights: Doubles,
    roundings: Doubles,
    has_roundings: int,
    totals: Doubles,
    n_classes: int,
    progress: Int64s,
) -> int:
    """Add each row's weight, of either sign, to each of its words.

    Others may be reading the records before `shared_end`. `totals` holds each class's sum of
    counts, and then its number of cells. NOT_LEARNED is returned with the class added to it.
    """
    for row in range(n_rows):
        label, weight = labels[row], weights[row]
        for i in range(max(starts[row], progress[DONE]), starts[row + 1] if weight else 0):
            place = ledger.latest[words[i]]
            record = ledger.records + place
            n, k = int(record[N_CELLS]), _cell_for(record, label)
            is_new = k == n or record[WIDTH * (1 + k) + CLASS] != label
            if place < shared_end or n + is_new > record[CAPACITY]:
                capacity, end = n + 1 if place < shared_end else 2 * n, progress[END]
                if end + WIDTH * (1 + capacity) > ledger.room:
                    progress[DONE] = i
                    return NO_ROOM
                _copy(record, place, capacity, ledger.records + end)
                _fence()  # a reader that finds the record must find its link
                ledger.latest[words[i]], record = end, ledger.records + end
                progress[END] = end + WIDTH * (1 + capacity)

            cell, n_later = record + WIDTH * (1 + k), WIDTH * (n - k)
            if is_new:
                for j in range(n_later - 1, -1, -1):
                    cell[j + WIDTH] = cell[j]
                cell[CLASS], cell[COUNT], cell[ROUNDING] = label, 0.0, 0.0
                record[N_CELLS] += 1
                totals[n_classes + label] += 1
                progress[N_WORDS] += n == 0
            cell[ROUNDING] += 2.0**-52 * (cell[COUNT] + abs(weight))
            cell[ROUNDING] += roundings[row] if has_roundings else 0.0
            cell[COUNT] += weight
            totals[label] = max(totals[label] + weight, 0.0)
            # Sums of whole numbers are exact, so what is left of one is never taken for a trace.
            trace = min(cell[ROUNDING], 0.5)
            if weight < 0 and cell[COUNT] <= trace:
                if is_new or cell[COUNT] < -trace:
                    return NOT_LEARNED + int(label)
                for j in range(n_later - WIDTH):
                    cell[j] = cell[j + WIDTH]
                record[N_CELLS] -= 1
                totals[n_classes + label] -= 1
                totals[label] *= totals[n_classes + label] > 0  # so that it keeps no trace either
                progress[N_WORDS] -= n == 1
    return FINISHED


@entry
def fill_repeats(
    words: Int32s,
    starts: Int64s,
    rows: Int64s,
    n_rows: int,
    zeros: Int64s,
    distinct: Int32s,
    repeats: Doubles,
) -> int:
    """List the distinct words of these rows, with how often each occurs. Return how many."""
    size = 0
    for r in range(n_rows):
        for i in range(starts[rows[r]], starts[rows[r] + 1]):
            distinct[size] = words[i]
            size += zeros[words[i]] == 0
            zeros[words[i]] += 1
    for k in range(size):
        repeats[k], zeros[distinct[k]] = zeros[distinct[k]], 0
    return size


@entry
def fill_sizes(ledger: Ledger, end: int, words: Int32s, n_words: int, out: Int64s) -> None:
    for i in range(n_words):
        out[i] = int(ledger.records[_record(ledger, end, words[i]) + N_CELLS])


@entry
def fill_cells(ledger: Ledger, end: int, words: Int32s, n_words: int, out: Doubles) -> None:
    for i in range(n_words):
        record = ledger.records + _record(ledger, end, words[i])
        size = WIDTH * int(record[N_CELLS])
        for k in range(size):
            out[k] = record[WIDTH + k]
        out = out + size


@entry
def fill_records(cells: Doubles, sizes: Int64s, n_words: int, ledger: Ledger) -> int:
    """Write an empty ledger's first records, and return its end."""
    end = WIDTH
    for word in range(n_words):
        size = sizes[word]
        if size:
            record = ledger.records + end
            record[N_CELLS] = record[CAPACITY] = size
            for k in range(WIDTH * size):
                record[WIDTH + k] = cells[k]
            ledger.latest[word], end, cells = end, end + WIDTH * (1 + size), cells + WIDTH * size
    return end


@entry
def fill_scores(
    ledger: Ledger,
    end: int,
    words: Int32s,
    starts: Int64s,
    n_rows: int,
    stride: int,
    alpha: float,
    totals: Doubles,
    n_classes: int,
    n_words: int,
    logs: Doubles,
    has_logs: int,
    out: Doubles,
) -> None:
    """Add the sum of log p over each row's known words. `logs` may hold log(count + alpha).

    Each word is charged as if its count were 0, so only the other counts need a visit.
    """
    log_alpha = scalar_log(alpha)
    for row in range(n_rows):
        scores, n_known = out + row * stride, 0
        for i in range(starts[row], starts[row + 1]):
            place = _record(ledger, end, words[i])
            n_cells = int(ledger.records[place + N_CELLS])
            n_known += n_cells > 0
            for k in range(1, n_cells + 1):
                cell = ledger.records + (place + WIDTH * k)
                smoothed = logs[place // WIDTH + k] if has_logs else scalar_log(cell[COUNT] + alpha)
                scores[int(cell[CLASS])] += smoothed - log_alpha
        for c in range(n_classes if n_known else 0):
            scores[c] += n_known * (log_alpha - scalar_log(totals[c] + alpha * n_words))
