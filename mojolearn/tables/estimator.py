"""What the two estimators for tables have in common."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, estimator_html_repr

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.estimator import NaiveBayes
from mojolearn.core.fitted_model import FittedModel, Group, Learned
from mojolearn.core.storage import fitted_model
from mojolearn.engine import keeping_subnormals
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.matrix import Data
from mojolearn.inputs.parameters import Parameters
from mojolearn.tables.explanation import RowExplanation, as_table_row, explain_row
from mojolearn.tables.family import ColumnFamily
from mojolearn.tables.model import TableModel
from mojolearn.tables.reading.frames import as_table
from mojolearn.tables.reading.table import Table
from mojolearn.tables.views import columns_as_html, plot_columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class TableNB(NaiveBayes):
    """X is a table of words, numbers and times, and each column has a distribution of its own."""

    @abstractmethod
    def _families(
        self, chosen: Parameters, statistics: Any, names: AnyArray | None
    ) -> list[ColumnFamily]:
        """Together they hold each column once."""

    def _groups(
        self, chosen: Parameters, statistics: Any, names: AnyArray | None = None
    ) -> list[Group]:
        with np.errstate(over="ignore", invalid="ignore"):  # `check` reports it
            return [Group(f.columns, f) for f in self._families(chosen, statistics, names)]

    def _build(self, learned: Learned, chosen: Parameters) -> TableModel:
        groups = self._groups(chosen, learned.statistics, learned.feature_names)
        return TableModel(learned, chosen, self._prior(chosen), groups)

    def _adopt(self, learned: Learned, chosen: Parameters) -> Self:
        model = self._build(learned, chosen)
        model.check()
        self._fitted = model
        return self

    def _as_input(self, X: Data) -> Table:
        return as_table(X)

    @keeping_subnormals
    def explain(
        self, row: Data, classes: ArrayLike | None = None, feature_names: ArrayLike | None = None
    ) -> RowExplanation:
        """Split one row's log-odds between two classes into a term for each cell.

        Parameters
        ----------
        row : frame of one row, Series, dict from column names, or list of cells
        classes : pair of labels, optional
            The class to argue for and the class to argue against. By default, the predicted
            class and the runner-up.
        feature_names : array-like of shape (n_features,), optional
            By default `feature_names_in_`, else x0, x1 and so on.

        Returns
        -------
        Explanation
            Its `values` are the row's own, and `left_out` says which cells did not count and why.
        """
        model = table_model(fitted_model(self))
        table = as_table_row(row, model) or self._query(model, row)
        return explain_row(model, table, classes, feature_names)

    def plot(self, columns: Sequence[str | int] | None = None) -> Figure:
        """Draw each column's distribution in each class. It needs the extra ``plot``.

        Parameters
        ----------
        columns : list of names or positions, optional
            By default the first 24 of those that the model uses.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return plot_columns(table_model(fitted_model(self)), columns)

    def _more_about_columns(self) -> Mapping[str, Sequence[str]]:
        return {}

    def _repr_html_(self) -> str:
        """A notebook shows a fitted model's columns, and otherwise scikit-learn's diagram."""
        if self._fitted is None:
            return str(estimator_html_repr(self))
        return columns_as_html(table_model(self._fitted), repr(self), self._more_about_columns())

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": self._repr_html_()} if "text/html" in bundle else bundle

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @fitted_attribute
    def class_log_prior_(self, model: FittedModel) -> FloatArray:
        """log P(c): float64 of shape (n_classes,)."""
        return model.prior.logs(model.statistics.class_count)

    @fitted_attribute
    def distributions_(self, model: FittedModel) -> list[str | None]:
        """The name of each column's distribution, or None if the column has had no value."""
        kinds, columns = table_model(model).statistics.kinds, table_model(model).columns()
        return [kind and family.name for kind, (family, _) in zip(kinds, columns, strict=True)]

    @fitted_attribute
    def categories_(self, model: FittedModel) -> list[AnyArray]:
        """For each column, its sorted categories. A numeric column has none."""
        vocabularies = table_model(model).statistics.vocabularies
        return [np.array(vocabulary.categories, object) for vocabulary in vocabularies]


def table_model(model: FittedModel) -> TableModel:
    assert isinstance(model, TableModel)
    return model
