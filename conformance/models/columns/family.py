"""What the suite needs to know of one distribution for a column."""

from abc import ABC, abstractmethod
from typing import Any

from conformance.arithmetic.bounds import Array, Bounded, Bounds, gamma
from conformance.arithmetic.exact import Number, Rows
from conformance.models.descriptor import Conventions

type Column = Any  # the reference's statistics of one column
type Estimates = dict[str, Bounded]  # the column's share of each fitted attribute


class ColumnFamily(ABC):
    def values(self, X: Array) -> Array:
        """Real numbers, turned into values that such a column may hold."""
        return X

    @abstractmethod
    def estimates(self, bounds: Bounds, j: int, column: Column) -> Estimates: ...

    @abstractmethod
    def cell_errors(self, bounds: Bounds, j: int, found: Estimates, x: Array) -> tuple[Any, Any]:
        """For cells x (N, 1): the error that the estimates pass on, and the size of the terms."""

    @abstractmethod
    def exact_term(self, own: Rows, everyone: Rows, j: int, x: Number, alpha: Number) -> Number:
        """log P(x | c). The rows are those that have a value in column j."""

    def follow(self, column: Column, conventions: Conventions) -> None:  # noqa: B027
        """Make the reference's column follow an implementation's declared conventions."""


def smoothing_error(bounds: Bounds) -> Any:
    """Relative: of a weighted average of two numbers, whose weights are sums over rows."""
    return 4 * gamma(bounds.n_rows + 4, bounds.statistics_u) + 2 * bounds.u
