"""Faults that end or stall the process. Each must be one named result of a run that goes on."""

import ctypes
import os
import sys
import threading

from tests.faults.planting import OnReference, fault


@fault("MultinomialNB", "TRAIN-4", "crash")
class ReadsPastAVector(OnReference):
    """training on 17 features reads memory that is not there"""

    def _count(self, X, W):
        if X.shape[1] == 17:
            ctypes.string_at(0)
        super()._count(X, W)


@fault("GaussianNB", "TRAIN-2", "crash")
class AbortsOnOneRow(OnReference):
    """a batch of one row fails an assertion in native code"""

    def _count(self, X, W):
        if len(X) == 1:
            print("assertion failed: n > 1", file=sys.stderr)
            os.abort()
        super()._count(X, W)


@fault("BernoulliNB", "ERR-4", "crash")
class ExitsQuietly(OnReference):
    """a negative weight ends the process with status 0"""

    def fit(self, X, y, sample_weight=None):
        if sample_weight is not None and min(sample_weight) < 0:
            sys.exit(0)
        return super().fit(X, y, sample_weight)


@fault("CategoricalNB", "TRAIN-4", "timeout")
class WaitsForASecondClass(OnReference):
    """training on one class never ends"""

    def _start(self, C, D):
        if C == 1:
            threading.Event().wait()
        super()._start(C, D)
