"""The textbook model of text: p_cj = (N_cj + alpha) / (N_c + alpha V), for V known words."""

import numpy as np

from mojolearn.engine import NOTHING, log
from mojolearn.inputs.arrays import FloatArray, IntArray
from mojolearn.tables.text.counts import WordCounts
from mojolearn.tables.text.lexicon import UNKNOWN, Numbers
from mojolearn.tables.text.scanning import Words
from mojolearn.tables.text.terms import Bags, Sequences, bags_of, rows_of


class Likelihood:
    def __init__(self, counts: WordCounts, alpha: float) -> None:
        self.counts, self.alpha, self.lexicon = counts, alpha, counts.lexicon
        self.n_words = counts.n_words
        self._logs, self._n_scored = NOTHING, 0

    def scores(self, words: Words, starts: IntArray) -> FloatArray:
        """The log likelihood of each text in each class."""
        self._n_scored += words.size
        if self._logs is NOTHING and 4 * self._n_scored > self.counts.size:
            self._logs = self.counts.logs(self.alpha)  # it would have been cheaper by now
        scores = np.zeros((len(starts) - 1, len(self.counts.totals)))
        self.counts.fill_scores(words, starts, self.alpha, self._logs, scores)
        return scores

    def terms(self, words: Words, starts: IntArray, compared: IntArray) -> tuple[Bags, FloatArray]:
        """Each text's known words, and what each adds to the log-odds of the text's two classes."""
        numbers = self.lexicon.numbers(words)
        numbers[~self.counts.have_counts(numbers)] = UNKNOWN
        bags = bags_of(known := Sequences(numbers, starts).known())
        repeats = np.bincount(bags.starts[rows_of(known.starts)] + bags.places)
        classes = compared[rows_of(bags.starts)]
        distinct, places = np.unique(bags.terms, return_inverse=True)
        counts = self.counts.cells(distinct).at(places.astype(np.int32), classes)
        return bags, repeats * np.subtract(*self._log_p(counts, classes.T))

    def word_scores(self, numbers: Numbers) -> FloatArray:
        """log p of these words: (classes, words)."""
        classes = np.arange(len(self.counts.totals))
        counts = self.counts.cells(numbers).matrix(len(classes)).toarray().T
        return self._log_p(counts, classes[:, None])

    def known_words(self) -> Numbers:
        numbers = np.arange(self.lexicon.size, dtype=np.int32)
        return numbers[self.counts.have_counts(numbers)]

    def _log_p(self, counts: FloatArray, classes: IntArray) -> FloatArray:
        totals = self.counts.totals + self.alpha * self.counts.n_words
        return log(counts + self.alpha) - log(totals)[classes]
