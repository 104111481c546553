"""Explain one row of a table in the user's own words, and say which cells did not count."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mojolearn.core.explanation import Explanation, compared, names_for
from mojolearn.engine import Result
from mojolearn.inputs.matrix import Data
from mojolearn.tables.model import TableModel
from mojolearn.tables.reading.cells import Cell, kind_of
from mojolearn.tables.reading.frames import ArrayTable
from mojolearn.tables.reading.table import Table

MOST_LISTED = 10


@dataclass(frozen=True, repr=False, eq=False)
class RowExplanation(Explanation):
    """An `Explanation` of a table's row.

    Attributes
    ----------
    left_out : dict
        From the name of each column that did not count to the reason: "missing", "unknown
        category", or "unused column" for one in which training found nothing to learn.
    """

    left_out: dict[str, str]

    def _describe(self, j: int) -> str:
        value = self.values[j]
        text = f"{value:.7g}" if isinstance(value, float | np.floating) else str(value)
        return f"{self.feature_names[j]} = {text:.80}"

    def _rows(self) -> tuple[str, list[tuple[str, float]]]:
        title, rows = super()._rows()
        names = [str(name) for name in self.feature_names]
        for name, reason in list(self.left_out.items())[:MOST_LISTED]:
            cell = name if reason == "missing" else self._describe(names.index(name))
            rows.append((f"{cell} (left out: {reason})", 0.0))
        if len(self.left_out) > MOST_LISTED:
            rows.append((f"({len(self.left_out) - MOST_LISTED} more left out)", 0.0))
        return title, rows


def as_table_row(row: Data, model: TableModel) -> Table | None:
    """A dict, Series or list of cells as a table. None for anything else, such as a frame."""
    names = model.feature_names
    if (pandas := sys.modules.get("pandas")) and isinstance(row, pandas.Series):
        row = row.tolist() if names is None else dict(row.items())
    if isinstance(row, Mapping):
        if names is None or set(row) != set(names):
            known = "no column names" if names is None else f"columns {names.tolist()!r:.300}"
            raise ValueError(f"The row has {list(row)!r:.300}, but the model has {known}.")
        row = [row[name] for name in names]
    elif sparse.issparse(row) and row.shape[0] in (1, math.prod(row.shape)):
        row = row.toarray().ravel()
    elif hasattr(row, "columns") or np.ndim(row) != 1:
        return None
    if len(row) != model.n_features:
        raise ValueError(f"The row has {len(row)} cells, and the model {model.n_features} columns.")
    return ArrayTable(np.fromiter(row, object)[None], None if names is None else names.tolist)


def explain_row(
    model: TableModel, table: Table, classes: ArrayLike | None, feature_names: ArrayLike | None
) -> RowExplanation:
    if table.shape[0] != 1:
        raise ValueError(f"explain takes one row; got {table.shape[0]}.")
    winner = int(model.predict(table, Result.WINNERS)[0])
    terms, counts = np.empty((len(model.classes), model.n_features)), np.empty(model.n_features)
    for family in model.families:
        row = family.block(table, slice(0, 1))[0]
        terms[:, family.columns], counts[family.columns] = family.terms(row)
    values = np.fromiter((table.cell(j, 0) for j in range(model.n_features)), object)
    names = names_for(model, feature_names)
    left_out = {
        str(names[j]): _reason(values[j], family.is_used(i))
        for j, (family, i) in enumerate(model.columns())
        if not counts[j]
    }
    return RowExplanation(*compared(model, terms, winner, classes), names, values, left_out)


def _reason(cell: Cell, is_used: bool) -> str:
    if kind_of(cell) is None:
        return "missing"
    return "unknown category" if is_used else "unused column"
