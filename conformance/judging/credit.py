"""Which cases could break a clause. The others measure its quantity, and earn it no credit."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from conformance.matrix.cases import Case
from conformance.models.bernoulli import is_binary


@lru_cache(maxsize=4)
def _class_sizes(case: Case) -> list[int]:
    sizes: list[int] = np.unique_counts(case.data.y).counts.tolist()
    return sizes


def _has_rival_classes(case: Case) -> bool:
    return len(_class_sizes(case)) > 1


def _has_telling_priors(case: Case) -> bool:
    """With classes of one size, learned priors are the uniform ones."""
    return case.weights is not None or len(set(_class_sizes(case))) > 1


# Any case could break a clause that is not here.
CONDITIONS: dict[str, Callable[[Case], bool]] = {
    "BERN-1": lambda case: not is_binary(case.data.X),
    "PRIOR-1": _has_telling_priors,
    "TRAIN-1": lambda case: case.weights is not None,
    "TRAIN-4": lambda case: case.chosen["life"].startswith("refit"),
    "TRAIN-6": lambda case: case.chosen["labels"] != "positions",
    **dict.fromkeys(["PRED-1", "PRED-2", "PRED-3", "PRED-4"], _has_rival_classes),
}


def could_break(clause: str, case: Case) -> bool:
    return clause not in CONDITIONS or CONDITIONS[clause](case)
