import numpy as np
import pandas as pd

from mojolearn import MixedNB
from mojolearn.tables.reading.vocabulary import Vocabulary


def stream(n_chunks, peeks=False):
    rng, model = np.random.default_rng(0), MixedNB()
    for _ in range(n_chunks):
        X = pd.DataFrame({"id": [f"u{k}" for k in rng.integers(20 * n_chunks**2, size=100)]})
        model.partial_fit(X, rng.integers(2, size=100), [0, 1], rng.random(100))
        if peeks:
            model.predict(X[:1])
    return model


def test_a_stream_sorts_each_category_only_a_few_times(monkeypatch):
    sizes, build = [], Vocabulary.__init__

    def counting(self, *arguments):
        build(self, *arguments)
        sizes.append(len(self))

    monkeypatch.setattr(Vocabulary, "__init__", counting)
    assert 19_000 < len(stream(200).categories_[0]) <= 20_000
    assert sum(sizes) < 4 * 20_000


def test_reading_between_batches_changes_no_bit():
    quiet, watched = stream(30), stream(30, peeks=True)
    np.testing.assert_array_equal(quiet.feature_log_prob_[0], watched.feature_log_prob_[0])
