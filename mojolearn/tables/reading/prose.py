"""Tell text from categories and identifiers: it has many words, and many different values."""

import re
from collections.abc import Callable, Sequence

from mojolearn.tables.reading.cells import LONGEST_TEXT

FEW_WORDS, MANY_WORDS = 3, 7  # in the average value
MANY_TEXTS, TOO_MANY_CATEGORIES = 20, 1000  # distinct values
SAMPLE, MOST_READ = 64, 200  # values; characters of each

# Thai and Lao, Myanmar, Khmer, kana and ideographs. Three of them count as a word.
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
# Between spaces, it has a letter and no digit. So a code, an address or a path is one at most.
WORD = re.compile(r"(?<!\S)[^\s\w]*+_*+[^\W\d_][^\s\d]*+(?!\S)")


def are_sentences(values: Sequence[str]) -> bool:
    """Whether these distinct values are text, however often each is repeated."""
    if max(map(len, values), default=0) > LONGEST_TEXT:  # it is refused, and need not be parsed
        return True
    return len(values) >= MANY_TEXTS and _words_in_average(values) >= MANY_WORDS


def are_text(values: Sequence[str], n_rows: Callable[[], float]) -> bool:
    """`n_rows` counts the rows that have one of these distinct values."""
    return are_sentences(values) or (
        _words_in_average(values) >= FEW_WORDS
        and (len(values) >= TOO_MANY_CATEGORIES or 2 * len(values) >= n_rows())
    )


def _words_in_average(values: Sequence[str]) -> float:
    sample = [value[:MOST_READ] for value in values[:: 1 + len(values) // SAMPLE]]
    spaced, n_letters = UNSPACED.subn("", " ".join(sample))
    return (len(WORD.findall(spaced)) + n_letters / 3) / max(len(sample), 1)
