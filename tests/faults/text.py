"""Faults in the reading and counting of text."""

from typing import ClassVar

import mojolearn
from tests.faults.planting import Wrapped, fault


class WithText(Wrapped):
    module_names: ClassVar = {"words_of": mojolearn.words_of, "WeightedNB": mojolearn.WeightedNB}


def each_text(change, X):
    is_list = isinstance(X, list)
    return [change(cell) if isinstance(cell, str) else cell for cell in X] if is_list else X


@fault("MixedNB", "TEXT-1")
class WordsEndOnlyAtSpaces(WithText):
    """punctuation stays on a word, and a script without spaces is one word"""

    module_names: ClassVar = WithText.module_names | {"words_of": lambda text: text.lower().split()}


@fault("MixedNB", "TEXT-4")
class LongTextsCutShort(WithText):
    """a text past the limit loses its end in silence"""

    def training_data(self, X, y, weights):
        return each_text(lambda text: text[:100_000], X), y, weights


@fault("MixedNB", "TEXT-5")
class RepeatedWordsCountOnce(WithText):
    """a text is learned as the set of its words"""

    def training_data(self, X, y, weights):
        return each_text(lambda text: " ".join(set(mojolearn.words_of(text))), X), y, weights
