"""Faults in weights, batches and the edges of blocks."""

import numpy as np
from scipy import sparse

from tests.faults.planting import OnReference, Wrapped, fault, is_array, n_rows, weighing


@fault("BernoulliNB", "TRAIN-2")
class BatchWeightsIgnored(Wrapped):
    """partial_fit treats every positive weight as 1"""

    def batch(self, X, y, weights):
        return X, y, None if weights is None else np.sign(weights) + 0 * np.asarray(weights)


@fault("MultinomialNB", "IN-2")
class SparseWeightsIgnored(Wrapped):
    """weights are ignored for sparse X"""

    def training_data(self, X, y, weights):
        return X, y, None if sparse.issparse(X) else weights


@fault("CategoricalNB", "TRAIN-1")
class WeightsRoundedUp(Wrapped):
    """fractional weights are rounded up"""

    def training_data(self, X, y, weights):
        return X, y, None if weights is None else np.ceil(weights)


@fault("ComplementNB", "TRAIN-2")
class SingleRowLost(Wrapped):
    """a later batch of one row is lost"""

    def batch(self, X, y, weights):
        return X, y, 0 if n_rows(X) == 1 and hasattr(self, "classes_") else weights


@fault("GaussianNB", "TRAIN-2")
class FirstBatchTwice(Wrapped):
    """the first batch is counted twice"""

    def batch(self, X, y, weights):
        first = not hasattr(self, "classes_")
        return X, y, 2 * weighing(X, weights, np.ones_like) if first else weights


@fault("BernoulliNB", "TRAIN-2")
class StaleTables(OnReference):
    """tables derived before a batch are used after it"""

    def _start(self, C, D):
        super()._start(C, D)
        self.has_predicted = False

    def _estimate(self):
        if not self.has_predicted:
            super()._estimate()

    def _joint(self, X):
        self.has_predicted = True
        return super()._joint(X)


@fault("MultinomialNB", "TRAIN-3")
class FewerClassesAccepted(Wrapped):
    """a later batch may declare only some of the classes"""

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        is_known = classes is not None and np.isin(classes, getattr(self, "classes_", [])).all()
        return super().partial_fit(X, y, None if is_known else classes, sample_weight)


@fault("MultinomialNB", "TRAIN-4")
class FitAccumulates(Wrapped):
    """a second fit on the same shape adds to the first"""

    def fit(self, X, y, sample_weight=None):
        is_alike = is_array(X) and X.shape[1] == getattr(self, "n_features_in_", 0)
        if is_alike and np.array_equal(np.unique(y), self.classes_):
            return self.partial_fit(X, y, None, sample_weight)
        return super().fit(X, y, sample_weight)


@fault("BernoulliNB", "BERN-3")
class VectorTailDropped(Wrapped):
    """past 64 features, the tail after the last whole vector is not scored"""

    def query(self, X):
        if is_array(X) and X.shape[1] > 64:
            return X * (np.arange(X.shape[1]) < X.shape[1] // 8 * 8)
        return X


@fault("CategoricalNB", "PRED-1")
class ClassTailWrong(Wrapped):
    """a class that is alone in its vector of 16 takes its neighbour's probability"""

    def proba(self, proba, X):
        if proba.shape[1] > 1 and proba.shape[1] % 16 == 1:
            proba[:, -1] = proba[:, -2]
        return proba


@fault("MultinomialNB", "MULT-1")
class LastBlockLost(Wrapped):
    """in a large fit, rows after the last whole block of 4096 are lost"""

    def training_data(self, X, y, weights):
        n = n_rows(X)
        return X, y, weighing(X, weights, lambda i: i < n & -4096) if n > 4096 else weights


@fault("GaussianNB", "TRAIN-1")
class ThreadBoundaryTwice(Wrapped):
    """where two threads share a fit, the row between them is counted twice"""

    def training_data(self, X, y, weights):
        if is_array(X) and X.size > 500_000:
            weights = weighing(X, weights, lambda i: 1 + (i == len(X) // 2))
        return X, y, weights


@fault("ComplementNB", "PRED-1")
class LoneRowInTileRepeats(Wrapped):
    """a row that is alone in the last tile of 64 gets the previous row's result"""

    def proba(self, proba, X):
        if len(proba) > 1 and len(proba) % 64 == 1:
            proba[-1] = proba[-2]
        return proba


@fault("MultinomialNB", "FORGET-1")
class ForgetIgnoresWeights(Wrapped):
    """forget takes back no more than weight 1 of each row"""

    def forget(self, X, y, sample_weight=None):
        return super().forget(X, y, None if sample_weight is None else np.minimum(sample_weight, 1))


@fault("BernoulliNB", "FORGET-1")
class ForgetKeepsTheLastRow(Wrapped):
    """forget leaves the last row of a batch in the counts"""

    def forget(self, X, y, sample_weight=None):
        if n_rows(X) > 1:
            sample_weight = weighing(X, sample_weight, lambda i: i < n_rows(X) - 1)
        return super().forget(X, y, sample_weight)
