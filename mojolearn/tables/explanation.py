"""Explain a table's rows in the user's own words, and say which cells did not count."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mojolearn.core.contributions import Contributions, compared, require_room
from mojolearn.core.explanation import Explanation, names_for
from mojolearn.inputs.arrays import BoolArray
from mojolearn.inputs.matrix import Data
from mojolearn.tables.model import TableModel
from mojolearn.tables.reading.cells import Cell, is_mark, kind_of
from mojolearn.tables.reading.frames import ArrayTable
from mojolearn.tables.reading.table import EVERY_ROW, Table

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


@dataclass(frozen=True, repr=False, eq=False)
class TableContributions(Contributions):
    """`Contributions` of a table's rows.

    Attributes
    ----------
    counted : bool array of the shape of `terms`
        Whether each cell counted.
    used : bool array of shape (n_features,)
        Whether training found something to learn in each column.
    """

    counted: BoolArray
    used: BoolArray

    def __getitem__(self, row: int) -> RowExplanation:
        plain = super().__getitem__(row)
        left_out = {
            str(self.feature_names[j]): _reason(plain.values[j], bool(self.used[j]))
            for j in np.flatnonzero(~self.counted[row])
        }
        return RowExplanation(**vars(plain), left_out=left_out)


def _reason(cell: Cell, is_used: bool) -> str:
    if is_mark(cell) if isinstance(cell, str) else kind_of(cell) is None:
        return "missing"
    return "unknown category" if is_used else "unused column"


def contributions_of(
    model: TableModel[Any], table: Table, classes: ArrayLike | None, names: ArrayLike | None
) -> TableContributions:
    require_room(table.shape)
    pairs, baselines = compared(model, table, classes)
    terms, counted = np.empty(table.shape), np.empty(table.shape, bool)
    for family in model.families:
        block = family.block(table, EVERY_ROW)
        terms[:, family.columns], counted[:, family.columns] = family.terms(block, pairs)
    return TableContributions(
        classes=model.classes[pairs],
        baselines=baselines,
        terms=terms,
        feature_names=names_for(model, names),
        values=np.column_stack([table.cells(j) for j in range(model.n_features)]),
        counted=counted,
        used=np.array([family.is_used(i) for family, i in model.columns()]),
    )


def as_one_row(row: Data, model: TableModel[Any]) -> Data:
    """A Series, or a list of cells, as a table. A frame or a dict is one already."""
    if (pandas := sys.modules.get("pandas")) and isinstance(row, pandas.Series):
        is_named = model.headers is not None and not isinstance(row.index, pandas.RangeIndex)
        row = dict(row.items()) if is_named else row.tolist()
    if sparse.issparse(row) and row.shape[0] in (1, math.prod(row.shape)):
        row = row.toarray().ravel()
    if hasattr(row, "columns") or np.ndim(row) != 1 or isinstance(next(iter(row), None), dict):
        return row
    if len(row) != model.n_features:
        raise ValueError(f"The row has {len(row)} cells, and the model {model.n_features} columns.")
    return ArrayTable(np.fromiter(row, object)[None], model.headers)
