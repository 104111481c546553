"""Faults in the models for tables."""

import numpy as np
import pandas as pd

from reference.bayes import log
from reference.nominal import Nominal
from reference.normal import Normal
from reference.poisson import Poisson
from tests.faults.planting import OnReference, Wrapped, fault


class WithColumns(OnReference):
    """`variant` stands in for the reference's column class that it derives from."""

    def _count(self, X, W):
        super()._count(X, W)
        for column in self.columns_.values():
            if type(column) is self.variant.__base__:
                column.__class__ = self.variant
            column.class_count = self.class_count_ + W.sum(axis=0)


@fault("MixedNB", "MIX-1")
class IncompleteRowsDropped(Wrapped):
    """a row with a missing cell is left out whole"""

    def training_data(self, X, y, weights):
        if type(X) is not np.ndarray or X.dtype.kind != "f":
            return X, y, weights
        return np.where(np.isnan(X).any(axis=1, keepdims=True), np.nan, X), y, weights


@fault("MixedNB", "MIX-2")
class MissingCellsInTheDenominator(WithColumns):
    """N_c for N_cj in a categorical column"""

    class variant(Nominal):
        def log_p(self, alpha):
            smoothing = alpha * len(self.counts)
            wrong = log(self.weight + smoothing) - log(self.class_count + smoothing)
            return super().log_p(alpha) + wrong[:, None]


@fault("MixedNB", "MIX-3")
class AlphaAsAVariance(WithColumns):
    """the imaginary rows have variance 1, whatever the column's unit"""

    class variant(Normal):
        def curves(self, alpha):
            variance = (self.weight * self.variance + alpha) / (self.weight + alpha)
            return super().curves(alpha)[0], variance


@fault("MixedNB", "MIX-4")
class AlphaAsEvents(WithColumns):
    """alpha adds events to a Poisson column, and no rows"""

    class variant(Poisson):
        def rate(self, alpha):
            return (self.total + alpha) / np.maximum(self.weight, 1e-9)


@fault("MixedNB", "MIX-5")
class PoissonRateNotSubtracted(WithColumns):
    """x log(rate) alone"""

    class variant(Poisson):
        def log_likelihood(self, cells, alpha):
            return super().log_likelihood(cells, alpha) + self.rate(alpha)


@fault("MixedNB", "MIX-6", "error")
class EmptyColumnSettlesAsNumbers(Wrapped):
    """a chunk's empty column of floats makes it numeric for good"""

    def batch(self, X, y, weights):
        if isinstance(X, pd.DataFrame):
            X = X.fillna({name: 0.0 for name in X if X[name].isna().all()})
        return X, y, weights


@fault("MixedNB", "MIX-7")
class FarCellSwampsTheRest(OnReference):
    """probabilities come from the rounded joint scores"""

    def _relative_joint(self, X):
        return self.predict_joint_log_proba(X)


@fault("MixedNB", "TABLE-1")
class CategoriesByCode(Wrapped):
    """a categorical dtype is read by its codes"""

    def query(self, X):
        if not isinstance(X, pd.DataFrame):
            return X
        return X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")})


@fault("MixedNB", "TABLE-2")
class UnknownCategoryIsTheFirst(WithColumns):
    """a category that training never saw counts as the first"""

    class variant(Nominal):
        def log_likelihood(self, cells, alpha):
            known = [cell if cell in self.counts else self.categories()[0] for cell in cells]
            return super().log_likelihood(np.array(known, object), alpha)


@fault("MixedNB", "TABLE-3")
class NullsAsZeros(Wrapped):
    """a Polars frame's nulls become zeros"""

    def query(self, X):
        return X.fill_null(0) if hasattr(X, "fill_null") else X


@fault("WeightedNB", "TABLE-4")
class TimeZoneDropped(Wrapped):
    """a date's time zone is taken for UTC, and not converted"""

    def query(self, X):
        if not isinstance(X, pd.DataFrame):
            return X
        zoned = X.select_dtypes("datetimetz")
        return X.assign(
            **{name: X[name].dt.tz_localize(None).dt.tz_localize("UTC") for name in zoned}
        )


@fault("WeightedNB", "TABLE-5")
class InfinityAsMissing(Wrapped):
    """an infinity is left out in silence"""

    def query(self, X):
        return X.replace([np.inf, -np.inf], np.nan) if isinstance(X, pd.DataFrame) else X


@fault("MixedNB", "TABLE-6")
class LeftOutCellsUntold(Wrapped):
    """an explanation does not mention an unknown category"""

    def explain(self, row, classes=None, feature_names=None):
        why = super().explain(row, classes, feature_names)
        for name in [name for name, reason in why.left_out.items() if reason != "missing"]:
            del why.left_out[name]
        return why


@fault("MixedNB", "TABLE-7", "error")
class ColumnsByPosition(Wrapped):
    """a frame's columns are taken in their order, whatever their names"""

    def query(self, X):
        return X.to_numpy() if isinstance(X, pd.DataFrame) else X


@fault("WeightedNB", "WEIGHT-1")
class RelativeWeightsRounded(Wrapped):
    """relative sample weights are rounded up to whole repeats"""

    def training_data(self, X, y, weights):
        return X, y, None if weights is None else np.ceil(weights)


@fault("WeightedNB", "WEIGHT-2")
class OffsetsForgotten(OnReference):
    """the offsets are learned, and left out of the score"""

    def _joint(self, X):
        point = np.r_[self.point_[: -len(self.classes_)], 0 * self.class_offset_]
        return self.class_log_prior_ + self._slopes_of(X) @ point


@fault("WeightedNB", "WEIGHT-3")
class RowsNotLeftOut(OnReference):
    """the weights are fitted on terms that count each row itself"""

    def _slopes_of(self, X, own_class=False):
        return super()._slopes_of(X)


@fault("WeightedNB", "WEIGHT-5")
class MissingCellsNeverCount(OnReference):
    """a missing cell is left out even where it tells of the class"""

    def _weighed(self, X, W):
        self.gaps_ = {}
        return super()._weighed(X, W)


@fault("WeightedNB", "WEIGHT-6")
class BestPairLost(OnReference):
    """the best pair gets no term"""

    def _pairs(self, X, W, repeats):
        return super()._pairs(X, W, repeats)[1:]


@fault("WeightedNB", "WEIGHT-7")
class ClassWeightIgnored(OnReference):
    """class_weight changes nothing"""

    def _class_factors(self):
        return np.ones(len(self.classes_))
