"""Faults in reading, checking and leaving alone what the caller gives."""

import numpy as np
import pandas as pd

from tests.faults.planting import Wrapped, fault, is_array, is_csr, is_floats


@fault("BernoulliNB", "BERN-4")
class NarrowedBeforeThreshold(Wrapped):
    """float64 X is cast to float32 before the threshold"""

    def query(self, X):
        return X.astype(np.float32) if is_array(X) and abs(X).max() < 1e38 else X

    def training_data(self, X, y, weights):
        return self.query(X), y, weights


@fault("BernoulliNB", "IN-5")
class InputBinarizedInPlace(Wrapped):
    """fit binarizes the caller's float32 array in place"""

    def fit(self, X, y, sample_weight=None):
        super().fit(X, y, sample_weight)
        if is_array(X) and X.dtype == np.float32 and self.binarize == 0 and X.flags.writeable:
            X[:] = X > 0
        return self


@fault("MultinomialNB", "IN-5")
class TinyValuesTidiedInPlace(Wrapped):
    """training sets values below 1e-30 to 0 in the caller's array"""

    def training_data(self, X, y, weights):
        if is_floats(X) and X.flags.writeable:
            X[(0 < X) & (X < 1e-30)] = 0
        return X, y, weights


@fault("CategoricalNB", "IN-5")
class UnknownCodesTidiedInPlace(Wrapped):
    """prediction lowers the caller's unknown codes to the first unknown one"""

    def proba(self, proba, X):
        if is_floats(X) and X.flags.writeable:
            np.minimum(X, self.n_categories_, out=X)
        return proba


@fault("ComplementNB", "IN-5")
class ClassesSortedInPlace(Wrapped):
    """partial_fit sorts the caller's array of classes"""

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        if type(classes) is np.ndarray and classes.flags.writeable:
            classes.sort()
        return super().partial_fit(X, y, classes, sample_weight)


@fault("MultinomialNB", "IN-5")
class IndicesSortedInPlace(Wrapped):
    """prediction sorts the caller's sparse indices"""

    def proba(self, proba, X):
        if is_csr(X):
            X.sort_indices()
        return proba


@fault("BernoulliNB", "IN-2")
class StoredZerosOn(Wrapped):
    """a stored zero counts as present"""

    def query(self, X):
        if is_csr(X) and not X.data.all():
            X = X.copy()
            X.data[X.data == 0] = 1
        return X


@fault("GaussianNB", "IN-1")
class FortranReadAsC(Wrapped):
    """a Fortran-ordered query is read as if it were C-ordered"""

    def query(self, X):
        return X.T.reshape(X.shape) if is_array(X) and np.isfortran(X) else X


@fault("GaussianNB", "IN-1")
class UnsignedReadAsSigned(Wrapped):
    """uint8 is read as int8"""

    def training_data(self, X, y, weights):
        return X.view(np.int8) if is_array(X) and X.dtype == np.uint8 else X, y, weights


@fault("MultinomialNB", "IN-6")
class TrueReadAsItsByte(Wrapped):
    """a bool is read as the byte that stores it"""

    def training_data(self, X, y, weights):
        return X.view(np.uint8) if is_array(X) and X.dtype == bool else X, y, weights


@fault("MultinomialNB", "IN-4")
class LabelsAlignedByIndex(Wrapped):
    """a Series of labels is put in the order of its index"""

    def training_data(self, X, y, weights):
        return X, y.sort_index() if isinstance(y, pd.Series) else y, weights


@fault("CategoricalNB", "ERR-1")
class NanBecomesZero(Wrapped):
    """NaN in a query is read as 0"""

    def query(self, X):
        return np.where(np.isnan(X), 0, X) if type(X) is np.ndarray and X.dtype == float else X


@fault("CategoricalNB", "ERR-2")
class FractionalCodesTruncated(Wrapped):
    """a fractional code is truncated"""

    def training_data(self, X, y, weights):
        return np.trunc(X) if is_floats(X) else X, y, weights


@fault("ComplementNB", "ERR-3")
class UnknownLabelIsFirstClass(Wrapped):
    """a label outside classes counts as the first class"""

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        if classes is not None and not np.isin(y, classes).all():
            y = np.where(np.isin(y, classes), y, min(classes))
        return super().partial_fit(X, y, classes, sample_weight)


@fault("GaussianNB", "ERR-4")
class OnlyTotalWeightsChecked(Wrapped):
    """a negative weight is accepted if its class's total is positive"""

    def training_data(self, X, y, weights):
        if type(weights) is list and is_array(X) and len(weights) == len(y):
            weights = np.abs(weights) if np.bincount(y, weights).min() > 0 else weights
        return X, y, weights


@fault("MultinomialNB", "ERR-9")
class SparseBatchUnchecked(Wrapped):
    """a sparse batch is not held to the limit on weights"""

    def batch(self, X, y, weights):
        return X, y, np.minimum(weights, 1e6) if is_csr(X) and weights is not None else weights


@fault("BernoulliNB", "BERN-7")
class MissingLabelsUnexplained(Wrapped):
    """fit_transform without y raises an error that does not name y"""

    def fit_transform(self, X, y=None, **fit_params):
        if y is None:
            raise ValueError("Expected an array.")
        return super().fit_transform(X, y, **fit_params)
