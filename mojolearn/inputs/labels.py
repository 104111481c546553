"""y -> sorted classes, and each row's index among them."""

import numbers
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from mojolearn.inputs.arrays import AnyArray, refuse_masked
from mojolearn.inputs.distinct import in_long_text
from mojolearn.kernels import threads
from mojolearn.kernels.read.integer_labels import TABLE_SIZE, offsets_from

type Labels = AnyArray
Codes = NDArray[np.int32]

FEW = 32
PLAIN_KINDS, PLAIN_TYPES = "biuUO", {str, int, bool, np.str_, np.int64, np.bool_}
NEW_CLASS = "To add a class, fit a model on its rows and join the two with mojolearn.merge."


def encode(y: ArrayLike, n_rows: int | None, name: str = "y") -> tuple[Labels, Codes]:
    """The sorted distinct labels, and each row's index among them."""
    if (title := getattr(y, "name", None)) and isinstance(title, str) and title != name:
        name = f"{name} (column {title!r})"
    if (text := in_long_text(y)) and n_rows in (None, len(text.codes)):
        classes, codes = _encode_objects(np.array(text.values[:-1], object), name)
        return classes, codes.take(text.codes)
    labels = as_vector(y, name)
    if n_rows not in (None, len(labels)):
        raise ValueError(
            f"Found inconsistent numbers of samples: {n_rows} in X and {len(labels)} in {name}."
        )
    if not len(labels):
        raise ValueError(f"{name} is empty.")
    if labels.dtype.kind in "OT":
        return _encode_objects(labels, name)
    if labels.dtype.kind in "biuf":
        return _encode_numbers(labels, name)
    if labels.dtype.kind not in "USMm" or (labels.dtype.kind in "Mm" and np.isnat(labels).any()):
        raise ValueError(f"Unknown label type: {name} holds NaT or is of type {labels.dtype}.")
    return _encode_by_search(labels)


def positions(labels: Labels, classes: Labels) -> Codes:
    """Each label's index in `classes`, or -1. Python compares 2**53 + 1 with a float exactly."""
    if kind_of(labels) != kind_of(classes):
        return np.full(len(labels), -1, np.int32)
    if classes.dtype.kind in "Mm":  # equal times are equal in any unit
        unit = np.result_type(labels, classes)
        labels, classes = labels.astype(unit), classes.astype(unit)
    index = {label: i for i, label in enumerate(classes.tolist())}
    return np.array([index.get(label, -1) for label in labels.tolist()], np.int32)


def are_same(first: Labels, second: Labels) -> bool:
    return len(first) == len(second) and bool(positions(first, second).min() >= 0)


def encode_among(classes: Labels, y: ArrayLike, n_rows: int) -> Codes:
    if len(few := _few_plain_labels(y)) == n_rows and classes.dtype.kind in PLAIN_KINDS:
        known = classes.tolist()
        if len(indices := [known.index(label) for label in few if label in known]) == n_rows:
            return np.array(indices, np.int32)
    present, codes = encode(y, n_rows)
    found = positions(present, classes)
    if found.min() < 0:
        raise ValueError(
            f"The target label(s) {present[found < 0]} in y do not exist in the initial "
            f"classes {classes}. {NEW_CLASS}"
        )
    return codes if len(present) == len(classes) else found.take(codes)


def require_unchanged(classes: Labels, declared: ArrayLike) -> None:
    if classes.dtype.kind in PLAIN_KINDS and _few_plain_labels(declared) == classes.tolist():
        return
    if not are_same(declared := encode(declared, None, "classes")[0], classes):
        raise ValueError(
            f"classes={declared} is not the same as on last call to partial_fit, which was "
            f"{classes}. {NEW_CLASS}"
        )


def _few_plain_labels(y: object) -> list[object]:
    """The labels, if Python compares them sooner than NumPy would. Otherwise none."""
    if type(y) is np.ndarray and y.ndim == 1 and len(y) <= FEW and y.dtype.kind in PLAIN_KINDS:
        y = y.tolist()
    return y if type(y) is list and len(y) <= FEW and PLAIN_TYPES.issuperset(map(type, y)) else []


def kind_of(classes: Labels) -> str:
    """Labels of different kinds are never equal, so mixing them is a mistake."""
    kinds = {"U": "strings", "O": "strings", "S": "bytes", "M": "dates", "m": "durations"}
    return kinds.get(classes.dtype.kind, "numbers")


