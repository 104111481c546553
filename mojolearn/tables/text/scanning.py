"""Cut texts into words, by the rule that `reference/words.py` states."""

import itertools
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mojolearn.inputs.arrays import IntArray
from mojolearn.kernels import threads
from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.simd.pointers import Bytes, Int32s, Int64s, view
from mojolearn.tables.reading.cells import as_text
from mojolearn.tables.text import characters
from mojolearn.tables.text.characters import (
    GAP,
    IGNORED,
    IS_LAST,
    KIND_SHIFT,
    LETTER,
    MARK,
    MAY_MOVE,
    SIZE_SHIFT,
    UNSPACED,
)

BLOCK = 1 << 17  # characters; what a thread makes of them stays in its cache
SPACE = ord(" ")
PADDING = 16  # bytes after the last word, so that a kernel may read several at a time
NEW_CHARACTER, NOT_NORMALISED, NO_ROOM = -1, -2, -3


class Words(NamedTuple):
    """The words of some texts."""

    spelling: NDArray[np.uint8]  # UTF-8, with a space after each word, and then PADDING
    size: int  # words

    @classmethod
    def spelled(cls, spelling: bytes) -> Words:
        return cls(np.frombuffer(spelling + bytes(PADDING), np.uint8), spelling.count(SPACE))


def words_of(text: str) -> list[str]:
    """Return the words of a text, as `MixedNB` and `WeightedNB` see them.

    Parameters
    ----------
    text : str

    Examples
    --------
    >>> words_of("Win £500, NOW! Straße 東京")
    ['win', '£', '500', 'now', 'strasse', '東', '京']
    """
    if not isinstance(text, str):
        raise TypeError(f"words_of takes one str; got {type(text).__name__}.")
    [words] = in_blocks([as_text(text)], lambda words, *_: words)
    return composed(words.spelling[:-PADDING].tobytes())


def composed(spelling: bytes) -> list[str]:
    """Words as people write them. Inside, a letter and its accent are two characters."""
    return unicodedata.normalize("NFC", spelling.decode()).split(" ")[:-1]


def in_blocks[Result](
    texts: Sequence[str], work: Callable[[Words, IntArray, slice], Result]
) -> list[Result]:
    """Scan blocks of texts in threads, and return what `work` makes of each, in order.

    It gets the words, the number of words before each text and after the last, and the block's
    rows.
    """
    if (size := sum(map(len, texts))) <= BLOCK:
        return [work(*scan(texts), slice(0, len(texts)))]
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    cuts = np.searchsorted(lengths.cumsum(), np.arange(BLOCK, size, BLOCK), "right")
    blocks = list(itertools.pairwise(sorted({0, *cuts.tolist(), len(texts)})))
    results: dict[int, Result] = {}

    def scan_and_work(block: tuple[int, int]) -> None:
        results[block[0]] = work(*scan(texts[slice(*block)]), slice(*block))

    threads.run(scan_and_work, [[block] for block in blocks], threads.num_threads())
    return [results[first] for first, _ in blocks]


def scan(texts: Sequence[str], is_normalised: bool = False) -> tuple[Words, IntArray]:
    """One block."""
    try:
        encoded = [*map(str.encode, texts)]
    except UnicodeEncodeError:  # half of a character, as broken JSON leaves
        encoded = [text.encode(errors="surrogatepass") for text in texts]
    source, sizes = np.frombuffer(b"".join(encoded), np.uint8), np.array([*map(len, encoded), 0])
    room, starts = 2 * len(source) + len(texts) + 128, np.empty(len(sizes), np.int64)
    tables = characters.PLAIN, characters.FIRST_PART, characters.PARTS
    while True:
        out = np.empty(room + PADDING, np.uint8)
        size = _fill_words(source, sizes, len(texts), *tables, is_normalised, out, room, starts)
        if size >= 0:
            return Words(out[: size + PADDING], starts.item(-1)), starts
        if size == NOT_NORMALISED:
            texts = list(texts)
            for row in np.flatnonzero(starts[1:] == NOT_NORMALISED).tolist():
                texts[row] = unicodedata.normalize("NFKD", texts[row])
            return scan(texts, is_normalised=True)
        if size == NEW_CHARACTER:
            characters.enter(set("".join(texts)))
        else:
            room *= 2


@entry
def _fill_words(
    source: Bytes,
    sizes: Int64s,
    n_texts: int,
    plain: Bytes,
    first_part: Int32s,
    parts: Int64s,
    is_normalised: int,
    out: Bytes,
    room: int,
    starts: Int64s,
) -> int:
    """Return the number of bytes written, or why Python must step in."""
    i = size = n_words = starts[0] = 0
    has_doubts = False
    word_start = letter_start = 0  # of a word of an unspaced script, and of its latest letter
    for row in range(n_texts):
        end, state = i + sizes[row], GAP  # the state is the kind of word being written
        is_in_doubt = False
        while i < end:
            if size + (end - i) >= room:
                return NO_ROOM
            if state <= LETTER:
                # No branch asks where a word ends: the CPU would guess wrong for most words.
                while i < end and plain[source[i]]:
                    byte = plain[source[i]]
                    out[size], is_letter = byte, int(byte != SPACE)
                    size += is_letter | state
                    n_words += state & ~is_letter
                    i, state = i + 1, is_letter
                if i == end:
                    break

            code, i = _decoded(source, i)
            place = first_part[code]
            if place == 0:
                return NEW_CHARACTER
            is_in_doubt |= parts[place] & MAY_MOVE != 0 and not is_normalised
            part = 0
            while not part & IS_LAST:
                part, place = parts[place], place + 1
                kind = part >> KIND_SHIFT & 7
                if kind == IGNORED or (kind == MARK and state == GAP):
                    continue
                repeated = size - letter_start if kind == state == UNSPACED else 0
                if size + repeated + 8 >= room:
                    return NO_ROOM
                if repeated and letter_start == word_start:
                    letter_start = size  # a pair's second letter
                elif kind != MARK and not kind == state == LETTER:
                    if state != GAP:
                        out[size], size, n_words = SPACE, size + 1, n_words + 1
                    for k in range(repeated):  # pairs overlap
                        out[size + k] = out[letter_start + k]
                    word_start, size, state = size, size + repeated, kind
                    letter_start = size
                if kind != GAP:
                    view(out + size, np.uint32)[0] = np.uint32(part)
                    size += part >> SIZE_SHIFT & 7
        if state != GAP:
            out[size], size, n_words = SPACE, size + 1, n_words + 1
        starts[row + 1] = NOT_NORMALISED if is_in_doubt else n_words
        has_doubts |= is_in_doubt
    return NOT_NORMALISED if has_doubts else size


@inlined
def _decoded(source: Bytes, i: int) -> tuple[int, int]:
    """The character at i, and where the next begins. Python made the UTF-8, so it is sound."""
    lead: Any = np.int64(source[i])
    if lead < 0x80:
        return lead, i + 1
    n_more = 1 + (lead >= 0xE0) + (lead >= 0xF0)
    code = lead & 0x3F >> n_more
    for k in range(1, n_more + 1):
        code = code << 6 | np.int64(source[i + k]) & 0x3F
    return code, i + n_more + 1
