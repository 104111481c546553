"""sample_weight -> finite, non-negative float64."""

from typing import Any

import numpy as np

from mojolearn.inputs.arrays import FloatArray
from mojolearn.inputs.parameters import real_array


def checked_weights(sample_weight: Any, n_rows: int) -> FloatArray | None:
    if sample_weight is None:
        return None
    if getattr(sample_weight, "hasnans", False):  # NaN for pandas' NA, so that its row is named
        sample_weight = sample_weight.to_numpy(object, na_value=np.nan)
    weights = real_array(sample_weight, "sample_weight")
    if weights.shape not in [(), (n_rows,)]:
        raise ValueError(f"sample_weight has shape {weights.shape}, expected ({n_rows},).")
    weights = np.require(weights if weights.ndim else np.full(n_rows, weights), None, ["C", "A"])
    if not (weights.min() >= 0 and weights.max() < np.inf):
        row = np.argmin(np.isfinite(weights) & (weights >= 0))
        raise ValueError(
            f"sample_weight must be finite and non-negative; it has {weights[row]} at row {row}."
            + " To take back rows that were learned, use forget." * bool(weights[row] < 0)
        )
    return weights


def require_some_weight(weights: FloatArray | None) -> None:
    if weights is not None and not weights.any():
        raise ValueError("Every sample_weight is zero, so there is nothing to learn from or score.")