def as_vector(y: ArrayLike, name: str) -> Labels:
    if type(y) is np.ndarray and y.ndim == 1:
        return y
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    refuse_masked(y, name)
    labels = np.asarray(y)
    if labels.dtype.kind in "Uf" and isinstance(y, list | tuple):
        # NumPy would turn the NaN in ["a", nan] into a string, and round [2**63 + 1, 1].
        originals = np.array(y, dtype=object)
        expected = str if labels.dtype.kind == "U" else float | np.floating
        if not all(issubclass(kind, expected) for kind in set(map(type, originals.ravel()))):
            labels = originals
    if labels.ndim == 1:
        return labels
    if labels.shape[1:] != (1,):
        raise ValueError(f"{name} should be a 1d array, got an array of shape {labels.shape}.")
    column_or_1d(np.empty((1, 1)), warn=True)  # for scikit-learn's own warning
    return labels[:, 0]


def _encode_numbers(labels: Labels, name: str) -> tuple[Labels, Codes]:
    if labels.dtype.kind == "f":
        whole = np.isfinite(labels) & (labels == np.floor(labels))
        if not whole.all():
            row = int(whole.argmin())
            kind = "continuous" if np.isfinite(labels[row]) else "NaN or infinity"
            raise ValueError(f"Unknown label type: {kind}. {name} has {labels[row]} at row {row}.")
    lowest = int(labels[:: 1 + (len(labels) >> 10)].min())  # nearly always the true lowest
    found = _encode_by_table(labels, lowest) or _encode_by_table(labels, int(labels.min()))
    return found or _encode_by_search(labels)


def _encode_by_table(labels: Labels, lowest: int) -> tuple[Labels, Codes] | None:
    may_not_fit = labels.dtype.kind in "uf"
    if abs(lowest) >= 2**62 or (may_not_fit and np.abs(labels).max().item() >= 2**62):
        return None
    codes, seen = np.empty(len(labels), np.int32), np.zeros(TABLE_SIZE, bool)
    fill = partial(offsets_from, lowest, np.require(labels, np.int64, ["C", "A"]), codes, seen)
    if threads.sum_over_rows(fill, len(labels), work=2 * len(labels)):
        return None
    (offsets,) = seen.nonzero()
    if offsets[-1] >= len(offsets):
        codes = (seen.cumsum(dtype=np.int32) - 1).take(codes)
    return (offsets + lowest).astype(labels.dtype.newbyteorder("=")), codes


def _encode_by_search(labels: Labels) -> tuple[Labels, Codes]:
    """Guess the classes from a sample, since searching a few is much quicker than sorting all."""
    classes = np.unique(labels[:: max(1, len(labels) >> 10)])
    codes = classes.searchsorted(labels)
    missed = classes.take(codes, mode="clip") != labels
    if missed.any():
        classes = np.union1d(classes, labels[missed])
        codes = classes.searchsorted(labels)
    return classes, codes.astype(np.int32)


def _encode_objects(labels: Labels, name: str) -> tuple[Labels, Codes]:
    values = labels.tolist()
    distinct = set(values)
    if all(isinstance(label, str) for label in distinct):
        index = {label: i for i, label in enumerate(sorted(distinct))}
        codes = np.fromiter(map(index.__getitem__, values), np.int32, len(values))
        return np.array(list(index), dtype=object), codes
    has_strings = any(isinstance(label, str) for label in distinct)
    expected = str if has_strings else numbers.Real | np.bool_
    for row, label in enumerate(values):
        if not isinstance(label, expected):
            raise ValueError(
                f"Unknown label type: {name} has {label!r} at row {row}. Labels must be all "
                "strings or all whole numbers, with none missing."
            )
    numeric = np.array(values)
    integers = (int(label) for label in distinct if isinstance(label, numbers.Integral))
    if numeric.dtype.kind in "fO" and any(abs(label) > 2**53 for label in integers):
        whole = all(isinstance(label, numbers.Integral) for label in distinct)
        if not (whole and min(distinct) >= 0 and max(distinct) < 2**64):
            raise ValueError(f"Unknown label type: no 64-bit type holds all of {name} exactly.")
        numeric = np.array(values, np.uint64)
    if numeric.dtype == object:
        raise ValueError(f"Unknown label type: {name} must hold strings, integers or floats.")
    return _encode_numbers(numeric, name)
