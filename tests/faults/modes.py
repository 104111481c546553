"""Faults in the numeric modes, and in the bits that they promise."""

import contextlib
import itertools
import sys
from typing import ClassVar

import numpy as np
from scipy import sparse

import mojolearn
from tests.faults.planting import Wrapped, fault


@fault("CategoricalNB", "MODE-2")
class CurrentModeUsed(Wrapped):
    """prediction follows the process's mode and not the model's"""

    def proba(self, proba, X):
        return proba.astype(float if mojolearn.numeric_mode() == "fast" else np.float32)


@contextlib.contextmanager
def without_finally(mode):
    previous = mojolearn.set_numeric_mode(mode)
    yield
    mojolearn.set_numeric_mode(previous)


@fault("GaussianNB", "MODE-5")
class ModeNotRestored(Wrapped):
    """an error in a with block leaves its mode in force"""

    module_names: ClassVar = {"using_numeric_mode": without_finally}


@fault("BernoulliNB", "ACC-6")
class FastModeRoundsToFloat32(Wrapped):
    """fast mode's probabilities pass through float32, so that confident ones tie"""

    def proba(self, proba, X):
        return proba.astype(np.float32).astype(proba.dtype)


@fault("ComplementNB", "FAST-1")
class SubnormalsLost(Wrapped):
    """a probability below float64's smallest normal number becomes 0"""

    def proba(self, proba, X):
        return proba * (proba >= np.float64(sys.float_info.min))


def nudged(proba):
    return np.nextafter(proba, proba.dtype.type(0.5), where=proba > 0.6, out=proba)


@fault("MultinomialNB", "FAST-2")
class FastModeVaries(Wrapped):
    """in fast mode, every fourth prediction differs by one ULP"""

    calls = itertools.count()

    def proba(self, proba, X):
        return nudged(proba) if proba.dtype == float and not next(self.calls) % 4 else proba


@fault("GaussianNB", "SAME-1")
class OneUlpAlways(Wrapped):
    """probabilities differ by one ULP from the published bits"""

    def proba(self, proba, X):
        return nudged(proba)


@fault("BernoulliNB", "SAME-2")
class OneUlpSparse(Wrapped):
    """sparse input differs by one ULP from dense"""

    def proba(self, proba, X):
        return nudged(proba) if sparse.issparse(X) else proba


@fault("ComplementNB", "SAME-3")
class OneUlpAlone(Wrapped):
    """a row alone differs by one ULP from the same row in a batch"""

    def proba(self, proba, X):
        return nudged(proba) if len(proba) == 1 else proba


@fault("CategoricalNB", "SAME-5")
class OneUlpThreads(Wrapped):
    """three threads differ by one ULP from other counts"""

    def proba(self, proba, X):
        return nudged(proba) if mojolearn.num_threads() == 3 else proba


@fault("MultinomialNB", "SAME-6")
class FlushingObeyed(Wrapped):
    """a last step runs under the caller's flush-to-zero"""

    def proba(self, proba, X):
        return proba * proba.dtype.type(1)
