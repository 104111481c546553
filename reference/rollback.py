"""Keep a refused batch from leaving a model half trained. There is no maths here."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def all_or_nothing(model: object) -> Iterator[None]:
    """If the block raises, the model is put back as it was."""
    before = vars(model).copy()
    # Work on copies of what was learned, so that arrays which a caller holds do not move either.
    vars(model).update(copy.deepcopy({k: v for k, v in before.items() if k.endswith("_")}))
    try:
        with np.errstate(over="ignore", invalid="ignore"):  # overflow is reported when scoring
            yield
    except BaseException:
        vars(model).clear()
        vars(model).update(before)
        raise
