"""Hand out arrays and lists that nobody can change. Training copies an array that is read-only."""

from typing import Any, NoReturn

import numpy as np


def read_only(value: Any) -> Any:
    if isinstance(value, list):
        return ReadOnlyList(map(read_only, value))
    if isinstance(value, np.ndarray):
        if isinstance(value.base, np.ndarray) and value.base.flags.owndata:
            value.base.flags.writeable = False
        value.flags.writeable = False
        return value.view()  # a view's flag cannot be switched back on
    return value


class ReadOnlyList(list[object]):
    """A list, as scikit-learn has, whose items cannot be replaced. A copy is an ordinary list."""

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError("A fitted attribute is read-only.")

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[type, tuple[list[object]]]:
        return list, (list(self),)
