"""A column of text for WeightedNB: count once, then let leave-one-out log loss weigh the counts.

A text has three kinds of term: its words, their stems, and its pairs of neighbouring words. Nobody
knows the best way to turn a term's counts into evidence, so there are eight *measures*, and each
kind of term gets a weight for each. A text with a known word adds to the score of class c

    b_c + (sum over its terms j of t_j * (sum over the measures k of w_k m_k(j, c))) / length

where t_j = 1 + log(how often it has j), and its length is the root of the sum of its words' t_j**2.
Every measure is 0 where class c never had term j, so the model is as sparse as its counts.

The 24 weights and the offsets b minimise the log loss of the training texts, each scored as if it
had not been counted, plus a pull towards the usual weights and no offsets.
"""

import itertools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence

import numpy as np

from reference import newton
from reference.bayes import Array, log, log_posterior
from reference.words import words

type Words = tuple[str, ...]

USUAL_WEIGHTS = np.tile([1, 0, 0, 1, 0.5, 0.25, 0, 0.5], 3)
GRAIN, HEAVIEST = 2.0**-12, 2.0**16


def measures(n: Array, share: Array, n_texts: float) -> Array:
    """How much one term speaks for each class: (C, 8).

    n (C,) counts each class's texts that have the term, and `share` is each class's share of all
    such counts. So n / share is the count that the term would have if all texts were of that class.
    """
    total = n.sum()
    scaled = np.divide(n, share, out=np.zeros(len(n)), where=share > 0)
    rivals = np.divide(total - n, 1 - share, out=np.zeros(len(n)), where=share < 1)
    rarity = np.log((n_texts + 1) / (total + 1)) / 5
    return np.column_stack(
        [
            (n / (total + 1)) ** 2,  # the term is this class's alone
            n / (total + 10),  # the same, with more doubt of a rare term
            scaled / (scaled + rivals + 10),  # and as if the class were as large as the rest
            scaled / (scaled + 10),  # the class has the term at all
            scaled / (scaled + 100),  # it has it often
            np.sqrt(scaled / (total + 1)),  # more often than the average class
            np.sqrt(scaled / n_texts),  # in many of its texts
            np.sqrt(scaled / n_texts) * rarity,  # though few texts have it
        ]
    )


def stems(text: Words) -> list[str]:
    """The first four characters of each word, where an accent counts as one."""
    return [unicodedata.normalize("NFD", word)[:4] for word in text]


def pairs(text: Words) -> list[tuple[str, str]]:
    """The empty word stands for a text's two ends."""
    return list(itertools.pairwise(["", *text, ""])) if text else []


def among(text: Words, known: Collection[str]) -> Words:
    return tuple(word for word in text if word in known)


