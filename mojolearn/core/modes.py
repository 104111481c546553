"""The numeric mode in which new models are fitted."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

MODES = ("fast", "identical")


@dataclass(eq=False)
class _Choice:
    mode: str | None


# The process's own choice, then one for each open `with` block. Each block removes its own, so
# blocks in different threads may end in any order.
_choices = [_Choice(None)]


def numeric_mode() -> str:
    """Return the mode in which new models are fitted.

    It is the one chosen with `set_numeric_mode` or `using_numeric_mode`, else
    ``MOJOLEARN_NUMERIC_MODE``, else ``"fast"``.
    """
    if chosen := _choices[-1].mode:
        return chosen
    starting = os.environ.get("MOJOLEARN_NUMERIC_MODE") or "fast"
    return checked_mode(starting, "MOJOLEARN_NUMERIC_MODE")


def set_numeric_mode(mode: str) -> str:
    """Set the mode in which new models are fitted. Fitted models keep theirs.

    Parameters
    ----------
    mode : {"fast", "identical"}
        ``"fast"`` gives float64 results. ``"identical"`` gives float32 results, with the same
        bits on any CPU and for any thread count, layout or query batching.

    Returns
    -------
    str
        The previous mode.
    """
    previous, _choices[-1].mode = numeric_mode(), checked_mode(mode, "The numeric mode")
    return previous


@contextmanager
def using_numeric_mode(mode: str) -> Iterator[None]:
    """Fit the models of a ``with`` block in this mode, which they keep afterwards.

    Like `set_numeric_mode` it holds for every thread, and so for a parallel search.

    Examples
    --------
    >>> from mojolearn import BernoulliNB
    >>> with using_numeric_mode("identical"):
    ...     model = BernoulliNB().fit([[0], [1]], ["ham", "spam"])
    >>> model.numeric_mode_
    'identical'
    """
    choice = _Choice(checked_mode(mode, "The numeric mode"))
    _choices.append(choice)
    try:
        yield
    finally:
        _choices.remove(choice)


def checked_mode(mode: object, name: str) -> str:
    if not isinstance(mode, str) or mode not in MODES:
        raise ValueError(f"{name} must be 'fast' or 'identical'; got {mode!r}.")
    return str(mode)
