"""`distributions`: one choice for every column, or a dict from column names or positions."""

import numbers
from collections.abc import Mapping

from mojolearn.inputs.arrays import AnyArray
from mojolearn.tables.reading.cells import Cell, Kind, kind_of, parsed
from mojolearn.tables.reading.kinds import kind_of_column
from mojolearn.tables.reading.table import Table

type Choices = str | dict[str | int, str] | None


def checked_choices(value: object, known: list[str]) -> Choices:
    if value is None:
        return None
    for name in value.values() if isinstance(value, Mapping) else [value]:
        if not isinstance(name, str) or name not in known:
            raise ValueError(
                f"distributions must be one of {known}, or a dict from columns to those; "
                f"got {name!r:.80}."
            )
    if not isinstance(value, Mapping):
        return str(value)
    return {
        int(column) if isinstance(column, numbers.Integral) else str(column): str(name)
        for column, name in value.items()
    }


def by_position(choices: Choices, names: AnyArray | None, n_columns: int) -> list[str | None]:
    if not isinstance(choices, dict):
        return [choices] * n_columns
    positions = {} if names is None else {name: j for j, name in enumerate(names)}
    chosen: list[str | None] = [None] * n_columns
    for column, name in choices.items():
        j = positions.get(column) if isinstance(column, str) else column
        if j is None or not -n_columns <= j < n_columns:
            known = "without names" if names is None else f"named {names.tolist()!r:.300}"
            raise ValueError(
                f"distributions names column {column!r}, but X has {n_columns} columns {known}."
            )
        if chosen[j] not in (None, name):
            raise ValueError(f"distributions gives column {column!r} both {chosen[j]} and {name}.")
        chosen[j] = name
    return chosen


def require_clear_positions(choices: Choices, table: Table) -> None:
    """A frame read without a header has numbers for names, and a dropped column shifts them."""
    if isinstance(choices, dict):
        for j, label in enumerate(table.labels or ()):
            if isinstance(label, int) and label != j and label in choices:
                raise ValueError(
                    f"In distributions, {label} could be a position or the name of the column at "
                    f"position {j}. Give the columns strings for names."
                )


def kind_for(table: Table, j: int, choice: str | None) -> Kind | None:
    """What a column must hold to follow the user's choice, which settles any doubt."""
    if choice is None:
        return kind_of_column(table, j)
    if choice == "categorical":
        return Kind.WORDS
    if choice == "text":
        return Kind.TEXT
    found = table.declared(j) or _first_kind(table, j)
    return Kind.NUMBERS if found in (Kind.WORDS, Kind.TEXT) or choice == "poisson" else found


def _first_kind(table: Table, j: int) -> Kind | None:
    def spelt_kind(cell: Cell) -> Kind | None:
        return kind_of(parsed(cell) if isinstance(cell, str) else cell)

    return next((kind for _, kind in table.whole_column(j, spelt_kind) if kind), None)
