"""What Unicode says of each character, in a table that the scanner reads.

A character is entered when it is first met, since entering them all would take over a second.
"""

import itertools
import sys
import unicodedata
from collections.abc import Iterable

import numpy as np

# A gap ends a word, and a mark stays with the character before it. A sign is a word by itself.
GAP, LETTER, MARK, SIGN, UNSPACED, IGNORED = range(6)

IDEOGRAPHS = ("CJK ", "IDEOGRAPHIC ", "YI ")
UNSPACED_SCRIPTS = ("HIRAGANA", "KATAKANA", "THAI ", "LAO ", "KHMER ", "MYANMAR ", "TAI ")
ZERO_WIDTH_SPACE = "\u200b"

# A character folds to one or more parts. Each is its UTF-8 bytes, lowest first, and above them:
SIZE_SHIFT, KIND_SHIFT = 32, 40
IS_LAST = 1 << 48
MAY_MOVE = 1 << 49  # normalising may put it before the character that it follows
MOST_PARTS = 18

# Pages that are never written take no memory.
FIRST_PART = np.zeros(sys.maxunicode + 1, np.int32)  # 0 until the character is entered
PARTS = np.zeros(4 * len(FIRST_PART), np.int64)
_long_places = itertools.count(1 + len(FIRST_PART), MOST_PARTS)


def kind_of(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if "VARIATION SELECTOR" in name or (category == "Cf" and character != ZERO_WIDTH_SPACE):
        return IGNORED
    if category[0] in "LN" and name.startswith(IDEOGRAPHS):
        return SIGN
    if category[0] == "L" and name.startswith(UNSPACED_SCRIPTS):
        return UNSPACED
    if category == "Pc":
        return LETTER
    return {"L": LETTER, "N": LETTER, "M": MARK, "S": SIGN}.get(category[0], GAP)


def enter(characters: Iterable[str]) -> None:
    """Threads may do this at once, and while others scan: a character is announced last."""
    for character in characters:
        if FIRST_PART[code := ord(character)]:
            continue
        decomposed = unicodedata.normalize("NFKD", character)
        parts = [_part(part) for part in unicodedata.normalize("NFKD", decomposed.casefold())]
        parts[0] |= MAY_MOVE * (unicodedata.combining(decomposed[0]) > 0)
        parts[-1] |= IS_LAST
        first = 1 + code if len(parts) == 1 else next(_long_places)
        PARTS[first : first + len(parts)] = parts
        FIRST_PART[code] = first


def _part(character: str) -> int:
    spelling = character.encode(errors="surrogatepass")
    described = len(spelling) << SIZE_SHIFT | kind_of(character) << KIND_SHIFT
    return int.from_bytes(spelling, "little") | described


def _plain(character: str) -> int:
    kind = kind_of(character)
    return ord(character.lower()) if kind == LETTER else ord(" ") if kind == GAP else 0


# The scanner's short cut for ASCII: a letter's lower case, a space for a gap, and otherwise 0.
PLAIN = np.array([*map(_plain, map(chr, range(128))), *[0] * 128], np.uint8)
