"""Decide what a column holds. A CSV reader keeps it as text for the sake of one odd cell."""

import re
from collections import Counter
from typing import NoReturn

from mojolearn.tables.reading import cells, prose
from mojolearn.tables.reading.cells import Cell, Kind
from mojolearn.tables.reading.table import Table

# Among fewer values, "36 months" and "60 months" do well as categories.
MANY_VALUES = 20
MANY_IN_FEW_ROWS = 6  # if most rows have a value of their own, which no category could teach
MOST_STRAYS = 0.1  # of the values
HEAD = 60  # rows
MOST_UNITS = 4  # with more, the letters are part of a code, as in seat 12F

AMOUNT = re.compile(
    r"(?P<before>\D{0,8}?)"
    r"(?P<number>\d{1,3}(?:[.,'\N{RIGHT SINGLE QUOTATION MARK}\s]\d{2,3})*[.,]?\d*|\d*[.,]?\d+)"
    r"(?:[eE][-+]?\d+)?(?P<after>\D{0,16}|\D{1,15}[23])"
)
SIGNS = str.maketrans("", "", "-+\N{MINUS SIGN}() ")
NAME = re.compile(r"[^\W\d](?![A-Z]{0,2}\$)|#")  # a letter, but for those of US$
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
OTHER_DATE = re.compile(
    r"(?:[a-z]{3,9},? )?(?:"
    r"\d{1,2}([-/.]) ?\d{1,2}\1 ?(?:\d{4}|\d\d)|\d{4}([-/.])\d{1,2}\2\d{1,2}|\d{1,2}/\d{4}"
    rf"|(?:\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?)?{MONTH}[-/ ]?\d[-\d,/ stndrh]*|\d{{1,2}}[- ]{MONTH}"
    r"|\d{1,3}:\d\d(?::\d\d)?(?:\.\d+)? ?(?:[ap]m)?"
    r")(?:(?:,? |T).{0,30})?",
    re.IGNORECASE,
)
OR_CATEGORIES = (
    "If its values are categories, give it a categorical dtype or say so in distributions"
)


def kind_of_column(table: Table, j: int) -> Kind | None:
    """None if it has no value yet. Where its meaning is unclear, an error gives the remedy."""
    if declared := table.declared(j):
        return declared
    first = table.converted(cells.kind_of, j, slice(0, 1))[1][0]
    if first not in (None, Kind.WORDS):
        return first
    head = table.distinct(j, slice(0, HEAD)).values
    if prose.are_sentences([cell for cell in head if isinstance(cell, str)]):
        return Kind.TEXT  # without the cost of telling all of its values apart
    present = [cell for cell, kind in table.whole_column(j, cells.kind_of) if kind]
    values = [cell for cell in present if not (isinstance(cell, str) and cells.is_mark(cell))]
    if not values or not isinstance(values[0], str):  # objects go by their first value
        return cells.kind_of(values[0]) if values else None

    texts = [str(value) for value in values]
    is_many = len(texts) >= min(MANY_VALUES, max(MANY_IN_FEW_ROWS, table.shape[0] / 2))
    most_strays = max(1, int(MOST_STRAYS * len(texts))) if is_many else 0
    kinds, strays = _spelt_kinds(texts, most_strays)
    if not strays and len(kinds) == 1:
        # No reader makes text of plain integers unless it was asked to, as for postcodes.
        is_code = len(values) == len(present) and all(t.lstrip("+-").isdecimal() for t in texts)
        return Kind.WORDS if is_code else next(iter(kinds))
    if not strays and kinds.keys() == {Kind.LOCAL_DATES, Kind.ZONED_DATES}:
        return Kind.ZONED_DATES  # reading it names a cell without a zone

    def n_rows() -> int:
        return sum(map(set(texts).__contains__, table.cells(j).tolist()))

    of_words = Kind.TEXT if prose.are_text(texts, n_rows) else Kind.WORDS
    if not is_many:
        return of_words

    def refuse(text: str, reason: str) -> NoReturn:
        table.refuse_value(j, values[texts.index(text)], f"{reason}. {OR_CATEGORIES}")

    if len(strays) <= most_strays and len(kinds) == 1:
        refuse(
            strays[0],
            f"nearly all else in that column is {next(iter(kinds))}. Mend the cell, skip a second "
            "header (skiprows), or mark it as missing (na_values, or null_values)",
        )
    if dates := _dates_among(texts, most_strays):
        refuse(
            dates[0],
            "that column looks like dates or times, and only ISO 8601 leaves no doubt of their "
            "meaning. Parse it with its format (to_datetime, or str.to_datetime)",
        )
    if amounts := _amounts_among(texts, most_strays):
        refuse(
            next((text for text in amounts if isinstance(cells.parsed(text), str)), amounts[0]),
            "that column looks like numbers with a unit, currency, decimal comma or separators. "
            "Make it numeric: see read_csv's decimal and thousands, or strip the unit",
        )
    return of_words


def _spelt_kinds(texts: list[str], most_strays: int) -> tuple[Counter[Kind], list[Cell]]:
    """The numbers and times that the texts spell, and the words, up to one too many."""
    kinds, strays = Counter[Kind](), []
    for text in texts:
        if isinstance(value := cells.parsed(text), str):
            strays.append(text)
            if len(strays) > most_strays:
                break
        else:
            kinds[cells.kind_of(value) or Kind.NUMBERS] += 1
    return kinds, strays


def _nearly_all(
    pattern: re.Pattern[str], texts: list[str], most_strays: int
) -> list[re.Match[str]]:
    """The matches, or none if too many texts have none."""
    found: list[re.Match[str]] = []
    for n_tried, text in enumerate(texts, 1):
        if match := len(text) <= 60 and pattern.fullmatch(text, *_without_spaces(text)):
            found.append(match)
        elif n_tried - len(found) > most_strays:
            return []
    return found


def _without_spaces(text: str) -> tuple[int, int]:
    return len(text) - len(text.lstrip()), len(text.rstrip())


def _dates_among(texts: list[str], most_strays: int) -> list[str]:
    return [match.string for match in _nearly_all(OTHER_DATE, texts, most_strays)]


def _amounts_among(texts: list[str], most_strays: int) -> list[str]:
    """A few units serve nearly all amounts. A word before whole numbers makes names: "room 12"."""
    matches = _nearly_all(AMOUNT, texts, most_strays)
    has_fractions = 2 * sum(not m["number"].isdecimal() for m in matches) > len(matches)
    units = Counter(
        (m["before"] + "#" + m["after"]).translate(SIGNS)
        for m in matches
        if has_fractions or not NAME.search(m["before"])
    )
    n_served = sum(n for _, n in units.most_common(MOST_UNITS))
    return [m.string for m in matches] if len(texts) - n_served <= most_strays else []
