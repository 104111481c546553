"""The axes of the case matrix that all models share, joined with each model's own."""

from functools import cache
from typing import Any

from conformance.models import MODELS
from conformance.models.descriptor import Axis, Setting
from conformance.specification import FULL

WEIGHTED = Setting(feature="sample_weight")
BATCHED = Setting(feature="partial_fit", clause="TRAIN-2")
LABELS: dict[str, list[Any]] = {
    "from_one": [1, 2, 3],
    "gaps": [10, 70_000, 2],
    "negative": [0, -20, -1],
    "words": ["spam", "ham", "spam, très sûr"],
    "numerals": ["9", "10", "09"],
}
DTYPES = {  # with the data sets that they can hold
    "bool": ["flags"],
    "int8": ["flags", "signed_bytes"],
    "uint8": ["flags", "bytes"],
    "int16": ["bytes"],
    "int32": ["signed_bytes", "heavy"],
    "int64": ["bytes"],
}

# The axes that every model has. Each one's first value is the plain one.
SHARED_AXES: dict[str, Axis] = {
    "weights": {"none": Setting(), "whole": WEIGHTED, "fractional": WEIGHTED}
    | dict.fromkeys(["with_zeros", "magnitudes"], WEIGHTED._replace(least_profile=FULL)),
    "batching": {"fit": Setting()}
    | dict.fromkeys(["even", "uneven", "single_rows", "by_class"], BATCHED),
}
FORGOTTEN = "forgotten"  # one more batching: one fit, then a batch that is learned and forgotten
# These are crossed with nothing. Only the lean cases choose them.
LEAN_AXES: dict[str, Axis] = {
    "life": {"once": Setting()}
    | dict.fromkeys(["refit", "refit_smaller"], Setting(feature="steps", clause="TRAIN-4"))
    | dict.fromkeys(["predicting", "twins"], Setting(feature="steps", clause="STATE-8"))
    | {"continued": Setting(feature="steps", clause="TRAIN-2")},
    "labels": {"positions": Setting()}
    | dict.fromkeys(["from_one", "gaps", "negative"], Setting(feature="labels", clause="IN-4"))
    | dict.fromkeys(["words", "numerals"], Setting(feature="string_labels", clause="IN-4")),
    "dtype": {"float": Setting()} | dict.fromkeys(DTYPES, Setting(feature="dtype", clause="IN-1")),
}


@cache
def axes(model: str) -> dict[str, Axis]:
    """Every value of every axis of a model, in the order of a case's id."""
    own = MODELS[model]
    listed = own.rotating_axes | own.axes | LEAN_AXES | SHARED_AXES
    listed["weights"] = listed["weights"] | {"huge": WEIGHTED}
    if "one fit" in own.traits:
        listed["batching"] = {"fit": Setting()}
    if "forgets" in own.traits:
        forgotten = Setting(least_profile=FULL, feature="forget", clause="FORGET-1")
        listed["batching"] = listed["batching"] | {FORGOTTEN: forgotten}
    return {name: axis | own.extra_settings.get(name, {}) for name, axis in listed.items()}


@cache
def plain_choices(model: str) -> dict[str, str]:
    """For each axis, the value that leaves the defaults as they are."""
    defaults = MODELS[model].defaults.items()
    return {
        name: next(v for v, setting in axis.items() if setting.parameters.items() <= defaults)
        for name, axis in axes(model).items()
    }
