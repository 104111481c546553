"""What a subject does not support. A result writes each as `Model: feature (reason)`."""

from collections import defaultdict
from collections.abc import Iterable

from conformance.models import MODELS


def without_reason(lack: str) -> str:
    return lack.partition(" (")[0]


def by_model(lacks: Iterable[str]) -> dict[str, list[str]]:
    """The features by model, in alphabetical order. What concerns no one model is under ""."""
    found = defaultdict(list)
    for lack in lacks:
        model, _, feature = lack.partition(": ")
        if model not in MODELS or not feature:
            model, feature = "", lack
        found[model].append(feature)
    return dict(sorted(found.items()))
