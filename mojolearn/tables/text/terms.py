"""The three kinds of term that WeightedNB takes from a text: words, stems and pairs of words."""

from typing import NamedTuple

import numpy as np

from mojolearn.inputs.arrays import IntArray
from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.simd.arithmetic import scalar_log
from mojolearn.kernels.simd.pointers import Bytes, Doubles, Int32s, Int64s
from mojolearn.tables.text.lexicon import UNKNOWN, Lexicon, Numbers
from mojolearn.tables.text.scanning import PADDING, SPACE, Words

STEM_LENGTH = 4  # characters
DIGITS = 4  # bytes, of seven bits each, that spell a word's number within a pair


class Sequences(NamedTuple):
    """Each text's terms in order, by number."""

    terms: Numbers
    starts: IntArray  # of each text's terms, and then their end

    def known(self) -> Sequences:
        """Without the unknown terms, so that those around them become neighbours."""
        places = np.flatnonzero(self.terms != UNKNOWN)
        return Sequences(self.terms[places], places.searchsorted(self.starts))

    def mapped(self, numbers: Numbers) -> Sequences:
        return Sequences(numbers.take(self.terms), self.starts)


class Bags(NamedTuple):
    """Each text's distinct terms."""

    terms: Int32s
    starts: Int64s
    strengths: Doubles  # 1 + log(how often the text has the term)
    places: Int32s  # for each term of the sequences, its place in its text's bag


def rows_of(starts: IntArray) -> IntArray:
    """The text that each term belongs to."""
    return np.arange(len(starts) - 1).repeat(np.diff(starts))


def bags_of(sequences: Sequences) -> Bags:
    terms, starts = sequences
    size = len(terms)
    bags = Bags(np.empty_like(terms), np.empty_like(starts), np.empty(size), np.empty_like(terms))
    slots = np.empty(4 * np.diff(starts).max(initial=1), np.int32)
    size = _fill_bags(terms, starts, len(starts) - 1, slots, bags)
    return bags._replace(terms=bags.terms[:size], strengths=bags.strengths[:size])


def stems_of(words: Lexicon) -> Numbers:
    """The number of each word's stem."""
    stems = [word[:STEM_LENGTH] + " " for word in words.spelling().decode().split(" ")[:-1]]
    return Lexicon().extended(Words.spelled("".join(stems).encode()))[1]


def pairs_of(words: Sequences) -> tuple[Words, IntArray]:
    """Each two neighbours, spelled as one word for a lexicon. A text's ends count as a word too."""
    n_rows, n_words = len(words.starts) - 1, np.diff(words.starts)
    starts = np.concatenate([[0], (n_words + (n_words > 0)).cumsum()])
    spelling = np.empty(starts[-1] * (2 * DIGITS + 1) + PADDING, np.uint8)
    _spell_pairs(*words, n_rows, spelling)
    return Words(spelling, starts.item(-1)), starts


@entry
def _spell_pairs(words: Int32s, starts: Int64s, n_rows: int, out: Bytes) -> None:
    for row in range(n_rows):
        first, end = starts[row], starts[row + 1]
        for i in range(first, end + (end > first)):
            _spell(words[i - 1] + 1 if i > first else 0, out)
            _spell(words[i] + 1 if i < end else 0, out + DIGITS)
            out[2 * DIGITS] = SPACE
            out = out + (2 * DIGITS + 1)


@inlined
def _spell(number: int, out: Bytes) -> None:
    for k in range(DIGITS):
        out[k] = number >> 7 * k & 0x7F | 0x80  # never a space


@entry
def _fill_bags(terms: Int32s, starts: Int64s, n_rows: int, slots: Int32s, out: Bags) -> int:
    size = out.starts[0] = 0
    for row in range(n_rows):
        first, n_slots = size, 2  # a hash table of the text's own size stays in the cache
        while n_slots < 2 * (starts[row + 1] - starts[row]):
            n_slots *= 2
        for slot in range(n_slots):
            slots[slot] = UNKNOWN
        for i in range(starts[row], starts[row + 1]):
            term = terms[i]
            if term == UNKNOWN:
                out.places[i] = UNKNOWN
                continue
            slot = term * 0x9E3779B1 >> 16 & n_slots - 1
            while slots[slot] != UNKNOWN and out.terms[first + slots[slot]] != term:
                slot = slot + 1 & n_slots - 1
            if slots[slot] == UNKNOWN:
                slots[slot], out.terms[size], out.strengths[size] = size - first, term, 0.0
                size += 1
            out.places[i] = slots[slot]
            out.strengths[first + slots[slot]] += 1.0
        out.starts[row + 1] = size
    for i in range(size):
        out.strengths[i] = 1.0 + scalar_log(out.strengths[i])
    return size
