"""What every model of a table remembers of each column: its kind, and its categories."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from mojolearn.inputs.arrays import FloatArray
from mojolearn.statistics.additive import Plain, Statistics, require_match, stored_array
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.vocabulary import Vocabulary

NO_CATEGORIES = Vocabulary()


@dataclass
class ColumnarStatistics(Statistics):
    kinds: list[Kind | None]  # None until the column has had a value
    vocabularies: list[Vocabulary]  # empty unless the column holds words

    @property
    def n_features(self) -> int:
        return len(self.kinds)

    def to_plain(self) -> Plain:
        return {
            "class_count": self.class_count,
            "kinds": tuple(kind and kind.value for kind in self.kinds),
            "categories": tuple(vocabulary.categories for vocabulary in self.vocabularies),
        }


def stored_columns(
    plain: Plain, n_classes: int, n_features: int
) -> tuple[FloatArray, list[Kind | None], list[Vocabulary]]:
    """The fields of `ColumnarStatistics`, from their stored form."""
    require_match(len(plain["kinds"]) == len(plain["categories"]) == n_features)
    kinds = [kind and Kind(kind) for kind in plain["kinds"]]
    vocabularies = [Vocabulary(categories) for categories in plain["categories"]]
    return stored_array(plain["class_count"], n_classes), kinds, vocabularies


def stored_tables(side_by_side: ArrayLike, n_classes: int, widths: list[int]) -> list[FloatArray]:
    """One (classes, width) table for each column."""
    whole = stored_array(side_by_side, n_classes, sum(widths))
    return [whole[:, first:last] for first, last in pairwise(np.cumsum([0, *widths]).tolist())]
