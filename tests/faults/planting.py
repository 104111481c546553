"""A fault is a few overridden methods on a correct estimator, offered as a module of its own."""

import os
import types

import numpy as np
from conformance.harness.spec import MODELS
from scipy import sparse

import mojolearn
from mojolearn.inputs.matrix import as_matrix

FAULTS = {}
VARIABLE = "PLANTED_FAULT"  # so that a test's own subprocess plants the same one
CONTROL = "Control"


def fault(model):
    """Register a class of overrides for a model. Its docstring describes the fault."""

    def register(overrides):
        FAULTS[overrides.__name__] = model, overrides
        return overrides

    return register


def planted_classes(module):
    """The estimator classes for this process's fault. The control overrides nothing."""
    name = os.environ[VARIABLE]
    chosen = [(model, Wrapped) for model in MODELS] if name == CONTROL else [FAULTS[name]]
    classes = {}
    for model, overrides in chosen:
        classes[model] = types.new_class(model, (overrides, getattr(mojolearn, model)))
        classes[model].__module__ = module
    return classes


class Wrapped:
    """Hooks around the public methods. Each passes its data through unless overridden."""

    about_modes = False

    def training_data(self, X, y, weights):
        return X, y, weights

    def batch(self, X, y, weights):
        return self.training_data(X, y, weights)

    def query(self, X):
        return X

    def proba(self, proba, X):
        return proba

    def fit(self, X, y, sample_weight=None):
        return super().fit(*self.training_data(X, y, sample_weight))

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        X, y, sample_weight = self.batch(X, y, sample_weight)
        return super().partial_fit(X, y, classes, sample_weight)

    def _predict(self, fitted, X, kind):
        return super()._predict(fitted, self.query(X), kind)

    def predict_proba(self, X):
        return self.proba(super().predict_proba(X), X)


def is_array(X):
    """Faults leave other forms of X alone, so that they are caught for what they claim to be."""
    return type(X) is np.ndarray and X.ndim == 2 and X.size and np.isfinite(X).all()


def is_csr(X):
    return sparse.issparse(X) and X.format == "csr"


def n_rows(X):
    return as_matrix(X).shape[0]


def weighing(X, weights, keep):
    """The weights with some rows at 0."""
    return keep(np.arange(n_rows(X))) * (1.0 if weights is None else np.asarray(weights))
