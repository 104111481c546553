"""Faults around the formulas: batches, blocks, layouts, state and bits."""

from dataclasses import replace

import numpy as np
from scipy import sparse

import mojolearn
from tests.faults.planting import Wrapped, fault, is_array, is_csr, n_rows, weighing


@fault("BernoulliNB")
class BatchWeightsIgnored(Wrapped):
    """partial_fit treats every positive weight as 1"""

    def batch(self, X, y, weights):
        return X, y, None if weights is None else np.sign(weights) + 0 * np.asarray(weights)


@fault("MultinomialNB")
class SparseWeightsIgnored(Wrapped):
    """weights are ignored for sparse X"""

    def training_data(self, X, y, weights):
        return X, y, None if sparse.issparse(X) else weights


@fault("CategoricalNB")
class WeightsRoundedUp(Wrapped):
    """fractional weights are rounded up"""

    def training_data(self, X, y, weights):
        return X, y, None if weights is None else np.ceil(weights)


@fault("ComplementNB")
class SingleRowLost(Wrapped):
    """a later batch of one row is lost"""

    def batch(self, X, y, weights):
        return X, y, 0 if n_rows(X) == 1 and hasattr(self, "classes_") else weights


@fault("GaussianNB")
class FirstBatchTwice(Wrapped):
    """the first batch is counted twice"""

    def batch(self, X, y, weights):
        first = not hasattr(self, "classes_")
        return X, y, 2 * weighing(X, weights, np.ones_like) if first else weights


@fault("BernoulliNB")
class StaleTables(Wrapped):
    """tables derived before a batch are used after it"""

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        stale = self._fitted and self._fitted.derived.get("predictor")
        super().partial_fit(X, y, classes, sample_weight)
        if stale:
            self._fitted.derived["predictor"] = stale
        return self


@fault("MultinomialNB")
class FitAccumulates(Wrapped):
    """a second fit on the same shape adds to the first"""

    def _train(self, batch, classes, names, earlier):
        old = self._fitted
        alike = old and old.statistics.feature_count.shape == (len(classes), batch.X.shape[1])
        return super()._train(batch, classes, names, old if alike else earlier)


@fault("BernoulliNB")
class VectorTailDropped(Wrapped):
    """past 64 features, the tail after the last whole vector is not scored"""

    def query(self, X):
        if is_array(X) and X.shape[1] > 64:
            return X * (np.arange(X.shape[1]) < X.shape[1] // 8 * 8)
        return X


@fault("CategoricalNB")
class ClassTailWrong(Wrapped):
    """a class that is alone in its vector of 16 takes its neighbour's probability"""

    def proba(self, proba, X):
        if proba.shape[1] > 1 and proba.shape[1] % 16 == 1:
            proba[:, -1] = proba[:, -2]
        return proba


@fault("MultinomialNB")
class LastBlockLost(Wrapped):
    """in a large fit, rows after the last whole block of 4096 are lost"""

    def training_data(self, X, y, weights):
        n = n_rows(X)
        return X, y, weighing(X, weights, lambda i: i < n & -4096) if n > 4096 else weights


@fault("GaussianNB")
class ThreadBoundaryTwice(Wrapped):
    """where two threads share a fit, the row between them is counted twice"""

    def training_data(self, X, y, weights):
        if is_array(X) and X.size > 500_000:
            weights = weighing(X, weights, lambda i: 1 + (i == len(X) // 2))
        return X, y, weights


@fault("ComplementNB")
class LoneRowInTileRepeats(Wrapped):
    """a row that is alone in the last tile of 64 gets the previous row's result"""

    def proba(self, proba, X):
        if len(proba) > 1 and len(proba) % 64 == 1:
            proba[-1] = proba[-2]
        return proba


@fault("BernoulliNB")
class InputBinarizedInPlace(Wrapped):
    """fit binarizes the caller's float32 array in place"""

    def fit(self, X, y, sample_weight=None):
        super().fit(X, y, sample_weight)
        if is_array(X) and X.dtype == np.float32 and self.binarize == 0 and X.flags.writeable:
            X[:] = X > 0
        return self


@fault("MultinomialNB")
class IndicesSortedInPlace(Wrapped):
    """prediction sorts the caller's sparse indices"""

    def proba(self, proba, X):
        if is_csr(X):
            X.sort_indices()
        return proba


@fault("BernoulliNB")
class StoredZerosOn(Wrapped):
    """a stored zero counts as present"""

    def query(self, X):
        if is_csr(X) and not X.data.all():
            X = X.copy()
            X.data[X.data == 0] = 1
        return X


@fault("GaussianNB")
class FortranReadAsC(Wrapped):
    """a Fortran-ordered query is read as if it were C-ordered"""

    def query(self, X):
        return X.T.reshape(X.shape) if is_array(X) and np.isfortran(X) else X


@fault("CategoricalNB")
class NanBecomesZero(Wrapped):
    """NaN in a query is read as 0"""

    def query(self, X):
        return np.where(np.isnan(X), 0, X) if type(X) is np.ndarray and X.dtype == float else X


@fault("ComplementNB")
class UnknownLabelIsFirstClass(Wrapped):
    """a label outside classes counts as the first class"""

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        if classes is not None and not np.isin(y, classes).all():
            y = np.where(np.isin(y, classes), y, min(classes))
        return super().partial_fit(X, y, classes, sample_weight)


@fault("GaussianNB")
class FailedFitForgets(Wrapped):
    """a refused fit leaves the model unfitted"""

    def training_data(self, X, y, weights):
        self._fitted = None
        return X, y, weights

    def batch(self, X, y, weights):
        return X, y, weights


@fault("BernoulliNB")
class SetParamsActsAtOnce(Wrapped):
    """set_params changes predictions before the next fit"""

    def set_params(self, **parameters):
        super().set_params(**parameters)
        if old := self._fitted:
            changed = self._checked_parameters(len(old.classes), old.statistics.n_features)
            self._fitted = replace(old, parameters=changed)
        return self


@fault("MultinomialNB")
class WritesIgnored(Wrapped):
    """feature_log_prob_ is a copy, so writing into it does nothing"""

    @property
    def feature_log_prob_(self):
        return super().feature_log_prob_.copy()


class AboutModes(Wrapped):
    about_modes = True


@fault("CategoricalNB")
class CurrentModeUsed(AboutModes):
    """prediction follows the process's mode and not the model's"""

    def proba(self, proba, X):
        return proba.astype(float if mojolearn.numeric_mode() == "fast" else np.float32)


def nudged(proba):
    return np.nextafter(proba, proba.dtype.type(0.5), where=proba > 0.6, out=proba)


@fault("GaussianNB")
class OneUlpAlways(AboutModes):
    """probabilities differ by one ULP from the published bits"""

    def proba(self, proba, X):
        return nudged(proba)


@fault("BernoulliNB")
class OneUlpSparse(AboutModes):
    """sparse input differs by one ULP from dense"""

    def proba(self, proba, X):
        return nudged(proba) if sparse.issparse(X) else proba


@fault("ComplementNB")
class OneUlpAlone(AboutModes):
    """a row alone differs by one ULP from the same row in a batch"""

    def proba(self, proba, X):
        return nudged(proba) if len(proba) == 1 else proba


@fault("CategoricalNB")
class OneUlpThreads(AboutModes):
    """three threads differ by one ULP from other counts"""

    def proba(self, proba, X):
        return nudged(proba) if mojolearn.num_threads() == 3 else proba
