"""Naive Bayes for tables: categorical, Gaussian and Poisson columns, and missing cells."""

import copy
from collections.abc import Callable, Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.fitted_model import FittedModel, Learned
from mojolearn.core.priors import Prior
from mojolearn.core.storage import mode_of_next_fit
from mojolearn.engine import Batch, row_sums
from mojolearn.inputs import parameters
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.parameters import Parameters
from mojolearn.tables.categories import Nominal
from mojolearn.tables.choices import by_position, checked_choices, require_clear_positions
from mojolearn.tables.estimator import TableNB, table_model
from mojolearn.tables.family import ColumnFamily
from mojolearn.tables.mixed.curves import Normal
from mojolearn.tables.mixed.numeric import NumericFamily
from mojolearn.tables.mixed.rates import Poisson
from mojolearn.tables.mixed.summaries import Summaries
from mojolearn.tables.reading.cells import Kind

NUMERIC: dict[str, type[NumericFamily]] = {family.name: family for family in (Normal, Poisson)}
FAMILIES: dict[str, Callable[..., ColumnFamily]] = {Nominal.name: Nominal.from_counts, **NUMERIC}


class MixedNB(TableNB):
    """Naive Bayes for a table as it comes from ``read_csv``: words, numbers and missing cells.

    A missing cell, and a category that training never saw, is left out of its row.

    Parameters
    ----------
    distributions : str or dict, optional
        ``"categorical"``, ``"gaussian"`` or ``"poisson"``: one for every column, or a dict from
        column names or positions. Any other column is categorical if it holds strings, bools or
        a categorical dtype, and Gaussian if it holds numbers, dates or durations.
    alpha : float, default=1.0
        How many imaginary rows join each class, or each of its categories. Greater than 0.
    fit_prior : bool, default=True
        Whether to learn the priors; otherwise they are uniform.
    class_prior : array-like of shape (n_classes,), optional
        Non-negative priors, which override `fit_prior`.

    Examples
    --------
    >>> X = [["red", 0], ["red", 2], ["blue", 4], [None, 6]]
    >>> model = MixedNB().fit(X, ["low", "low", "up", "up"])
    >>> model.predict_proba([["red", None], [None, 3]]).round(3)
    array([[0.692, 0.308],
           [0.5  , 0.5  ]])
    """

    _statistics = Summaries

    def __init__(
        self,
        *,
        distributions: str | Mapping[str | int, str] | None = None,
        alpha: float = 1.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.distributions = distributions
        self.alpha = alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _checked_parameters(self, n_classes: int, n_features: int) -> Parameters:
        return {
            "distributions": checked_choices(self.distributions, list(FAMILIES)),
            "alpha": parameters.alpha(self.alpha, None),
            "fit_prior": parameters.flag(self.fit_prior, "fit_prior"),
            "class_prior": parameters.priors(self.class_prior, n_classes, "class_prior"),
        }

    def _prior(self, chosen: Parameters) -> Prior:
        return Prior(chosen["class_prior"], is_learned=chosen["fit_prior"])

    def _families(
        self, chosen: Parameters, statistics: Summaries, names: AnyArray | None
    ) -> list[ColumnFamily]:
        """A column that has had no value yet is, for now, categorical without a category."""
        given = by_position(chosen["distributions"], names, statistics.n_features)
        settled = np.array(
            [
                Nominal.name if kind in (None, Kind.WORDS) else name or Normal.name
                for kind, name in zip(statistics.kinds, given, strict=True)
            ]
        )
        return [
            build(statistics, columns, chosen["alpha"])
            for name, build in FAMILIES.items()
            if len(columns := np.flatnonzero(settled == name))
        ]

    def _train(
        self, batch: Batch, classes: Labels, names: AnyArray | None, earlier: FittedModel | None
    ) -> Self:
        table, shape = batch.X, (len(classes), batch.X.shape[1])
        chosen = self._checked_parameters(*shape)
        require_clear_positions(chosen["distributions"], table)
        given = by_position(chosen["distributions"], names, shape[1])
        if earlier and given != by_position(earlier.parameters["distributions"], names, shape[1]):
            raise ValueError("distributions has changed since the last batch. Call fit instead.")

        statistics = copy.deepcopy(earlier.statistics) if earlier else Summaries.empty(*shape)
        assert isinstance(statistics, Summaries)
        kinds = [
            None if name is None or statistics.kinds[j] else _kind_for(name, table.kind(j))
            for j, name in enumerate(given)
        ]
        with np.errstate(over="ignore", invalid="ignore"):
            statistics.add(batch, kinds, [NUMERIC.get(name or "", Normal).lowest for name in given])
        mode = earlier.mode if earlier else mode_of_next_fit(self)
        return self._adopt(Learned(classes, names, mode, statistics), chosen)

    @fitted_attribute
    def present_count_(self, model: FittedModel) -> FloatArray:
        """The weight of each class's rows that have a value: (n_classes, n_features)."""
        statistics = model.statistics
        assert isinstance(statistics, Summaries)
        of_words = np.hstack([row_sums(counts) for counts in statistics.category_counts])
        return of_words + statistics.by_class(statistics.moments.class_count)

    @fitted_attribute
    def feature_log_prob_(self, model: FittedModel) -> list[FloatArray]:
        """For each column, log P(category | c): float64 of shape (n_classes, n_categories)."""
        none = np.zeros((len(model.classes), 0))
        columns = table_model(model).columns()
        return [family.log_p[i] if isinstance(family, Nominal) else none for family, i in columns]

    @fitted_attribute
    def theta_(self, model: FittedModel) -> FloatArray:
        """The Gaussian columns' means, and NaN for the others: (n_classes, n_features)."""
        return _estimates(model, Normal, Normal.mean)

    @fitted_attribute
    def var_(self, model: FittedModel) -> FloatArray:
        """The Gaussian columns' smoothed variances, and NaN for the others. Times are seconds."""
        return _estimates(model, Normal, Normal.variance)

    @fitted_attribute
    def rate_(self, model: FittedModel) -> FloatArray:
        """The Poisson columns' rates, and NaN for the others: (n_classes, n_features)."""
        return _estimates(model, Poisson, Poisson.rate)


def _kind_for(name: str, found: Kind | None) -> Kind:
    """What a column must hold, to follow a distribution that the user chose."""
    if name == Nominal.name:
        return Kind.WORDS
    is_time = found is Kind.DATES or found is Kind.DURATIONS
    return found if found and is_time and name == Normal.name else Kind.NUMBERS


def _estimates(model: FittedModel, wanted: type, estimate: Callable[..., FloatArray]) -> FloatArray:
    values = np.full((len(model.classes), model.n_features), np.nan)
    for columns, family in model.groups:
        if isinstance(family, wanted) and isinstance(family, NumericFamily):
            values[:, columns] = np.where(family.weight.any(axis=0), estimate(family), np.nan)
    return values
