"""What the two estimators for tables have in common."""

import contextlib
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, estimator_html_repr

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.estimator import NaiveBayes
from mojolearn.core.explanation import names_for
from mojolearn.core.fitted_model import Learned
from mojolearn.core.storage import fitted_model
from mojolearn.engine import Batch, keeping_subnormals
from mojolearn.inputs import parameters
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.matrix import Data
from mojolearn.inputs.parameters import Parameters
from mojolearn.tables.choices import checked_choices
from mojolearn.tables.columns import Columns
from mojolearn.tables.explanation import (
    RowExplanation,
    TableContributions,
    as_one_row,
    contributions_of,
)
from mojolearn.tables.model import TableModel
from mojolearn.tables.reading.frames import Texts, as_table
from mojolearn.tables.reading.matching import (
    by_name,
    has_blank,
    headers_of,
    require_clear_labels,
    without_empty_rows,
)
from mojolearn.tables.reading.table import Table
from mojolearn.tables.views import columns_as_html, plot_columns, position_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class TableNB[Learnt: Columns](NaiveBayes[TableModel[Learnt]]):
    """X is a table of words, numbers, times and text. Each column has its own distribution."""

    def _read(self, X: Data, is_bulk: bool = False) -> tuple[AnyArray | None, Table]:
        table = as_table(X)
        has_names = table.labels and all(isinstance(label, str) for label in table.labels)
        return np.array(headers_of(table), object) if has_names else None, table

    def _query(self, model: TableModel[Learnt], X: Data, is_bulk: bool = False) -> Table:
        table = as_table(X)
        if (named := by_name(table, model.headers)) is None and not isinstance(table, Texts):
            self._check_names(model, X)
        self._check_width(model, (named or table).shape[1])
        return named or table

    def _batch(
        self, X: Table, y: ArrayLike, weights: ArrayLike | None, classes: Labels | None
    ) -> tuple[Labels, Batch]:
        with contextlib.suppress(ValueError):  # empty rows are rare, so look for them only then
            found, batch = super()._batch(X, y, weights, classes)
            if not has_blank(found):
                return found, batch
        return super()._batch(X, *without_empty_rows(X, y, weights), classes)

    def _check_labels(self, present: Labels, classes: Labels) -> None:
        super()._check_labels(present, classes)
        for label in set(present.tolist()) - set(classes.tolist()):
            require_clear_labels([*classes.tolist(), label])

    @abstractmethod
    def _choices(self) -> list[str]:
        """The names that `distributions` may give."""

    def _checked_parameters(self, classes: Labels, n_features: int) -> Parameters:
        require_clear_labels(classes.tolist())
        return {
            "distributions": checked_choices(self.distributions, self._choices()),
            "class_prior": parameters.priors(self.class_prior, classes, "class_prior"),
        }

    def _checked_model(self, learned: Learned, chosen: Parameters) -> TableModel[Learnt]:
        model = self._build(learned, chosen)
        model.check()
        return model

    @keeping_subnormals
    def contributions(
        self, X: Data, classes: ArrayLike | None = None, feature_names: ArrayLike | None = None
    ) -> TableContributions:
        """Do what `explain` does for every row of X.

        Parameters
        ----------
        X : table of shape (n_samples, n_features)
        classes, feature_names
            As for `explain`. By default each row has its own pair of classes.

        Returns
        -------
        Contributions
        """
        model = fitted_model(self)
        return contributions_of(model, self._query(model, X), classes, feature_names)

    @keeping_subnormals
    def explain(
        self, row: Data, classes: ArrayLike | None = None, feature_names: ArrayLike | None = None
    ) -> RowExplanation:
        """Split one row's log-odds between two classes into a term for each cell.

        Parameters
        ----------
        row : text, frame of one row, Series, dict from column names, or list of cells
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
        found = self.contributions(as_one_row(row, fitted_model(self)), classes, feature_names)
        if len(found) != 1:
            raise ValueError(f"explain takes one row; got {len(found)}.")
        return found[0]

    @keeping_subnormals
    def top_features(
        self, n: int = 10, column: str | int | None = None
    ) -> dict[Hashable, list[tuple[str, float]]]:
        """List the words of a text column that most set each class apart.

        Parameters
        ----------
        n : int, default=10
            How many to list for each class.
        column : name or position, optional
            Needed only if there are several text columns.

        Returns
        -------
        dict
            For each label, (word, strength) pairs, strongest first. The strength is the word's
            lead in that class over the class that it favours most among the others. Classes
            without data are left out.
        """
        model = fitted_model(self)
        names, texts = names_for(model, None).tolist(), model.texts
        if column is not None:
            texts = [text for text in texts if text.j == position_of(column, names) % len(names)]
        if len(texts) != 1:
            raise ValueError(
                "top_features needs one text column, named by `column` if there are several. This "
                f"model's are {[names[text.j] for text in model.texts]}."
            )
        return texts[0].top_words(model, n)

    def plot(self, columns: Sequence[str | int] | None = None) -> Figure:
        """Draw each column's distribution in each class, and each pair as a heat map.

        It needs the extra ``plot``.

        Parameters
        ----------
        columns : list of names or positions, optional
            A pair is named as "a & b". By default there are up to 24 panels: the first columns that
            the model uses, and its first 6 pairs.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return plot_columns(fitted_model(self), columns)

    def _more_about_terms(self) -> Mapping[str, Sequence[str]]:
        return {}

    def _repr_html_(self) -> str:
        """A notebook shows a fitted model's columns, and otherwise scikit-learn's diagram."""
        if self._fitted is None:
            return str(estimator_html_repr(self))
        return columns_as_html(self._fitted, repr(self), self._more_about_terms())

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": self._repr_html_()} if "text/html" in bundle else bundle

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @fitted_attribute
    def class_log_prior_(self, model: TableModel[Learnt]) -> FloatArray:
        """log P(c): float64 of shape (n_classes,)."""
        return model.prior.logs(model.statistics.class_count)

    @fitted_attribute
    def distributions_(self, model: TableModel[Learnt]) -> list[str | None]:
        """The name of each column's distribution, or None if the column has had no value."""
        kinds, columns = model.statistics.kinds, model.columns()
        return [kind and family.name for kind, (family, _) in zip(kinds, columns, strict=True)]

    @fitted_attribute
    def categories_(self, model: TableModel[Learnt]) -> list[AnyArray]:
        """For each column, its sorted categories, or a text's words. A numeric column has none."""
        found = [
            model.statistics.vocabulary(j).categories if kind else ()
            for j, kind in enumerate(model.statistics.kinds)
        ]
        for text in model.texts:
            found[text.j] = tuple(text.vocabulary()[0])
        return [np.array(categories, object) for categories in found]
