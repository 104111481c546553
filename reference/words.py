"""From a text to its words, in any language.

1. Spellings that mean the same become one: the text is decomposed (NFKD), and its case is folded.
   Invisible characters, such as soft hyphens, are dropped.
2. A mark, such as an accent, belongs to the character before it.
3. A run of letters, digits and underscores is a word. So is each symbol, such as £ or an emoji.
4. Some scripts put no space between words. Each ideograph is a word. In Japanese kana, Thai and
   their like a letter says too little, so each two neighbours are a word.

All else, such as spaces and punctuation, only parts words.
"""

import itertools
import unicodedata

LONGEST_TEXT = 50_000_000
IDEOGRAPHS = ("CJK ", "IDEOGRAPHIC ", "YI ")  # how their names in Unicode begin
UNSPACED = ("HIRAGANA", "KATAKANA", "THAI ", "LAO ", "KHMER ", "MYANMAR ", "TAI ")


def words(text: str) -> list[str]:
    """
    >>> words("Win £500, NOW! Straße")
    ['win', '£', '500', 'now', 'strasse']
    >>> words("東京のラーメン")
    ['東', '京', 'のラ', 'ラー', 'ーメ', 'メン']
    """
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"A text may have {LONGEST_TEXT:,} characters at most.")
    letters: list[str] = []  # each with its marks
    for character in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()):
        if kind(character) == "mark":
            letters[-1:] = [letter + character for letter in letters[-1:]]
        elif kind(character) != "invisible":
            letters.append(character)

    found: list[str] = []
    for name, group in itertools.groupby(letters, lambda letter: kind(letter[0])):
        run = list(group)
        if name == "letter":
            found.append("".join(run))
        elif name == "sign":
            found += run
        elif name == "unspaced":
            found += [first + second for first, second in itertools.pairwise(run)] or run
    return [unicodedata.normalize("NFC", word) for word in found]


def kind(character: str) -> str:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if "VARIATION SELECTOR" in name or (category == "Cf" and name != "ZERO WIDTH SPACE"):
        return "invisible"
    if category[0] == "S" or (category[0] in "LN" and name.startswith(IDEOGRAPHS)):
        return "sign"
    if category[0] == "L" and name.startswith(UNSPACED):
        return "unspaced"
    if category[0] in "LN" or category == "Pc":
        return "letter"
    return "mark" if category[0] == "M" else "gap"
