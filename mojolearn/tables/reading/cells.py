"""What one cell of a table is: a word, a number, a time, or missing.

These functions raise with the reason alone. The table adds the column, the row and the value.
"""

import datetime
import math
import numbers
import re
from collections.abc import Hashable
from decimal import Decimal
from enum import StrEnum
from typing import Any

import numpy as np

from mojolearn.inputs.arrays import AnyArray, FloatArray

type Cell = Any  # whatever a user's table holds
type Category = str | bool | int | float

# How files write a missing cell. Among words, all but the blank are words: "NA" may be Namibia.
MARKS = frozenset(["", "?", "-", ".", "na", "n/a", "n.a.", "nan", "null", "none"])
NUMERAL = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)", re.I | re.A)
# Python's parsers take more than this, such as 20240131, which is as likely a number.
ISO_DATE = re.compile(r"\d{4}-\d\d(?P<day>-\d\d([T ]\d.*)?)?")
ISO_TIME = re.compile(r"\d\d:\d\d(:\d\d([.,]\d+)?)?")
LONGEST_TEXT = 50_000_000  # characters: over ten long novels
EPOCH = datetime.datetime(1970, 1, 1)
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Kind(StrEnum):
    """What a column holds."""

    WORDS = "words"  # each cell is one category
    TEXT = "text"
    NUMBERS = "numbers"
    DURATIONS = "durations"  # a time of day is the time since midnight
    LOCAL_DATES = "dates without a time zone"
    ZONED_DATES = "dates with a time zone"
    DATES = "dates"  # either: format 1 did not store which

    @property
    def is_numeric(self) -> bool:
        return self not in (Kind.WORDS, Kind.TEXT)

    @property
    def is_date(self) -> bool:
        return self.startswith("dates")

    def takes(self, other: Kind) -> bool:
        return self is other or (self.is_date and other.is_date and Kind.DATES in (self, other))


KIND_OF_DTYPE = {"M": Kind.LOCAL_DATES, "m": Kind.DURATIONS, "b": Kind.WORDS}
KIND_OF_DTYPE |= dict.fromkeys("iuf", Kind.NUMBERS)


def kind_of(cell: Cell) -> Kind | None:
    """None for a missing cell. Any string is a word here, whatever it spells."""
    if isinstance(cell, str | bool | np.bool_):
        return Kind.WORDS
    if cell is None or type(cell).__name__ in ("NAType", "MaskedConstant"):
        return None
    if isinstance(cell, complex | np.complexfloating) or not isinstance(cell, Hashable):
        raise TypeError("each cell of the argument must be a string, a bool, a number or a time")
    if cell != cell:  # NaN and NaT
        return None
    if isinstance(cell, datetime.timedelta | np.timedelta64 | datetime.time):
        return Kind.DURATIONS
    if isinstance(cell, datetime.date | np.datetime64):
        return Kind.ZONED_DATES if getattr(cell, "tzinfo", None) else Kind.LOCAL_DATES
    return Kind.NUMBERS if isinstance(cell, numbers.Real | Decimal) else Kind.WORDS


def is_mark(text: str) -> bool:
    return text.strip().lower() in MARKS


def parsed(text: str) -> Cell:
    """The number or ISO 8601 time that a text spells, None for a mark, and otherwise the text."""
    trimmed = text.strip()
    try:
        if NUMERAL.fullmatch(trimmed):
            return int(trimmed) if trimmed.lstrip("+-").isdecimal() else float(trimmed)
        if date := ISO_DATE.fullmatch(trimmed):
            whole = trimmed.replace(" UTC", "Z") if date["day"] else f"{trimmed}-01"
            return datetime.datetime.fromisoformat(whole)
        if ISO_TIME.fullmatch(trimmed):
            return datetime.time.fromisoformat(trimmed)
    except ValueError:  # a 13th month, say
        return text
    return None if trimmed.lower() in MARKS else text


