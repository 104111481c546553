"""P(c): given, learned from the weight of each class, or uniform."""

import math
from dataclasses import dataclass

import numpy as np

from mojolearn.engine import log, row_sums
from mojolearn.inputs.arrays import FloatArray

PRIOR_PARAMETERS = ("class_prior", "priors")  # the only ones whose shape depends on the classes


@dataclass(frozen=True)
class Prior:
    given: FloatArray | None
    is_learned: bool = True

    def _shares(self, class_count: FloatArray) -> FloatArray:
        return (
            class_count
            if self.is_learned and np.count_nonzero(class_count)
            else np.ones(len(class_count))
        )

    def probabilities(self, class_count: FloatArray) -> FloatArray:
        shares = self._shares(class_count)
        return shares / row_sums(shares).item() if self.given is None else self.given

    def logs(self, class_count: FloatArray) -> FloatArray:
        if self.given is not None:
            return log(self.given)
        shares = self._shares(class_count).tolist()
        logs = log([*shares, math.fsum(shares)])  # in one call: a live filter asks for each message
        return logs[:-1] - float(logs[-1])

    def scores(self, class_count: FloatArray) -> FloatArray:
        """What it adds to each class's score. Minus infinity makes a class impossible."""
        return self.logs(class_count)


class UnusedPrior(Prior):
    """Reported, but not part of the score."""

    def scores(self, class_count: FloatArray) -> FloatArray:
        return np.zeros(len(class_count))


class PriorOfSeenClasses(Prior):
    """For distributions that can say nothing of a class without data."""

    def scores(self, class_count: FloatArray) -> FloatArray:
        shares = self.probabilities(class_count) * (class_count > 0)
        if not shares.any():
            raise ValueError("No class has both a positive prior and training data.")
        return log(shares)
