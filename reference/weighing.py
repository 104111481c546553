"""How far to believe each term of `WeightedNB`. The weights w in [0, 2] and the offsets b minimise

    sum over rows of -log P(label | row)  +  a penalty on each weight  +  sum of b_c**2 / 2

where every row is scored as if it had been left out of the counts. Otherwise the term that best
memorises the training rows would win.
"""

from typing import NamedTuple

import numpy as np

from reference import newton
from reference.bayes import Array, log_posterior, log_prior

LARGEST_WEIGHT = 2.0
DOUBTFUL = 1.0  # nats of evidence, at which a column is as likely noise as not


class Penalty(NamedTuple):
    """pull * (w - centre)**2 / 2 + price * w"""

    pull: float
    centre: float = 0.0
    price: float = 0.0


OF_OFFSET = Penalty(pull=1)
OF_PAIR = Penalty(pull=8)  # a pair was chosen on these very rows, so it starts from nothing


def of_column(evidence: float, counts: Array, terms: Array) -> Penalty:
    """A column is drawn to 1/2 as far as it is believed, and otherwise pays for any weight.

    The price is set by how much the column's terms (C, K) vary among the classes of its rows.
    """
    belief = (1 + np.tanh((evidence - DOUBTFUL) / 4)) / 2
    mean = (counts * terms).sum(axis=0) / np.maximum(counts.sum(axis=0), 1e-300)
    spread = np.sqrt((counts * (terms - mean) ** 2).sum())
    return Penalty(pull=3, centre=belief / 2, price=(1 - belief) * spread / 2)


class Weighing:
    """`slopes` (N, C, K) is what each weight, and then each offset, multiplies in each score."""

    def __init__(self, slopes: Array, W: Array, penalties: list[Penalty]) -> None:
        self.slopes, self.W, C = slopes, W, W.shape[1]
        self.pull, self.centre, self.price = np.array([*penalties, *[OF_OFFSET] * C], float).T
        low, high = np.repeat([[0, -np.inf], [LARGEST_WEIGHT, np.inf]], [len(penalties), C], axis=1)
        self.point = newton.minimum(self.loss, self._derivatives, self.centre, low, high)

    def log_p(self, point: Array) -> Array:
        """log P(c | row) for the training rows, each left out of its own counts: (N, C)."""
        return log_posterior(log_prior(self.W.sum(axis=0)) + self.slopes @ point)

    def loss(self, point: Array) -> float:
        log_loss = -self.W[self.W > 0] @ self.log_p(point)[self.W > 0]
        return float(log_loss + self.pull @ (point - self.centre) ** 2 / 2 + self.price @ point)

    def _derivatives(self, point: Array) -> tuple[Array, Array]:
        gradient, curvature = newton.of_log_loss(np.exp(self.log_p(point)), self.W, self.slopes)
        gradient += self.pull * (point - self.centre) + self.price
        return gradient, curvature + np.diag(self.pull)
