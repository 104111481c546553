"""Both models' one way to cut a text into words."""

import itertools
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mojolearn.tables.text import characters, scanning
from mojolearn.tables.text.lexicon import Lexicon
from mojolearn.tables.text.scanning import PADDING, Words, composed, in_blocks, words_of
from reference.words import words

AWKWARD = "aZ_9 .$\0ßİΣςé\u0301\u0316\u0345ᾳ\u00ad\u200b\ufe0f東かがーกี่한ﷺ™\ud800👍"


def scanned(texts):
    def by_text(found, starts, rows):
        every = composed(found.spelling[:-PADDING].tobytes())
        return [every[first:last] for first, last in itertools.pairwise(starts)]

    return [text for block in in_blocks(texts, by_text) for text in block]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't STOP_me, 3.5%", "don t stop_me 3 5"),
        ("ΟΔΟΣ οδος", "οδοσ οδοσ"),
        ("caf\u00e9 cafe\u0301 ca\u00adf\u00e9", "café café café"),
        ("ＦＲＥＥ 𝐟𝐫𝐞𝐞 ﬁne", "free free fine"),  # noqa: RUF001
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("我爱Python", "我 爱 python"),
        ("ที่นี่ดี", "ที่นี่ นี่ดี"),
        ("안녕 하세요", "안녕 하세요"),
        ("wow👍👍\u2764\ufe0f$5", "wow 👍 👍 \u2764 $ 5"),
        (" ...!\n", ""),
    ],
)
def test_words_follow_unicode(text, expected):
    assert words_of(text) == words(text) == expected.split()


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=20), max_size=4))
def test_any_texts_have_the_words_of_the_reference(texts):
    assert scanned(texts) == [words(text) for text in texts]


def test_the_table_has_room_for_every_character():
    every = map(chr, range(sys.maxunicode + 1))
    sizes = [len(unicodedata.normalize("NFKD", character).casefold()) for character in every]
    assert max(sizes) <= characters.MOST_PARTS
    n_long = sum(size > 1 for size in sizes)
    assert 2 * (len(sizes) + n_long * characters.MOST_PARTS) < len(characters.PARTS)


def test_blocks_and_texts_that_grow_when_folded_lose_nothing(monkeypatch):
    monkeypatch.setattr(scanning, "BLOCK", 50)
    texts = ["ﷺ" * 300, "", "$" * 500, "a" * 999, "กี่" * 200, "", *AWKWARD, "one two " * 40, ""]
    assert scanned(texts) == [words(text) for text in texts]


def test_two_lexicons_grown_from_one_do_not_see_each_other():
    parent = Lexicon.spelled(b"a bb ")
    many = b"".join(b"w%d " % i for i in range(1000))
    first, numbers = parent.extended(Words.spelled(b"bb c " + many))
    second, _ = parent.extended(Words.spelled(b"d "))
    assert numbers.tolist() == list(range(1, 1003))
    query = Words.spelled(b"a b c d w999 ")
    assert parent.numbers(query).tolist() == [0, -1, -1, -1, -1]
    assert first.numbers(query).tolist() == [0, -1, 2, -1, 1002]
    assert second.numbers(query).tolist() == [0, -1, -1, 2, -1]
