"""Match a frame's columns to the model's, and its rows to their labels."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mojolearn.inputs.arrays import BoolArray
from mojolearn.inputs.labels import Labels, as_vector
from mojolearn.inputs.parameters import real_array
from mojolearn.tables.reading.cells import Cell, is_mark, kind_of
from mojolearn.tables.reading.frames import Frame, Records
from mojolearn.tables.reading.table import EVERY_ROW, Table
from mojolearn.tables.reading.vocabulary import tidied

type Headers = tuple[str, ...]


def headers_of(table: Table) -> Headers | None:
    return None if table.labels is None else tuple(map(str, table.labels))


def by_name(table: Table, wanted: Headers | None) -> Table | None:
    """The wanted columns, in their order. None where the columns can only go by position."""
    given = headers_of(table)
    if given == wanted:
        return table
    if not isinstance(table, Frame) or given is None:
        return None
    places = defaultdict(list)
    for j, header in enumerate(given):
        for spelling in {header, _plain(header)}:
            places[spelling].append(j)
    found = [places.get(header) or places.get(_plain(header), []) for header in wanted or ()]
    if wanted and all(len(each) == 1 for each in found):
        return table.select([j for (j,) in found])
    is_unnamed = _are_positions(given) or (_are_positions(wanted) and not any(found))
    if is_unnamed and not isinstance(table, Records):
        return None
    if wanted is None:
        raise ValueError(f"X has the keys {list(given)!r:.300}, but the model has no column names.")
    if missing := [header for header, each in zip(wanted, found, strict=True) if not each]:
        raise ValueError(
            f"X lacks the columns {missing!r:.300}, which the model was fitted on; it has "
            f"{list(given)!r:.300}. To leave a cell out, give it as None."
        )
    repeated = next(header for header, each in zip(wanted, found, strict=True) if len(each) > 1)
    raise ValueError(f"X has more than one column named {repeated!r}.")


def _plain(header: str) -> str:
    return tidied(header.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}"))


def _are_positions(headers: Headers | None) -> bool:
    """pandas numbers the columns that nobody has named."""
    return headers is None or headers == tuple(map(str, range(len(headers))))


def without_empty_rows(
    table: Table, y: ArrayLike, weights: ArrayLike | None
) -> tuple[ArrayLike, ArrayLike | None]:
    """A row with no label and no value, such as spreadsheets leave, gets any label and weight 0."""
    labels = y.to_list() if hasattr(y, "to_list") else as_vector(y, "y").tolist()
    has_label = np.array([not _is_blank(label) for label in labels], bool)
    if len(labels) != table.shape[0] or has_label.all() or not has_label.any():
        return y, weights
    is_empty: BoolArray = ~has_label
    for j in range(table.shape[1]):
        codes, is_missing = table.converted(_is_missing, j, EVERY_ROW)
        is_empty &= np.array(is_missing).take(codes)
    if not is_empty.any():
        return y, weights
    stand_in = labels[has_label.argmax()]
    filled = [stand_in if empty else label for label, empty in zip(labels, is_empty, strict=True)]
    shares = real_array(1 if weights is None else weights, "sample_weight")
    is_shaped = shares.shape in ((), is_empty.shape)  # otherwise they are refused later
    dtype = object if isinstance(stand_in, str) else None
    return np.array(filled, dtype), np.where(is_empty, 0, shares) if is_shaped else weights


def _is_blank(label: Cell) -> bool:
    return not label.strip() if isinstance(label, str) else label is None or not kind_of(label)


def _is_missing(cell: Cell) -> bool:
    return is_mark(cell) if isinstance(cell, str) else kind_of(cell) is None


def has_blank(classes: Labels) -> bool:
    return classes.dtype.kind in "OU" and not str(classes[0]).strip()  # it sorts first


def require_clear_labels(labels: Sequence[object]) -> None:
    """Spaces are unseen in a file, and would split one class in two."""
    first_seen: dict[str, str] = {}
    for label in (label for label in labels if isinstance(label, str)):
        if (other := first_seen.setdefault(" ".join(tidied(label).split()), label)) != label:
            raise ValueError(
                f"The labels {other!a:.80} and {label!a:.80} differ only in "
                "spaces or in how an accent is stored. Make them one, as str.strip does for spaces."
            )
