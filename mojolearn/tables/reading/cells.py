"""What one cell of a table is: a word, a number, a time, or missing."""

import datetime
import math
import numbers
from collections.abc import Hashable
from decimal import Decimal
from enum import StrEnum
from typing import Any

import numpy as np

from mojolearn.inputs.arrays import AnyArray, FloatArray

type Cell = Any  # whatever a user's table holds
type Category = str | bool | int | float

NA = "NA"  # how R writes a missing cell. Among words it is a word: Namibia, say.
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Kind(StrEnum):
    """What a column holds. All but words are numeric."""

    WORDS = "words"
    NUMBERS = "numbers"
    DATES = "dates"
    DURATIONS = "durations"


KIND_OF_DTYPE = {"M": Kind.DATES, "m": Kind.DURATIONS} | dict.fromkeys("iuf", Kind.NUMBERS)


def kind_of(cell: Cell) -> Kind | None:
    """None for a missing cell. Like the functions below, it raises with the reason alone."""
    if isinstance(cell, str | bool | np.bool_):
        return Kind.WORDS
    if cell is None or type(cell).__name__ in ("NAType", "MaskedConstant"):
        return None
    if isinstance(cell, complex | np.complexfloating) or not isinstance(cell, Hashable):
        raise TypeError("each cell of the argument must be a string, a bool, a number or a time")
    if cell != cell:  # NaN and NaT
        return None
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return Kind.DURATIONS
    if isinstance(cell, datetime.date | np.datetime64):
        return Kind.DATES
    return Kind.NUMBERS if isinstance(cell, numbers.Real | Decimal) else Kind.WORDS


def as_number(cell: Cell, wanted: Kind) -> float:
    """NaN for a missing cell, and seconds for a time."""
    kind = kind_of(cell)
    if kind is None or (type(cell) is str and cell == NA):
        return math.nan
    if kind is wanted is not Kind.NUMBERS:
        return float(in_seconds(np.array([_as_numpy_time(cell)]))[0])
    if wanted is Kind.NUMBERS and (kind is wanted or isinstance(cell, bool | np.bool_)):
        return float(cell)
    # One stray word makes a CSV reader keep a whole column as text. Only that word is at fault.
    if wanted is Kind.NUMBERS and isinstance(cell, str) and (number := spelt(cell)) is not None:
        return float(number)
    advice = "If it marks a missing cell, tell read_csv so (na_values, or null_values)"
    raise ValueError(f"that column holds {wanted}" + f". {advice}" * isinstance(cell, str))


def spelt(text: str) -> int | float | None:
    """The finite number that a text spells, if any."""
    try:
        number = float(text)
    except ValueError:
        return None
    if not math.isfinite(number):
        return None
    return int(text) if text.removeprefix("-").isdecimal() else number


def as_category(cell: Cell) -> Category | None:
    """A plain value that can be stored and sorted, or None for a missing cell."""
    if isinstance(cell, str):
        return str.__str__(cell)
    kind = kind_of(cell)
    if kind is None:
        return None
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if kind is Kind.WORDS:
        return str(cell)
    if kind is not Kind.NUMBERS:
        return _time_as_text(as_number(cell, kind), kind)
    if abs(cell) == math.inf:
        raise ValueError("infinity is no category")
    return int(cell) if int(cell) == cell else float(cell)


def in_seconds(times: AnyArray) -> FloatArray:
    """Dates since 1970, or durations. The same time gives the same bits in any unit."""
    if np.datetime_data(times.dtype)[0] not in TICKS_PER_SECOND:
        times = times.astype(f"{times.dtype.kind}8[s]")
    per_second = TICKS_PER_SECOND[np.datetime_data(times.dtype)[0]]
    whole, ticks = np.divmod(times.astype(np.int64), per_second)
    return np.where(np.isnat(times), np.nan, whole + ticks / per_second)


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


def _as_numpy_time(cell: Cell) -> np.datetime64 | np.timedelta64:
    """A date with a time zone is taken in UTC."""
    cell = getattr(cell, "asm8", cell)  # pandas' own types, with their nanoseconds
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return np.timedelta64(cell)
    if getattr(cell, "tzinfo", None):
        cell = cell.astimezone(datetime.UTC).replace(tzinfo=None)
    time: np.datetime64 = np.datetime64(cell)
    return time