def as_number(cell: Cell, wanted: Kind) -> float:
    """NaN for a missing cell, and seconds for a time."""
    cell = parsed(cell) if isinstance(cell, str) else cell
    if (kind := kind_of(cell)) is None:
        return math.nan
    if wanted is Kind.NUMBERS and (kind is wanted or isinstance(cell, bool | np.bool_)):
        return float(cell)
    if wanted.takes(kind):
        return _seconds(cell)
    advice = ""
    if isinstance(cell, str):
        advice = ". If it marks a missing cell, tell read_csv so (na_values, or null_values)"
        advice += ". A date in text must follow ISO 8601, as 2024-01-31 does" * wanted.is_date
    elif wanted.is_date and kind.is_date:
        advice = ". Give all of its times a zone (tz_localize, or replace_time_zone), or none"
    raise ValueError(f"that column holds {wanted}{advice}")


def as_category(cell: Cell) -> Category | None:
    """A plain value that can be stored and sorted, or None for a missing cell."""
    if isinstance(cell, str):
        return str.__str__(cell)
    kind = kind_of(cell)
    if kind is None:
        return None
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if kind is Kind.WORDS or isinstance(cell, datetime.time):
        return str(cell)
    if kind is not Kind.NUMBERS:
        return _time_as_text(_seconds(cell), kind)
    if abs(cell) == math.inf:
        raise ValueError("infinity is no category")
    if isinstance(cell, float | np.floating) and abs(np.spacing(cell)) > 1:
        raise ValueError(
            "a float so large has lost a code's last digits. Read the column as text or integers"
        )
    return int(cell) if int(cell) == cell else float(cell)


def as_text(cell: Cell) -> str:
    """Empty for a missing cell. A reader makes a number of a message such as "42"."""
    if isinstance(cell, bytes):
        raise TypeError("that column holds text, and bytes have no known encoding. Decode them")
    text = "" if (category := as_category(cell)) is None else str(category)
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"it has {len(text):,} characters, and a text may have {LONGEST_TEXT:,}")
    return text


def in_seconds(times: AnyArray) -> FloatArray:
    """Dates since 1970, or durations. The same time gives the same bits in any unit."""
    if np.datetime_data(times.dtype)[0] not in TICKS_PER_SECOND:
        times = times.astype(f"{times.dtype.kind}8[s]")
    per_second = TICKS_PER_SECOND[np.datetime_data(times.dtype)[0]]
    whole, ticks = np.divmod(times.astype(np.int64), per_second)
    return np.where(np.isnat(times), np.nan, whole + ticks / per_second)


def _seconds(time: Cell) -> float:
    """As `in_seconds`, for one time. A date with a zone is taken in UTC."""
    time = getattr(time, "asm8", time)  # pandas' own types, with their nanoseconds
    if isinstance(time, np.datetime64 | np.timedelta64):
        return float(in_seconds(np.array([time]))[0])
    if isinstance(time, datetime.time):
        time = datetime.datetime.combine(EPOCH, time)
    if isinstance(time, datetime.datetime):
        time = time - (EPOCH.replace(tzinfo=datetime.UTC) if time.tzinfo else EPOCH)
    elif isinstance(time, datetime.date):
        time = time - EPOCH.date()
    return float(86_400 * time.days + time.seconds + time.microseconds / 10**6)


def number_as_text(value: float, kind: Kind) -> str:
    """Rounded, for people to read."""
    if kind is Kind.NUMBERS:
        return f"{value:.4g}"
    return _time_as_text(round(value) if abs(value) > 60 else value, kind)


def _time_as_text(seconds: float, kind: Kind) -> str:
    microseconds = round(seconds * 1e6)
    if kind is Kind.DURATIONS:
        return str(datetime.timedelta(microseconds=microseconds))
    return str(np.datetime_as_string(np.datetime64(microseconds, "us"), unit="auto"))
