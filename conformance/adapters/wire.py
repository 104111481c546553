"""Python objects as single lines, between two environments whose NumPy may differ."""

import base64
import io
import pickle
from typing import Any

import numpy as np


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """NumPy's own pickles name private modules, which move between its versions."""
        if isinstance(value, np.ndarray):
            plain = value.astype(str) if value.dtype.hasobject else value
            return np.ndarray, (plain.shape, plain.dtype.str, bytearray(plain.tobytes()))
        if isinstance(value, np.generic):
            return type(value), (value.item(),)
        return NotImplemented


def encode(value: object) -> bytes:
    content = io.BytesIO()
    _Pickler(content, protocol=5).dump(value)
    return base64.b64encode(content.getbuffer())


def decode(line: bytes) -> Any:
    return pickle.loads(base64.b64decode(line))
