"""A property that is computed at first use, and then kept.

On Python 3.11 `functools.cached_property` holds one lock for a whole class, so a child that is
forked while another thread computes one would wait for ever.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Kept = TypeVar("Kept")


class lazy_property(Generic[Kept]):
    def __init__(self, compute: Callable[[Any], Kept]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Kept:
        value = vars(instance)[self.compute.__name__] = self.compute(instance)
        return value
