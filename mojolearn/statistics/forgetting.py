"""Take counts back without leaving rounding behind.

Sums of fractions are rounded as they grow, so a count less all that was added to it is rarely 0.
Beside a tiny alpha, that trace would look like a real count. A remainder no larger than rounding
can explain is therefore set to 0, and one further below 0 means that it was never learned.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.statistics.additive import Plain, stored_array

UNKNOWN_ROWS = 2**20  # assumed of statistics that do not say how many rows they have seen


class OverdrawnError(Exception):
    """Its arguments are a class and a feature (None for the class's own weight), as indices."""


@dataclass
class History:
    """What bounds the rounding in a model's counts."""

    n_rows: int = 0  # learned or forgotten; each rounded a count at most twice
    forgotten: FloatArray | None = None  # for each class, the most that any count has lost

    def absorb(self, other: Self, labels: IntArray, n_classes: int) -> None:
        self.n_rows += other.n_rows
        if other.forgotten is not None:
            lost = np.zeros(n_classes)
            lost[labels] = other.forgotten
            self.forgotten = lost if self.forgotten is None else self.forgotten + lost

    def after(self, n_rows: int, largest: FloatArray) -> History:
        """The history after forgetting rows that take at most so much from any count of a class."""
        return History(
            self.n_rows + n_rows, largest + (0 if self.forgotten is None else self.forgotten)
        )

    def rounding(
        self,
        counts: FloatArray,
    ) -> FloatArray:
        """How far off each of these (classes, columns) counts can be."""
        assert self.forgotten is not None
        peak = counts + self.forgotten[:, None]  # no count was ever larger
        bound = (self.n_rows + 2) * 2.0**-52 * peak
        return np.where(peak < 2**53, np.minimum(bound, 0.5), bound)  # whole counts are exact

    def to_plain(self) -> Plain:
        return {"n_rows": self.n_rows, "forgotten": self.forgotten}

    @classmethod
    def from_plain(cls, plain: Plain | None, n_classes: int) -> Self:
        if plain is None:
            return cls(UNKNOWN_ROWS)
        forgotten = plain["forgotten"]
        return cls(
            int(plain["n_rows"]), None if forgotten is None else stored_array(forgotten, n_classes)
        )


def settled(
    remainder: FloatArray, rounding: FloatArray, features: IntArray | list[None]
) -> FloatArray:
    """The remainder without what is only rounding. It must not be negative beyond that."""
    remainder = np.where(abs(remainder) <= rounding, 0.0, remainder)
    if not (remainder >= 0).all():
        c, k = np.argwhere(~(remainder >= 0))[0]
        raise OverdrawnError(c, features[k])
    return remainder
