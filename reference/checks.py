"""Input checks, kept apart from the maths. Each returns the clean value or raises."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference.bayes import Array

MOST_CATEGORIES = 2**26


def require(condition: Any, message: str) -> None:
    if not np.asarray(condition).all():
        raise ValueError(message)


def matrix(X: ArrayLike, n_features: int | None) -> NDArray[Any]:
    """X in its own dtype, since a cast could move a value across a threshold."""
    require(not np.ma.is_masked(np.ma.asarray(X)), "X holds masked values.")
    X = np.asarray(X)
    require(X.dtype.kind in "biuf", "X must be a dense array of real numbers.")
    require(X.ndim == 2 and X.size > 0, "X must be 2-D, with at least one row and one feature.")
    require(n_features in (None, X.shape[1]), f"X has {X.shape[1]} features, not {n_features}.")
    require(np.isfinite(X), "X holds NaN or infinity.")
    return X.astype(np.uint8) if X.dtype == bool else X


def binary(X: NDArray[Any]) -> Array:
    require((X == 0) | (X == 1), "With binarize=None, X may hold only 0 and 1.")
    return X.astype(np.float64)


def counts(X: NDArray[Any]) -> Array:
    require(X >= 0, "Negative values in X.")
    return X.astype(np.float64)


def codes(X: NDArray[Any]) -> Array:
    require(np.floor(X) == X, "Category codes in X must be whole numbers.")
    return counts(X)


def threshold(binarize: float, dtype: np.dtype[Any]) -> float:
    """The threshold as a float of X's own type, or as an exact integer for integer X."""
    require(math.isfinite(binarize), "binarize must be finite.")
    if dtype.kind != "f":
        return int(binarize // 1)
    with np.errstate(over="ignore"):
        rounded: float = dtype.type(binarize)
    return rounded


def labels(y: ArrayLike, n_rows: int, classes: NDArray[Any]) -> NDArray[Any]:
    y = np.ravel(y)
    require(len(y) == n_rows, f"y has {len(y)} labels for {n_rows} rows.")
    require(np.isin(y, classes), "y holds a label that is not in classes.")
    return y


def classes(declared: ArrayLike | None, known: NDArray[Any] | None) -> NDArray[Any]:
    if declared is None:
        if known is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        return known
    unique = np.unique(declared)
    require(known is None or np.array_equal(unique, known), "classes may not change.")
    return unique


def weights(sample_weight: ArrayLike | None, n_rows: int) -> Array:
    values = np.asarray(1.0 if sample_weight is None else sample_weight, dtype=np.float64)
    require(values.shape in [(), (n_rows,)], "sample_weight must hold one weight per row.")
    require(np.isfinite(values) & (values >= 0), "sample_weight must be finite and non-negative.")
    return np.broadcast_to(values, n_rows)


def some_weight(weight: ArrayLike) -> None:
    require(np.any(weight), "Every sample_weight is zero: there is nothing to learn from.")


def learned(fits: ArrayLike) -> None:
    require(fits, "Cannot forget more than was learned.")


def alpha(value: ArrayLike, n_features: int) -> Array:
    values = np.asarray(value, dtype=np.float64)
    require(values.shape in [(), (n_features,)], "alpha must be a number or one per feature.")
    if np.any(values <= 0):
        raise NotImplementedError("alpha must be greater than 0.")
    require(np.isfinite(values), "alpha must be finite.")
    return np.broadcast_to(values, n_features)


def priors(given: ArrayLike | None, n_classes: int, normalised: bool = False) -> Array | None:
    if given is None:
        return None
    values = np.array(given, dtype=np.float64)
    require(values.shape == (n_classes,), "There must be one prior per class.")
    require(np.isfinite(values) & (values >= 0), "Priors must be finite and non-negative.")
    require(values.any(), "Priors may not all be zero.")
    require(not normalised or np.isclose(values.sum(), 1), "Priors must sum to 1.")
    return values


def n_categories(seen: Array, min_categories: ArrayLike | None) -> NDArray[np.int64]:
    least = np.asarray(1 if min_categories is None else min_categories)
    require(least.shape in [(), seen.shape], "min_categories must be a number or one per feature.")
    require(least.dtype.kind in "iu" and least.min() >= 1, "min_categories must be whole, from 1.")
    needed: Array = np.maximum(seen, least)
    require(needed.sum() <= MOST_CATEGORIES, f"The limit is {MOST_CATEGORIES:,} categories.")
    return needed.astype(np.int64)


def var_smoothing(value: float) -> float:
    require(0 <= value < math.inf, "var_smoothing must be finite and non-negative.")
    return value


def variance(values: Array, label: object) -> Array:
    """Below float64's smallest normal number, a variance has lost its digits."""
    zero = values < np.finfo(np.float64).tiny
    require(~zero, f"Feature {zero.argmax()} has zero variance in class {label}.")
    return values


def scores(joint: Array, possible: NDArray[np.bool_]) -> Array:
    """Minus infinity is a score for an impossible class only. For any other, it is overflow."""
    require(possible.any(), "No class has both a positive prior and training data.")
    require(np.isfinite(joint[:, possible]), "The scores overflow float64.")
    return joint
