"""A fault is a few overridden methods on a correct estimator, offered as a module of its own.

It is planted on mojolearn's public methods, or on the reference's four hooks.
"""

import contextlib
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.metaestimators import available_if

FAULTS = {}
VARIABLE = "PLANTED_FAULT"  # so that a child process plants the same one


class Fault(NamedTuple):
    model: str
    clause: str  # the one that must catch it ...
    kind: str  # ... as this kind of failure, so that a fault which merely breaks does not score
    overrides: type  # its docstring describes the fault


def fault(model, clause, kind="wrong"):
    def register(overrides):
        FAULTS[overrides.__name__] = Fault(model, clause, kind, overrides)
        return overrides

    return register


class OnReference:
    """Its subclasses override the reference's hooks."""


class Wrapped:
    """Hooks around mojolearn's public methods. Each passes its data through unless overridden."""

    def trained_with(self):
        """Parameters that training uses in place of the estimator's own."""
        return {}

    def training_data(self, X, y, weights):
        return X, y, weights

    def batch(self, X, y, weights):
        return self.training_data(X, y, weights)

    def query(self, X):
        return X

    def proba(self, proba, X):
        return proba

    @contextlib.contextmanager
    def training(self):
        changed = self.trained_with()
        kept = {name: getattr(self, name) for name in changed}
        vars(self).update(changed)
        try:
            yield
        finally:
            vars(self).update(kept)

    def fit(self, X, y, sample_weight=None):
        with self.training():
            return super().fit(*self.training_data(X, y, sample_weight))

    @available_if(lambda self: hasattr(super(), "partial_fit"))  # not WeightedNB
    def partial_fit(self, X, y, classes=None, sample_weight=None):
        X, y, sample_weight = self.batch(X, y, sample_weight)
        with self.training():
            return super().partial_fit(X, y, classes, sample_weight)

    def predict(self, X):
        return super().predict(self.query(X))

    def predict_proba(self, X):
        return self.proba(super().predict_proba(self.query(X)), X)

    def predict_log_proba(self, X):
        return super().predict_log_proba(self.query(X))

    def predict_joint_log_proba(self, X):
        return super().predict_joint_log_proba(self.query(X))


def is_array(X):
    """Faults leave other forms of X alone, so that they are caught for what they claim to be."""
    is_real = type(X) is np.ndarray and X.dtype.kind in "biuf"
    return is_real and X.ndim == 2 and X.size and np.isfinite(X).all()


def is_floats(X):
    return is_array(X) and X.dtype.kind == "f"


def is_csr(X):
    return sparse.issparse(X) and X.format == "csr"


def is_positive(alpha):
    return np.asarray(alpha).dtype.kind in "if" and np.all(np.greater(alpha, 0))


def n_rows(X):
    return X.shape[0] if hasattr(X, "shape") else len(X)


def weighing(X, weights, factor):
    """The weights, each times a function of its row's number."""
    return factor(np.arange(n_rows(X))) * (1.0 if weights is None else np.asarray(weights))


def softmax(joint):
    with np.errstate(invalid="ignore"):
        odds = np.exp(joint - joint.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
