"""A fitted model whose X is a table. Each of its families reads a block of the columns."""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from mojolearn.core.fitted_model import FittedModel, Learned
from mojolearn.core.priors import Prior
from mojolearn.engine import Predictor, Result, predict_in_groups, predictors_for
from mojolearn.inputs.arrays import AnyArray
from mojolearn.inputs.parameters import Parameters
from mojolearn.tables.by_column import in_chunks
from mojolearn.tables.columns import Columns
from mojolearn.tables.family import Family
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.table import Table

FEW_ROWS = 48  # Python reads so few sooner than a library hands over their columns


class TableModel[Learnt: Columns](FittedModel):
    statistics: Learnt

    def __init__(
        self,
        learned: Learned,
        parameters: Parameters,
        prior: Prior,
        families: Callable[[], list[Family]],
    ) -> None:
        """The families hold each column once. They wait for a query, so that a batch is cheap."""
        super().__init__(learned, parameters, prior)
        self._build_families, names = families, self.feature_names
        self.headers = self.statistics.headers if names is None else tuple(names.tolist())

    @cached_property
    def families(self) -> list[Family]:
        return [family for family in self._build_families() if len(family.columns)]

    def columns(self) -> Iterator[tuple[Family, int]]:
        """Each column's family, and its index there."""
        places = {j: (f, i) for f in self.families for i, j in enumerate(f.columns.tolist())}
        return (places[j] for j in range(self.n_features))

    @cached_property
    def _predictors(self) -> list[Predictor]:
        self.require_data()
        formulas = [family.formula() for family in self.families]
        return predictors_for(formulas, self.prior_scores(), self.mode)

    @cached_property
    def _has_times(self) -> bool:
        return not {None, Kind.WORDS, Kind.NUMBERS}.issuperset(self.statistics.kinds)

    def predict(self, X: Table, result: Result) -> AnyArray:
        if X.shape[0] <= FEW_ROWS and not self._has_times:  # Python's times lack nanoseconds
            return self._predict_rows(X.for_few_rows(), result, slice(0, X.shape[0]))
        width = self.n_features + len(self.classes)
        found = in_chunks(partial(self._predict_rows, X, result), X, width)
        self._warn_of_strangers(X)
        return found

    def _predict_rows(self, table: Table, result: Result, rows: slice) -> AnyArray:
        blocks = [family.block(table, rows) for family in self.families]
        return predict_in_groups(self._predictors, blocks, result)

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
