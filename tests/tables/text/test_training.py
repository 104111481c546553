"""WeightedNB's evidence of a text."""

import numpy as np
import pytest

import mojolearn
from mojolearn.tables.text import scanning
from mojolearn.tables.text.evidence import Evidence
from mojolearn.tables.text.scanning import in_blocks
from mojolearn.tables.text.training import Training
from reference.weighted_text import WeightedText
from tests.tables.text.corpus import corpus

QUERIES = [*corpus(20, n_words=600, seed=1)[0], "", "unknown"]


def scores(evidence, texts=QUERIES):
    return np.vstack(in_blocks(texts, lambda words, starts, _: evidence.scores(words, starts)))


@pytest.mark.parametrize(("n_texts", "n_classes"), [(1, 2), (5, 1), (6, 4), (150, 2), (150, 9)])
@pytest.mark.parametrize("choices", [[1.0], [0.3, 1, 2, 500]])
def test_it_finds_the_minimum_of_the_reference(n_texts, n_classes, choices):
    texts, labels = corpus(n_texts, n_classes, length=4)
    texts, labels = [*texts, *texts[:3]], np.append(labels, labels[:3][::-1])
    weights = np.random.default_rng(0).choice(choices, len(texts))
    ours = Training(texts, labels, weights, n_classes)
    theirs = WeightedText(texts, np.eye(n_classes)[labels] * weights[:, None])
    least, theirs.point = theirs.loss(theirs.point), np.append(ours.weights, ours.offsets)
    assert theirs.loss(theirs.point) <= least + 1e-5 * max(least, 1)
    np.testing.assert_allclose(scores(ours.evidence()), theirs.scores(QUERIES), atol=1e-11)
    left_out = ours.left_out_scores()[ours.text_of_row]
    np.testing.assert_allclose(left_out, theirs.scores(texts, are_left_out=True), atol=1e-5)


def test_the_words_of_a_text_add_up_to_its_log_odds():
    evidence = Training(*corpus(200), np.ones(200), 3).evidence()
    compared = np.array([np.roll(range(3), i)[:2] for i in range(len(QUERIES))])
    [(bags, terms)] = in_blocks(QUERIES, lambda *block: evidence.terms(*block[:2], compared))
    sums = [part.sum() for part in np.split(terms, bags.starts[1:-1])]
    expected = np.subtract(*np.take_along_axis(scores(evidence), compared, 1).T)
    np.testing.assert_allclose(sums, expected, atol=1e-12)


def test_threads_blocks_and_storage_change_no_bit(monkeypatch):
    texts, labels = corpus(4000, 9, length=12)
    expected = scores(Training(texts, labels, np.ones(4000), 9).evidence())
    monkeypatch.setattr(scanning, "BLOCK", 999)
    for n_threads in (1, 5):
        monkeypatch.setenv("MOJOLEARN_NUM_THREADS", str(n_threads))
        assert mojolearn.num_threads() == n_threads
        state = Training(texts, labels, np.ones(4000), 9).evidence().stored()
        np.testing.assert_array_equal(scores(Evidence.from_stored(state, 9)), expected)


@pytest.mark.parametrize("copies", [1, 5])
def test_labels_drawn_at_random_teach_nothing_even_if_rows_are_copied(copies):
    texts, labels = corpus(1000, 1)[0], np.random.default_rng(1).integers(2, size=1000)
    training = Training(texts * copies, np.tile(labels, copies), np.ones(1000 * copies), 2)
    assert abs(np.diff(scores(training.evidence(), corpus(1200, 1)[0][1000:]))).mean() < 0.25
