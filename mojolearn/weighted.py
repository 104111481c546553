"""Naive Bayes with learned column weights: log P(c) + sum of (w_j log p_j(x_j | c) + b_c / D)."""

from typing import NoReturn, Self

import numpy as np

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.fitted_model import FittedModel, Learned
from mojolearn.core.priors import Prior
from mojolearn.core.storage import mode_of_next_fit
from mojolearn.engine import Batch
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.parameters import Parameters
from mojolearn.tables.categories import Nominal
from mojolearn.tables.estimator import TableNB
from mojolearn.tables.family import ColumnFamily
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.weighted.bins import Binned
from mojolearn.tables.weighted.histograms import Histograms


class WeightedNB(TableNB):
    """Accurate naive Bayes for tables, with probabilities to be believed and nothing to tune.

    Each column gets a smoothed histogram for each class, and a weight that makes up for what it
    shares with the others. It takes the same tables as `MixedNB`, and learns from all rows at once.

    Whole sample weights repeat rows. Any others are relative, and are scaled to average 1.

    Examples
    --------
    Two copies of a column share the weight that it would have had alone:

    >>> x, y = ["a"] * 400 + ["b"] * 400, [0] * 300 + [1] * 100 + [0] * 100 + [1] * 300
    >>> WeightedNB().fit(list(zip(x, x)), y).feature_weights_.round(1)
    array([0.5, 0.5])
    """

    _statistics = Histograms

    @property
    def partial_fit(self) -> NoReturn:
        """There is none: the bins and the weights depend on all the rows together."""
        raise AttributeError("WeightedNB learns from all rows at once. MixedNB has partial_fit.")

    def _checked_parameters(self, n_classes: int, n_features: int) -> Parameters:
        return {}

    def _prior(self, chosen: Parameters) -> Prior:
        return Prior(None)

    def _families(
        self, chosen: Parameters, statistics: Histograms, names: AnyArray | None
    ) -> list[ColumnFamily]:
        log_p = statistics.log_p
        share = statistics.offsets[:, None] / max(1, sum(table.size > 0 for table in log_p))
        terms = [w * table + share for w, table in zip(statistics.weights, log_p, strict=True)]
        is_numeric = np.array([kind not in (None, Kind.WORDS) for kind in statistics.kinds])
        (words,), (numbers,) = (~is_numeric).nonzero(), is_numeric.nonzero()
        families = [
            Nominal(statistics, words, [log_p[j] for j in words], [terms[j] for j in words]),
            Binned(statistics, numbers, [terms[j] for j in numbers]),
        ]
        return [family for family in families if len(family.columns)]

    def _train(
        self, batch: Batch, classes: Labels, names: AnyArray | None, earlier: FittedModel | None
    ) -> Self:
        with np.errstate(over="ignore"):
            statistics = Histograms.learned_from(batch, len(classes))
        return self._adopt(Learned(classes, names, mode_of_next_fit(self), statistics), {})

    def _more_about_columns(self) -> dict[str, list[str]]:
        return {
            "weight": [f"{weight:.2f}" for weight in self.feature_weights_],
            "importance": [f"{share:.1%}" for share in self.feature_importances_],
        }

    @fitted_attribute
    def feature_weights_(self, model: FittedModel) -> FloatArray:
        """Each column's weight, from 0 to 2. It is 0 for a column that is left out."""
        return _histograms(model).weights

    @fitted_attribute
    def feature_importances_(self, model: FittedModel) -> FloatArray:
        """Each column's weight times its information about the class, as a share of the total."""
        worth = _histograms(model).weights * np.maximum(_histograms(model).information, 0)
        return worth / (worth.sum() or 1)

    @fitted_attribute
    def class_offset_(self, model: FittedModel) -> FloatArray:
        """What a row with every cell adds to each class's score: float64 of shape (n_classes,)."""
        return _histograms(model).offsets

    @fitted_attribute
    def bin_edges_(self, model: FittedModel) -> list[FloatArray]:
        """For each column, the cuts between its bins. A value equal to one falls below it."""
        return [edges.copy() for edges in _histograms(model).edges]

    @fitted_attribute
    def feature_log_prob_(self, model: FittedModel) -> list[FloatArray]:
        """For each column, log P(bin | c) before weighting: float64 (n_classes, n_bins)."""
        return list(_histograms(model).log_p)


def _histograms(model: FittedModel) -> Histograms:
    assert isinstance(model.statistics, Histograms)
    return model.statistics
