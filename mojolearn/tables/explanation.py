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
from mojolearn.inputs.arrays import AnyArray, BoolArray, IntArray
from mojolearn.inputs.matrix import Data, Matrix
from mojolearn.tables.model import TableModel
from mojolearn.tables.reading.cells import Cell, Kind, is_mark, kind_of
from mojolearn.tables.reading.frames import ArrayTable, Texts
from mojolearn.tables.reading.table import EVERY_ROW, Table

MOST_LISTED = 10


@dataclass(frozen=True, repr=False, eq=False)
class RowExplanation(Explanation):
    """An `Explanation` of a table's row. In place of a text it has a term for each known word.

    Words come after the other cells. Beside other columns, they are named as "column: word".

    Attributes
    ----------
    left_out : dict
        From the name of each column that did not count to the reason: "missing", "unknown
        category", "unknown words", or "unused column" for one in which training found nothing
        to learn.
    n_cells : int
        How many of the terms are whole cells or pairs of cells, and not words.
    """

    left_out: dict[str, str]
    n_cells: int

    def _describe(self, j: int) -> str:
        if j >= self.n_cells:
            return f"{self.feature_names[j]:.80}"
        cells = self.values[j] if type(self.values[j]) is tuple else [self.values[j]]
        return f"{self.feature_names[j]} = {' & '.join(map(_as_text, cells))}"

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

    `terms` and `feature_names` hold the columns, and then any pairs of columns, as "a & b".

    Attributes
    ----------
    counted : bool array of shape (n_samples, n_features)
        Whether each cell counted.
    used : bool array of shape (n_features,)
        Whether training found something to learn in each column.
    is_text : bool array of shape (n_features,)
    words : CSR array of shape (n_samples, n_words)
        The terms of the text columns, split among their known words.
    word_names : array of shape (n_words,)
    pairs : int array of shape (n_pairs, 2)
        The positions of each pair's columns.
    """

    counted: BoolArray
    used: BoolArray
    is_text: BoolArray
    words: Matrix
    word_names: AnyArray
    pairs: IntArray

    def __getitem__(self, row: int) -> RowExplanation:
        plain, counted = super().__getitem__(row), self.counted[row]
        left_out = {
            str(self.feature_names[j]): _reason(plain.values[j], self.used[j], self.is_text[j])
            for j in np.flatnonzero(~counted)
        }
        whole = np.append(~(self.is_text & counted), np.ones(len(self.pairs), bool))
        both = np.fromiter(map(tuple, plain.values[self.pairs]), object, len(self.pairs))
        values, row = np.append(plain.values, both), range(len(self))[row]
        words = slice(*self.words.indptr[row : row + 2])
        names = self.word_names[self.words.indices[words]]
        return RowExplanation(
            classes=plain.classes,
            baseline=plain.baseline,
            contributions=np.append(plain.contributions[whole], self.words.data[words]),
            feature_names=np.append(self.feature_names[whole], names),
            values=np.append(values[whole], names),
            left_out=left_out,
            n_cells=int(whole.sum()),
        )


def _as_text(cell: Cell) -> str:
    return f"{cell:.7g}" if isinstance(cell, float | np.floating) else f"{cell!s:.80}"


def _reason(cell: Cell, is_used: bool, is_text: bool) -> str:
    if is_mark(cell) if isinstance(cell, str) else kind_of(cell) is None:
        return "missing"
    return "unused column" if not is_used else "unknown words" if is_text else "unknown category"


def contributions_of(
    model: TableModel[Any], table: Table, classes: ArrayLike | None, given: ArrayLike | None
) -> TableContributions:
    require_room(table.shape)
    (pairs, baselines), names = compared(model, table, classes), names_for(model, given)
    terms, counted = np.empty(table.shape), np.empty(table.shape, bool)
    blocks = [family.block(table, EVERY_ROW) for family in model.families]
    for family, block in zip(model.families, blocks, strict=True):
        terms[:, family.columns], counted[:, family.columns] = family.terms(block, pairs)
    words, word_names = sparse.csr_array((len(terms), 0)), list[str]()
    for text in model.texts:
        found, prefix = text.word_terms(table, pairs), f"{names[text.j]}: " * (len(names) > 1)
        terms[:, text.j] = np.bincount(found.rows, found.terms, len(terms))
        counted[:, text.j] = np.bincount(found.rows, minlength=len(terms)) > 0
        shape = len(terms), len(found.names)
        own = sparse.csr_array((found.terms, (found.rows, found.words)), shape)
        words = sparse.hstack([words, own], "csr")
        word_names += [prefix + name for name in found.names]
    paired = np.zeros((0, 2), np.int64)
    if model.pairs:
        terms = np.hstack([terms, model.pairs.terms(model.pairs.block(blocks), pairs)[0]])
        names, paired = np.append(names, model.pairs.names(names)), model.pairs.columns
    return TableContributions(
        pairs=paired,
        classes=model.classes[pairs],
        baselines=baselines,
        terms=terms,
        feature_names=names,
        values=np.column_stack([table.cells(j) for j in range(model.n_features)]),
        counted=counted,
        used=np.array([family.is_used(i) for family, i in model.columns()]),
        is_text=np.array([kind is Kind.TEXT for kind in model.statistics.kinds]),
        words=words,
        word_names=np.array(word_names, object),
    )


def as_one_row(row: Data, model: TableModel[Any]) -> Data:
    """A text, a Series or a list of cells, as a table. A frame or a dict is one already."""
    if isinstance(row, str):
        return Texts([row])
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
