"""Numbers for words, in the order in which they were first seen."""

import secrets
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.simd.lanes import bits, load, lowest_bit
from mojolearn.kernels.simd.pointers import Bytes, Int32s, Int64s, view
from mojolearn.tables.text.scanning import PADDING, SPACE, Words

type Numbers = NDArray[np.int32]

UNKNOWN = -1
MOST_WORDS = 1 << 28
MIXER = np.uint64(0x9E3779B97F4A7C15)
SEED = secrets.randbits(63)  # so that nobody can write words which collide; no number depends on it


class Shelves(NamedTuple):
    spelling: Bytes  # as in `Words`
    starts: Int64s  # of each word in the spelling
    slots: Int32s  # a hash table of each word's number plus 1; at most half of it is used
    n_slots: int
    n_bytes: int
    seed: int


class Lexicon:
    """It never changes. A larger one is made by writing behind its words, where it does not look.

    So adding a word costs that word, and neither readers nor an error can see half of a change.
    Only the first to extend a lexicon may write there. Any other gets a copy.
    """

    __slots__ = "_free_shelves", "_shelves", "size"

    def __init__(self, shelves: Shelves | None = None, size: int = 0) -> None:
        self._shelves, self.size = shelves or _empty_shelves(16, 64), size
        self._free_shelves = [self._shelves]

    @classmethod
    def spelled(cls, spelling: bytes) -> Self:
        words = Words.spelled(spelling)
        lexicon, _ = cls(_empty_shelves(words.size, len(spelling))).extended(words)
        if lexicon.spelling() != spelling:
            raise ValueError("Its words are not distinct, or not each followed by a space.")
        return lexicon

    def spelling(self) -> bytes:
        return bytes(self._shelves.spelling[: self._shelves.starts[self.size]].data)

    def spelling_of(self, numbers: list[int]) -> bytes:
        spelling, starts = self._shelves.spelling.data, self._shelves.starts.data
        return b"".join([spelling[starts[number] : starts[number + 1]] for number in numbers])

    def __reduce__(self) -> tuple[object, ...]:
        return self.spelled, (self.spelling(),)

    def numbers(self, words: Words) -> Numbers:
        numbers = np.empty(words.size, np.int32)
        _fill_numbers(self._shelves, self.size, *words, numbers)
        return numbers

    def extended(self, words: Words) -> tuple[Self, Numbers]:
        """A lexicon that has these words too, and their numbers in it."""
        numbers, progress = np.empty(words.size, np.int32), np.array([0, 0, self.size])
        try:
            shelves = self._free_shelves.pop()
        except IndexError:
            shelves = _larger(self._shelves, self.size, 0)
        while wanted := _add_words(shelves, *words, numbers, progress):
            shelves = _larger(shelves, progress.item(2), wanted)
        return type(self)(shelves, progress.item(2)), numbers


def _empty_shelves(n_words: int, n_bytes: int) -> Shelves:
    n_slots = 2 << n_words.bit_length()
    spelling, starts = np.zeros(n_bytes + PADDING, np.uint8), np.zeros(n_slots // 2 + 1, np.int64)
    return Shelves(spelling, starts, np.zeros(n_slots, np.int32), n_slots, n_bytes, SEED)


def _larger(shelves: Shelves, size: int, more_bytes: int) -> Shelves:
    if size >= MOST_WORDS:
        raise ValueError(f"The texts have over {MOST_WORDS:,} distinct words or pairs of words.")
    larger = _empty_shelves(2 * size, 4 * (shelves.starts.item(size) + more_bytes))
    _add_words(larger, shelves.spelling, size, np.empty(size, np.int32), np.zeros(3, np.int64))
    return larger


@inlined
def _chunk(word: Bytes, length: int) -> np.uint64:
    """Up to eight bytes as one number."""
    spare_bits = np.uint64(8 * max(8 - length, 0))
    chunk: np.uint64 = view(word, np.uint64)[0] << spare_bits
    return chunk


@inlined
def _find(shelves: Shelves, size: int, word: Bytes) -> tuple[int, int, int]:
    """Its number, the slot that has it or would have it, and its length with its space."""
    length = 0
    while not bits(load(word + length, 16) == SPACE):
        length += 16
    length += lowest_bit(bits(load(word + length, 16) == SPACE)) + 1
    mixed = np.uint64(shelves.seed)
    for k in range(0, length, 8):
        mixed = (mixed ^ _chunk(word + k, length - k)) * MIXER
        mixed = (mixed ^ mixed >> np.uint64(32)) * MIXER
        mixed ^= mixed >> np.uint64(29)
    slot = np.int64(mixed) & shelves.n_slots - 1
    # A word past `size` took a slot that was empty, so it ends the search as that slot did.
    number = shelves.slots[slot] - 1
    while 0 <= number < size:
        known, k = shelves.spelling + shelves.starts[number], 0
        while k < length and _chunk(known + k, length - k) == _chunk(word + k, length - k):
            k += 8
        if k >= length:
            return number, int(slot), length
        slot = slot + 1 & shelves.n_slots - 1
        number = shelves.slots[slot] - 1
    return UNKNOWN, int(slot), length


@entry
def _fill_numbers(shelves: Shelves, size: int, words: Bytes, n_words: int, out: Int32s) -> None:
    for i in range(n_words):
        out[i], _, length = _find(shelves, size, words)
        words = words + length


@entry
def _add_words(shelves: Shelves, words: Bytes, n_words: int, out: Int32s, progress: Int64s) -> int:
    """Go on from `progress`. Return 0, or the length of a word for which there is no room."""
    i, position, size, wanted = progress[0], progress[1], progress[2], 0
    while i < n_words:
        number, slot, length = _find(shelves, size, words + position)
        if number == UNKNOWN:
            start = shelves.starts[size]
            if 2 * size == shelves.n_slots or start + length > shelves.n_bytes:
                wanted = length
                break
            for k in range(length):
                shelves.spelling[start + k] = words[position + k]
            number, size = size, size + 1
            shelves.starts[size], shelves.slots[slot] = start + length, size
        out[i], i, position = number, i + 1, position + length
    progress[0], progress[1], progress[2] = i, position, size
    return wanted
