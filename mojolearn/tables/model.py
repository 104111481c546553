"""A fitted model whose X is a table. Each of its families reads a block of the columns."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from mojolearn.core.fitted_model import FittedModel, Learned
from mojolearn.core.priors import Prior
from mojolearn.engine import NOTHING, Predictor, Result, predictors_for
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.parameters import Parameters
from mojolearn.tables.by_column import in_chunks
from mojolearn.tables.columns import Columns
from mojolearn.tables.family import Family, lookup_formula
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.table import Table
from mojolearn.tables.text.column import Text
from mojolearn.tables.weighted.pair_family import Pairs

FEW_ROWS = 48  # Python reads so few sooner than a library hands over their columns


class TableModel[Learnt: Columns](FittedModel):
    statistics: Learnt

    def __init__(
        self,
        learned: Learned,
        parameters: Parameters,
        prior: Prior,
        families: Callable[[], Sequence[Family | Text | Pairs]],
    ) -> None:
        """The families hold each column once. They wait for a query, so that a batch is cheap."""
        super().__init__(learned, parameters, prior)
        self._build_families, names = families, self.feature_names
        self.headers = self.statistics.headers if names is None else tuple(names.tolist())

    @cached_property
    def _parts(self) -> tuple[list[Family], list[Text], Pairs | None]:
        parts = self._build_families()
        families = [part for part in parts if isinstance(part, Family) and len(part.columns)]
        pairs = next((part for part in parts if isinstance(part, Pairs)), None)
        return families, [part for part in parts if isinstance(part, Text)], pairs

    @property
    def families(self) -> list[Family]:
        return self._parts[0]

    @property
    def texts(self) -> list[Text]:
        return self._parts[1]

    @property
    def pairs(self) -> Pairs | None:
        return self._parts[2]

    def columns(self) -> Iterator[tuple[Family | Text, int]]:
        """Each column's family, and its index there."""
        parts: list[Family | Text] = [*self.families, *self.texts]
        places = {int(j): (part, i) for part in parts for i, j in enumerate(part.columns)}
        return (places[j] for j in range(self.n_features))

    @cached_property
    def _predictors(self) -> list[Predictor]:
        self.require_data()
        formulas = [part.formula() for part in [*self.families, self.pairs] if part]
        return predictors_for(formulas, self.prior_scores(), self.mode)

    @cached_property
    def _has_times(self) -> bool:
        return not {None, Kind.WORDS, Kind.TEXT, Kind.NUMBERS}.issuperset(self.statistics.kinds)

    def predict(self, X: Table, result: Result) -> AnyArray:
        if X.shape[0] <= FEW_ROWS and not self._has_times:  # Python's times lack nanoseconds
            return self._predict_rows(X.for_few_rows(), result, slice(0, X.shape[0]))
        width = self.n_features + len(self.classes)
        found = in_chunks(partial(self._predict_rows, X, result), X, width)
        self._warn_of_strangers(X)
        return found

    def _predict_rows(self, table: Table, result: Result, rows: slice) -> AnyArray:
        families, texts, pairs = self._parts
        carried = NOTHING
        if texts:
            carried = np.zeros((len(range(table.shape[0])[rows]), len(self.classes) + 1))
            for text in texts:
                text.add_scores(table, rows, carried[:, :-1])
            if not families:
                return self.from_sums(carried, result)
        blocks = [family.block(table, rows) for family in families]
        if pairs:
            blocks.append(pairs.block(blocks))
        for block, predictor in zip(blocks, self._predictors, strict=True):
            carried = predictor(
                block, result if block is blocks[-1] else Result.PARTIAL_SUMS, carried
            )
        return carried

    def from_sums(self, sums: FloatArray, result: Result) -> AnyArray:
        """A live filter's priors change with each message, so they stay out of the predictor."""
        self.require_data()
        prior, impossible = self.prior.scores(self.statistics.class_count), tuple[int, ...]()
        if min(prior.tolist()) == -np.inf:
            impossible = tuple(np.flatnonzero(prior == -np.inf).tolist())
            prior = np.where(prior == -np.inf, 0.0, prior)
        sums[:, :-1] += prior
        predictor = _without_columns(len(prior), impossible, self.mode)
        return predictor(np.zeros((len(sums), 1), np.int32), result, sums)

    def _warn_of_strangers(self, table: Table) -> None:
        """The world may really have changed, so this is no error."""
        for j, value in table.strangers.items():
            if value is not None and self.statistics.has_only_common_categories(j):
                known = list(self.statistics.vocabulary(j).categories[:4])
                warnings.warn(
                    f"No row has a known value in column {table.label(j)!r}, so it is left out. It "
                    f"holds values such as {value!r:.80}, where training saw {known!r:.200}.",
                    stacklevel=2,
                )


@lru_cache(maxsize=16)
def _without_columns(n_classes: int, impossible: tuple[int, ...], mode: str) -> Predictor:
    bias = np.zeros(n_classes)
    bias[list(impossible)] = -np.inf
    nothing = lookup_formula(np.array([0, 1]), np.zeros((n_classes, 2)))
    return predictors_for([nothing], bias, mode)[0]
