"""The process's default numeric mode."""

import os

MODES = ("identical", "fast")

_chosen: str | None = None


def numeric_mode() -> str:
    """Return the mode in which new models are fitted.

    It is the value given to `set_numeric_mode`, else ``MOJOLEARN_NUMERIC_MODE``, else
    ``"identical"``.
    """
    starting = os.environ.get("MOJOLEARN_NUMERIC_MODE") or "identical"
    return _chosen or checked_mode(starting, "MOJOLEARN_NUMERIC_MODE")


def set_numeric_mode(mode: str) -> str:
    """Set the mode in which new models are fitted. Fitted models keep theirs.

    Parameters
    ----------
    mode : {"identical", "fast"}
        ``"identical"`` gives float32 probabilities, with the same bits on any CPU and for any
        thread count, layout or query batching. ``"fast"`` gives float64 probabilities.

    Returns
    -------
    str
        The previous mode.
    """
    global _chosen
    previous, _chosen = numeric_mode(), checked_mode(mode, "The numeric mode")
    return previous


def checked_mode(mode: object, name: str) -> str:
    if not isinstance(mode, str) or mode not in MODES:
        raise ValueError(f"{name} must be 'identical' or 'fast'; got {mode!r}.")
    return str(mode)
