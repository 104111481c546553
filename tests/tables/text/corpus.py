"""Drawn texts, whose classes differ in how often they use each word."""

import numpy as np

SYLLABLES = ["ba", "ké", "lo", "mi", "nu", "ra", "ße", "ть", "zo"]


def corpus(n_texts, n_classes=3, n_words=300, length=8, seed=0):
    rng = np.random.default_rng(seed)
    words = ["".join(SYLLABLES[int(d)] for d in np.base_repr(j + 9, 9)) for j in range(n_words)]
    chances = rng.gamma(0.7, size=(n_classes, n_words)) / np.arange(3, n_words + 3)
    chances /= chances.sum(axis=1, keepdims=True)
    labels = rng.integers(n_classes, size=n_texts)
    drawn = (rng.choice(n_words, rng.poisson(length), p=chances[c]) for c in labels)
    return [" ".join(words[j] for j in text) for text in drawn], labels
