"""Naive Bayes for tables: categorical, Gaussian, Poisson and text columns, and missing cells."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.estimator import IncrementalNB
from mojolearn.core.fitted_model import Learned, overdrawn
from mojolearn.core.priors import Prior
from mojolearn.core.storage import fitted_model, mode_of_next_fit
from mojolearn.engine import Batch, Result, keeping_subnormals, row_sums
from mojolearn.inputs import parameters
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.labels import Labels, encode_among
from mojolearn.inputs.matrix import Data
from mojolearn.inputs.parameters import Parameters, Priors
from mojolearn.statistics.forgetting import OverdrawnError
from mojolearn.tables.choices import by_position, require_clear_positions
from mojolearn.tables.estimator import TableNB
from mojolearn.tables.family import Categories
from mojolearn.tables.mixed import live
from mojolearn.tables.mixed.curves import BellCurves
from mojolearn.tables.mixed.families import NAMES, families_of
from mojolearn.tables.mixed.forgetting import without
from mojolearn.tables.mixed.numeric import NumericFamily
from mojolearn.tables.mixed.rates import Rates
from mojolearn.tables.mixed.summaries import Summaries
from mojolearn.tables.model import TableModel
from mojolearn.tables.reading.matching import headers_of

type Model = TableModel[Summaries]


class MixedNB(TableNB[Summaries], IncrementalNB[Model]):
    """Naive Bayes for a table as ``read_csv`` gives it: words, numbers, text and missing cells.

    X may also be a list or Series of texts. A missing cell, and a category or word that training
    never saw, is left out of its row.

    Parameters
    ----------
    distributions : str or dict, optional
        ``"categorical"``, ``"gaussian"``, ``"poisson"`` or ``"text"``: one for every column, or a
        dict from column names or positions. Any other column is Gaussian if it holds numbers or
        times, or strings that spell them; text if it has many values of several words; and
        otherwise categorical.
    alpha : float, default=1.0
        How many imaginary rows join each class, or each category or word. Greater than 0.
    fit_prior : bool, default=True
        Whether to learn the priors; otherwise they are uniform.
    class_prior : array-like of shape (n_classes,), or dict or Series by label, optional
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
        class_prior: Priors = None,
    ) -> None:
        self.distributions = distributions
        self.alpha = alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _choices(self) -> list[str]:
        return NAMES

    def _checked_parameters(self, classes: Labels, n_features: int) -> Parameters:
        return super()._checked_parameters(classes, n_features) | {
            "alpha": parameters.alpha(self.alpha, None),
            "fit_prior": parameters.flag(self.fit_prior, "fit_prior"),
        }

    def _build(self, learned: Learned, chosen: Parameters) -> Model:
        prior = Prior(chosen["class_prior"], is_learned=chosen["fit_prior"])
        families = partial(
            families_of, learned.statistics, _named(chosen, learned), chosen["alpha"]
        )
        return TableModel(learned, chosen, prior, families)

    def _first_model(self, batch: Batch, classes: Labels, names: AnyArray | None) -> Model:
        statistics = Summaries.empty(len(classes), batch.X.shape[1])
        statistics.headers = headers_of(batch.X)
        chosen = self._checked_parameters(classes, statistics.n_features)
        require_clear_positions(chosen["distributions"], batch.X)
        return self._with(
            batch, Learned(classes, names, mode_of_next_fit(self), statistics), chosen
        )

    def _next_model(self, earlier: Model, batch: Batch) -> Model:
        learned = earlier.learned._replace(statistics=earlier.statistics.copy())
        return self._with(batch, learned, self._parameters_now(earlier))

    def _parameters_now(self, earlier: Model) -> Parameters:
        chosen = self._checked_parameters(earlier.classes, earlier.n_features)
        if _named(chosen, earlier.learned) != _named(earlier.parameters, earlier.learned):
            raise ValueError("distributions has changed since the last batch. Call fit instead.")
        return chosen

    def _learn(self, earlier: Model, X: Data, y: ArrayLike, weights: ArrayLike | None) -> Model:
        counts = weights is None and live.counts_for_message(earlier.statistics, X)
        if not counts or self.distributions != earlier.parameters["distributions"]:
            return super()._learn(earlier, X, y, weights)
        classes, names, mode, statistics = earlier.learned
        chosen, label = self._checked_parameters(classes, 1), encode_among(classes, y, 1).item()
        statistics = live.with_message(statistics, counts, X, label)
        return self._build(Learned(classes, names, mode, statistics), chosen)

    def _predict(self, model: Model, X: Data, result: Result) -> AnyArray:
        if counts := live.counts_for_message(model.statistics, X):
            return live.answer(model, counts, X, result)
        return super()._predict(model, X, result)

    def _with(self, batch: Batch, learned: Learned, chosen: Parameters) -> Model:
        with np.errstate(over="ignore", invalid="ignore"):
            learned.statistics.add(batch, _named(chosen, learned))
        return self._checked_model(learned, chosen)

    def _can_forget(self) -> bool:
        kinds = self._fitted.statistics.kinds if self._fitted else ()
        if any(kind and kind.is_numeric for kind in kinds):
            raise AttributeError(
                "A model with a numeric column cannot forget, since taking rows from a variance "
                "may leave only rounding. Fit on the remaining rows, or merge models of them."
            )
        return True

    @available_if(_can_forget)  # type: ignore[untyped-decorator]
    @keeping_subnormals
    def forget(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Take back rows that were learned. A call that raises changes nothing.

        Words and categories that only these rows had become unknown again. A model with a numeric
        column does not have this method.

        Parameters
        ----------
        X, y, sample_weight
            As they were passed to `fit` or `partial_fit`. Taking back more than was learned raises
            ValueError.

        Returns
        -------
        self
        """
        with self._turn():
            model = fitted_model(self)
            batch, chosen = (
                self._later_batch(model, X, y, sample_weight),
                self._parameters_now(model),
            )
            try:
                left = without(model.statistics, batch)
            except OverdrawnError as error:
                c, j = error.args
                what = "weight" if j is None else f"column {batch.X.label(int(j))!r}"
                raise overdrawn(model.classes[c], what) from None
            self._fitted = self._build(model.learned._replace(statistics=left), chosen)
        return self

    @fitted_attribute
    def present_count_(self, model: Model) -> FloatArray:
        """The weight of each class's values, or of a text's words: (n_classes, n_features)."""
        sums = model.statistics
        of_words = np.hstack([row_sums(sums.category_counts(j)) for j in range(model.n_features)])
        for j, text in enumerate(sums.texts):
            of_words[:, j] += text.totals if text else 0
        return of_words + sums.by_class(sums.moments.class_count)

    @fitted_attribute
    def feature_log_prob_(self, model: Model) -> list[FloatArray]:
        """For each column, log P(category | c): float64 of shape (n_classes, n_categories)."""
        none = np.zeros((len(model.classes), 0))
        columns = model.columns()
        found = [each.log_p[i] if isinstance(each, Categories) else none for each, i in columns]
        for text in model.texts:
            found[text.j] = text.model.word_scores(text.vocabulary()[1])
        return found

    @fitted_attribute
    def theta_(self, model: Model) -> FloatArray:
        """The Gaussian columns' means, and NaN for the others: (n_classes, n_features)."""
        return _estimates(model, BellCurves, BellCurves.mean)

    @fitted_attribute
    def var_(self, model: Model) -> FloatArray:
        """The Gaussian columns' smoothed variances, and NaN for the others. Times are seconds."""
        return _estimates(model, BellCurves, BellCurves.variance)

    @fitted_attribute
    def rate_(self, model: Model) -> FloatArray:
        """The Poisson columns' rates, and NaN for the others: (n_classes, n_features)."""
        return _estimates(model, Rates, Rates.rate)


def _named(chosen: Parameters, learned: Learned) -> list[str | None]:
    """The distribution that the user has named for each column, if any."""
    return by_position(
        chosen["distributions"], learned.feature_names, learned.statistics.n_features
    )


def _estimates(
    model: Model, wanted: type[NumericFamily], estimate: Callable[[Any], FloatArray]
) -> FloatArray:
    values = np.full((len(model.classes), model.n_features), np.nan)
    for family in model.families:
        if isinstance(family, wanted):
            values[:, family.columns] = np.where(
                family.weight.any(axis=0), estimate(family), np.nan
            )
    return values
