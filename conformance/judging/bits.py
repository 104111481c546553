"""Everything that a fitted model shows, as bytes, for tests that ask for the same bits."""

from typing import Any

import numpy as np

from conformance.models import MODELS


def snapshot(estimator: Any, queries: Any) -> dict[str, bytes]:
    found = {}
    for name in MODELS[type(estimator).__name__].quantities:
        if name != "score" and hasattr(estimator, name):
            value = getattr(estimator, name)
            value = value if name.endswith("_") else value(queries)
            array = np.hstack(value) if isinstance(value, list | tuple) else np.asarray(value)
            as_text = array.dtype.kind != "f"  # the width of an integer depends on the platform
            found[name] = repr(array.tolist()).encode() if as_text else array.tobytes()
    return found


def require_same_bits(first: dict[str, Any], second: dict[str, Any]) -> None:
    if differing := [name for name in first | second if first.get(name) != second.get(name)]:
        raise AssertionError(f"The bits differ in {', '.join(differing)}.")
