"""What all statistics can do."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray

MOST_CELLS = 2**30
type Plain = dict[str, Any]  # built-in values and arrays, as they are stored


class KindsDifferError(Exception):
    """Its arguments are a column's position and its two kinds. The fitted model has its name."""


@dataclass
class Statistics(ABC):
    class_count: FloatArray

    @property
    @abstractmethod
    def n_features(self) -> int: ...

    @abstractmethod
    def is_finite(self) -> bool: ...

    @abstractmethod
    def to_plain(self) -> Plain: ...

    @classmethod
    @abstractmethod
    def from_plain(cls, plain: Plain, n_classes: int, n_features: int) -> Self:
        """Statistics from outside, with every shape checked since kernels will trust them."""


class Additive(Statistics):
    """Statistics of several batches are the sum of each batch's own."""

    @classmethod
    @abstractmethod
    def empty(cls, n_classes: int, n_features: int) -> Self: ...

    @abstractmethod
    def absorb(self, other: Self, labels: IntArray) -> None:
        """Add the other's class c to class labels[c]."""

    def make_room_for(self, *others: Self) -> None:
        """Grow to hold whatever the others hold."""

    def blank(self) -> Self:
        blank = self.empty(len(self.class_count), self.n_features)
        blank.make_room_for(self)
        return blank


def zero_table(n_classes: int, width: int) -> FloatArray:
    if n_classes * width > MOST_CELLS:
        raise ValueError(
            f"The model would hold {n_classes:,} classes x {width:,} features or categories. "
            f"The limit is {MOST_CELLS:,} (8 GiB of statistics)."
        )
    return np.zeros((n_classes, width))


def stored_array(values: ArrayLike, *shape: int, dtype: type = np.float64) -> AnyArray:
    """An array from outside, as a kernel needs it. It is read-only, so training copies it."""
    array: AnyArray = np.require(values, dtype, ["C", "A", "E"]).view()
    require_match(array.shape == shape)
    array.flags.writeable = False
    return array


def require_match(matches: object) -> None:
    if not matches:
        raise ValueError("The model's statistics do not match its classes and features.")


def have_finite_sums(*arrays: FloatArray) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return all(math.isfinite(array.sum()) for array in arrays)
