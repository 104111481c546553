"""What every model of a table remembers of each column: its header, kind and categories."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from mojolearn.inputs.arrays import FloatArray
from mojolearn.statistics.additive import Plain, Statistics, require_match, stored_array
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.reading.matching import Headers
from mojolearn.tables.reading.vocabulary import Vocabulary

COMMON = 5  # rows. If each category had so many, a column of nothing but new ones is odd.


@dataclass
class Columns(Statistics):
    headers: Headers | None  # a frame's labels as text, since `feature_names` are strings only
    kinds: list[Kind | None]  # None until the column has had a value

    @property
    def n_features(self) -> int:
        return len(self.kinds)

    @abstractmethod
    def vocabulary(self, j: int) -> Vocabulary: ...

    @abstractmethod
    def has_only_common_categories(self, j: int) -> bool: ...

    def to_plain(self) -> Plain:
        vocabularies = [self.vocabulary(j) for j in range(self.n_features)]
        return {
            "class_count": self.class_count,
            "headers": self.headers,
            "kinds": tuple(kind and kind.value for kind in self.kinds),
            "categories": tuple(vocabulary.categories for vocabulary in vocabularies),
            "are_literal": tuple(vocabulary.is_literal for vocabulary in vocabularies),
        }


def stored_columns(
    plain: Plain, n_classes: int, n_features: int
) -> tuple[FloatArray, Headers | None, list[Kind | None], list[Vocabulary]]:
    """The fields of `Columns` and the vocabularies. Format 1 took all words literally."""
    kinds, headers = [kind and Kind(kind) for kind in plain["kinds"]], plain.get("headers")
    are_literal = plain.get("are_literal", [kind is Kind.WORDS for kind in kinds])
    parts = kinds, plain["categories"], are_literal, headers or kinds
    require_match(all(len(part) == n_features for part in parts))
    vocabularies = list(map(Vocabulary, plain["categories"], are_literal, strict=True))
    return stored_array(plain["class_count"], n_classes), headers, kinds, vocabularies


def stored_texts[Learnt](
    plain: Plain, kinds: Sequence[Kind | None], load: Callable[[Plain], Learnt]
) -> list[Learnt | None]:
    """What was learned of each text column. Format 1 had none."""
    texts = plain.get("texts", [None] * len(kinds))
    require_match([text is not None for text in texts] == [kind is Kind.TEXT for kind in kinds])
    return [None if text is None else load(text) for text in texts]


def stored_tables(
    side_by_side: ArrayLike, n_classes: int, widths: Sequence[int]
) -> list[FloatArray]:
    """One (classes, width) array for each column."""
    whole = stored_array(side_by_side, n_classes, sum(widths))
    return [whole[:, first:last] for first, last in pairwise(np.cumsum([0, *widths]).tolist())]