class WeightedText:
    """
    >>> column = WeightedText(["Win a prize", "See you", "A prize for you"], np.eye(2)[[1, 0, 1]])
    >>> np.sign(np.diff(column.scores(["prize", "see", "unknown"]))).ravel()
    array([ 1., -1.,  0.])
    """

    def __init__(self, texts: Sequence[str], W: Array) -> None:
        """W (N, C) holds each row's weight in each class."""
        self.log_prior, self.C = log(W.sum(axis=0) / W.sum()), W.shape[1]
        # Equal texts are one text of greater weight, or else each would vouch for its copies.
        pooled: dict[Words, Array] = defaultdict(lambda: np.zeros(self.C))
        for cell, weights in zip(texts, W, strict=True):
            if weights.any() and (found := tuple(words(cell))):
                pooled[found] += weights
        self.texts, Y = list(pooled), np.reshape(list(pooled.values()), (-1, self.C))
        # The median text weighs 1. Rounding to a grain makes every sum of weights exact.
        relative = np.minimum(Y / np.median(Y.sum(axis=1)), HEAVIEST) if pooled else Y
        self.Y = np.maximum(np.rint(relative / GRAIN), Y > 0) * GRAIN  # (texts, C)

        self.known = Counter(word for text in self.texts for word in set(text))
        # A text that is left out does not know the words that it alone has.
        self.shared = {word for word, n_texts in self.known.items() if n_texts > 1}
        self.counts: list[dict[Hashable, Array]] = [{}, {}, {}]
        for text, weights in zip(self.texts, self.Y, strict=True):
            for counts, terms in zip(self.counts, self._counted(text), strict=True):
                for term in terms:
                    counts[term] = counts.get(term, 0) + weights
        self.totals = [sum(counts.values(), np.zeros(self.C)) for counts in self.counts]
        self._prepare_loss()
        endless = np.full(len(self._usual), np.inf)
        self.point = newton.minimum(self.loss, self._derivatives, self._usual, -endless, endless)

    def _counted(self, text: Words) -> list[set[Hashable]]:
        return [set(text), set(stems(text)), set(pairs(among(text, self.shared)))]

    def _slopes(self, text: Words, own: Array | None = None) -> Array:
        """What each weight and offset multiplies in each score: (C, 24 + C).

        Given its own weight in each class, a training text is first taken out of the counts.
        """
        seen = among(text, self.known if own is None else self.shared)
        if not seen:
            return np.zeros((self.C, 24 + self.C))
        own, sums = np.zeros(self.C) if own is None else own, np.zeros((3, self.C, 8))
        for k, terms in enumerate([seen, stems(seen), pairs(seen)]):
            totals = self.totals[k] - own * len(self._counted(text)[k])
            for term, repeats in Counter[Hashable](terms).items():
                if (n := self.counts[k].get(term, own) - own).any():
                    found = measures(n, totals / totals.sum(), self.Y.sum() - own.sum())
                    sums[k] += (1 + np.log(repeats)) * found
        length = np.linalg.norm(1 + np.log(list(Counter(seen).values())))
        return np.hstack([*(sums / length), np.eye(self.C)])

    def slopes(self, texts: Sequence[str], are_left_out: bool = False) -> Array:
        own = dict(zip(self.texts, self.Y, strict=True)) if are_left_out else {}
        found = [tuple(words(text)) for text in texts]
        return np.array([self._slopes(text, own.get(text)) for text in found])

    def scores(self, texts: Sequence[str], are_left_out: bool = False) -> Array:
        """What each text adds to each class's score: (N, C)."""
        return self.slopes(texts, are_left_out) @ self.point

    def _prepare_loss(self) -> None:
        rows = [i for i, text in enumerate(self.texts) if among(text, self.shared)]
        size = min(len(rows), max(2**17 // self.C, 1000))  # so few weights need only a sample
        rows = [rows[i * len(rows) // size] for i in range(size)]
        slopes = [self._slopes(self.texts[i], self.Y[i]) for i in rows]
        self._left_out = np.reshape(slopes, (size, self.C, 24 + self.C))
        # A text that is repeated very often must not choose the weights alone.
        totals = self.Y[rows].sum(axis=1, keepdims=True)
        self._targets = self.Y[rows] * np.minimum(1, max(1, size / 100) / totals)
        self._usual = np.r_[USUAL_WEIGHTS, np.zeros(self.C)]
        self._pull = np.r_[np.full(24, 0.05 + 200 / max(size, 1)), np.ones(self.C)]

    def loss(self, point: Array) -> float:
        logs, is_target = log_posterior(self.log_prior + self._left_out @ point), self._targets > 0
        log_loss = -self._targets[is_target] @ logs[is_target]
        return float(log_loss + self._pull @ (point - self._usual) ** 2 / 2)

    def information(self) -> float:
        """What a left-out text tells of its class, in nats."""
        if not self._targets.size:
            return 0.0
        gains = log_posterior(self.log_prior + self._left_out @ self.point) - self.log_prior
        is_target = self._targets > 0
        return float(np.average(gains[is_target], weights=self._targets[is_target]))

    def _derivatives(self, point: Array) -> tuple[Array, Array]:
        P = np.exp(log_posterior(self.log_prior + self._left_out @ point))
        gradient, curvature = newton.of_log_loss(P, self._targets, self._left_out)
        return gradient + self._pull * (point - self._usual), curvature + np.diag(self._pull)
