"""Naive Bayes with learned column weights: log P(c) + sum of (w_j log p_j(x_j | c) + b_c / D)."""

import numbers
from collections.abc import Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.explanation import names_for
from mojolearn.core.fitted_model import Learned
from mojolearn.core.priors import Prior
from mojolearn.core.storage import fitted_model, mode_of_next_fit
from mojolearn.engine import Batch
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.parameters import Parameters, Priors, real_array
from mojolearn.tables.choices import by_position, require_clear_positions
from mojolearn.tables.estimator import TableNB
from mojolearn.tables.family import Categories
from mojolearn.tables.model import TableModel
from mojolearn.tables.text.column import Text
from mojolearn.tables.weighted.families import Binned, families_of
from mojolearn.tables.weighted.histograms import Histograms
from mojolearn.tables.weighted.learning import learned

type Model = TableModel[Histograms]


class WeightedNB(TableNB[Histograms]):
    """Accurate naive Bayes for tables and text: probabilities to be believed, nothing to tune.

    Each column gets a smoothed histogram for each class, and a weight that makes up for what it
    shares with the others. Pairs of columns that matter together get a term of their own.
    It takes the same tables as `MixedNB`, and learns from all rows at once.
    X may also be a list or Series of texts.

    A copy of a row cannot vouch for it, so classes may be balanced by weights or by oversampling.

    Parameters
    ----------
    distributions : str or dict, optional
        ``"categorical"``, ``"histogram"`` or ``"text"``: one for every column, or a dict from
        column names or positions. Any other column goes by what it holds.
    class_weight : "balanced" or dict, optional
        As in scikit-learn: a factor on the weight of each label's rows.
    class_prior : array-like of shape (n_classes,), or dict or Series by label, optional
        Each class's share of the population, if the sample's differ. It overrides `class_weight`.
    max_pairs : int, default=96
        The most pairs of columns that get a term of their own. 0 gives a purely additive model.

    Examples
    --------
    Two copies of a column share the weight that it would have had alone:

    >>> x, y = ["a"] * 400 + ["b"] * 400, [0] * 300 + [1] * 100 + [0] * 100 + [1] * 300
    >>> WeightedNB().fit(list(zip(x, x)), y).feature_weights_.round(1)
    array([0.5, 0.5])
    """

    _statistics = Histograms

    def __init__(
        self,
        *,
        distributions: str | Mapping[str | int, str] | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        class_prior: Priors = None,
        max_pairs: int = 96,
    ) -> None:
        self.max_pairs = max_pairs
        self.distributions = distributions
        self.class_weight = class_weight
        self.class_prior = class_prior

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A model stored at format 1 had no parameters."""
        super().__setstate__(WeightedNB().get_params() | state)

    def _choices(self) -> list[str]:
        return [Categories.name, Binned.name, Text.name]

    def _build(self, learned: Learned, chosen: Parameters) -> Model:
        prior = Prior(chosen.get("class_prior"))
        return TableModel(learned, chosen, prior, partial(families_of, learned.statistics))

    def _first_model(self, batch: Batch, classes: Labels, names: AnyArray | None) -> Model:
        chosen = self._checked_parameters(classes, n_features := batch.X.shape[1])
        if not isinstance(self.max_pairs, numbers.Integral) or self.max_pairs < 0:
            raise ValueError(f"max_pairs must be a whole number from 0; got {self.max_pairs!r}.")
        require_clear_positions(chosen["distributions"], batch.X)
        choices = by_position(chosen["distributions"], names, n_features)
        with np.errstate(over="ignore", invalid="ignore"):
            factors = self._class_factors(classes, batch)
            statistics = learned(batch, len(classes), choices, int(self.max_pairs))
            # A class's weight says nothing of what its rows look like, so it moves only the priors.
            statistics.class_count = statistics.class_count * factors
        if not statistics.class_count.any():
            raise ValueError("class_weight is zero for every class that has rows.")
        mode = mode_of_next_fit(self)
        return self._checked_model(Learned(classes, names, mode, statistics), chosen)

    def _class_factors(self, classes: Labels, batch: Batch) -> FloatArray:
        given: Any = self.class_weight
        given = dict(given.items()) if hasattr(given, "items") else given
        totals = np.bincount(batch.labels, batch.weights, len(classes))
        with np.errstate(divide="ignore"):
            found = compute_class_weight(given, classes=classes, y=classes, sample_weight=totals)
        factors = np.where(totals > 0, real_array(found, "class_weight"), 0)
        if np.isfinite(totals.sum()) and not (factors.min() >= 0 and factors.max() < np.inf):
            raise ValueError(f"class_weight must be finite and non-negative; got {given!r:.200}.")
        return factors

    def _more_about_terms(self) -> dict[str, list[str]]:
        weights = [*self.feature_weights_, *self.pair_weights_]
        return {
            "weight": [f"{weight:.2f}" for weight in weights],
            "importance": [f"{share:.1%}" for share in _importances(fitted_model(self))],
        }

    @fitted_attribute
    def feature_weights_(self, model: Model) -> FloatArray:
        """Each column's weight, from 0 to 2. It is 0 for a column that is left out."""
        return model.statistics.weights

    @fitted_attribute
    def missing_weights_(self, model: Model) -> FloatArray:
        """For each column, the weight of whether its cell is missing. At 0, that says nothing."""
        gaps = model.statistics.gaps
        return np.array([gaps[j].weight if j in gaps else 0.0 for j in range(model.n_features)])

    @fitted_attribute
    def pairs_(self, model: Model) -> IntArray:
        """The positions of each pair's two columns: (n_pairs, 2)."""
        return np.array([pair.columns for pair in model.statistics.pairs], np.int64).reshape(-1, 2)

    @fitted_attribute
    def pair_weights_(self, model: Model) -> FloatArray:
        """Each pair's weight, above 0 and up to 2."""
        return np.array([pair.weight for pair in model.statistics.pairs], np.float64)

    @fitted_attribute
    def term_importances_(self, model: Model) -> Mapping[str, float]:
        """For each column and pair by name: its weight times its information, as a share of all."""
        names = names_for(model, None)
        names = np.append(names, model.pairs.names(names) if model.pairs else [])
        shares = _importances(model)
        return MappingProxyType(
            {names[k]: float(shares[k]) for k in np.argsort(-shares, kind="stable")}
        )

    @fitted_attribute
    def feature_importances_(self, model: Model) -> FloatArray:
        """The same for each column alone, as selectors need it. A pair gives half to each side."""
        shares, of_pairs = np.split(_importances(model), [model.n_features])
        np.add.at(shares, self.pairs_, of_pairs[:, None] / 2)
        return shares

    @fitted_attribute
    def class_offset_(self, model: Model) -> FloatArray:
        """What a row with every cell adds to each class's score: float64 of shape (n_classes,)."""
        return model.statistics.offsets

    @fitted_attribute
    def bin_edges_(self, model: Model) -> list[FloatArray]:
        """For each column, the cuts between its bins. A value equal to one falls below it."""
        return [histogram.edges.copy() for histogram in model.statistics.histograms]

    @fitted_attribute
    def feature_log_prob_(self, model: Model) -> list[FloatArray]:
        """For each column, log P(bin | c) before weighting: float64 (n_classes, n_bins)."""
        return [histogram.log_p for histogram in model.statistics.histograms]


def _importances(model: Model) -> FloatArray:
    """The columns' shares, then the pairs'."""
    statistics = model.statistics
    worth = statistics.weights * [max(each.information, 0) for each in statistics.histograms]
    for j, gap in statistics.gaps.items():
        worth[j] += gap.weight * gap.information
    worth = np.append(worth, [pair.weight * max(pair.information, 0) for pair in statistics.pairs])
    return np.asarray(worth / (worth.sum() or 1))
