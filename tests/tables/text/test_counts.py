"""MixedNB's counts of words, and their scores."""

import itertools
import threading
import tracemalloc

import numpy as np
import pytest

from mojolearn.statistics.forgetting import OverdrawnError
from mojolearn.tables.text import scanning
from mojolearn.tables.text.counts import WordCounts
from mojolearn.tables.text.likelihood import Likelihood
from mojolearn.tables.text.scanning import in_blocks
from reference.text import Text
from tests.interrupts import is_interrupted
from tests.tables.text.corpus import corpus

TEXTS, LABELS = corpus(400)
WEIGHTS = np.random.default_rng(0).choice([0, 0.1, 0.2, 1, 1000], len(TEXTS))
QUERIES = [*corpus(20, n_words=600, seed=1)[0], "", "unknown"]


def added(counts, rows, sign=1):
    return counts.added(TEXTS[rows], LABELS[rows], sign * WEIGHTS[rows])


def learned(rows):
    return added(WordCounts.empty(3), rows)


def scores(counts, texts=QUERIES):
    return np.vstack(in_blocks(texts, lambda *block: Likelihood(counts, 0.5).scores(*block[:2])))


def assert_alike(counts, expected):
    assert counts.stored()["words"] == expected.stored()["words"]
    np.testing.assert_allclose(scores(counts), scores(expected), rtol=1e-11)


def test_scores_are_the_reference_s_with_logs_kept_or_not():
    counts, column, kept = learned(slice(None)), Text(3), WEIGHTS > 0
    column.add(np.array(TEXTS, object)[kept], (np.eye(3)[LABELS] * WEIGHTS[:, None])[kept])
    expected = column.log_likelihood(np.array(QUERIES, object), 0.5)
    np.testing.assert_allclose(scores(counts), expected, rtol=1e-12)
    np.testing.assert_array_equal(scores(counts, QUERIES * 99)[: len(QUERIES)], scores(counts))


def test_one_message_at_a_time_gives_the_bits_of_one_batch_and_changes_no_earlier_counts():
    stages = [WordCounts.empty(3)]
    for i in range(len(TEXTS)):
        stages.append(added(stages[-1], slice(i, i + 1)))
    for n in range(0, len(stages), 40):
        np.testing.assert_array_equal(scores(stages[n]), scores(learned(slice(n))))


def test_a_large_batch_counted_class_by_class_gives_the_same_bits(monkeypatch):
    monkeypatch.setattr(scanning, "BLOCK", 500)
    whole = WordCounts.empty(3).added(TEXTS, LABELS & 2, None)
    by_row = WordCounts.empty(3).added(TEXTS, LABELS & 2, np.ones(len(TEXTS)))
    np.testing.assert_array_equal(scores(whole), scores(by_row))


def test_shards_with_classes_of_their_own_add_up():
    rows = np.flatnonzero(LABELS[200:] > 0) + 200
    texts = [TEXTS[i] for i in rows]
    shard = WordCounts.empty(2).added(texts, LABELS[rows] - 1, WEIGHTS[rows])
    whole = learned(slice(200)).added(texts, LABELS[rows], WEIGHTS[rows])
    assert_alike(learned(slice(200)).absorbing(shard, np.array([1, 2])), whole)


def test_rows_taken_back_leave_no_word_and_no_trace_even_after_storage():
    counts = WordCounts.from_stored(learned(slice(None)).stored(), 3)
    assert_alike(added(counts, slice(30, None), -1), learned(slice(30)))
    assert added(counts, slice(None), -1).n_words == 0


@pytest.mark.parametrize("text", ["a a a", "b", "unknown"])
def test_more_than_was_learned_cannot_be_taken_back(text):
    counts = WordCounts.empty(2).added(["a a", "b"], np.arange(2), np.ones(2))
    before = scores(counts, ["a b"])
    with pytest.raises(OverdrawnError):
        counts.added([text], np.array([0]), -np.ones(1))
    np.testing.assert_array_equal(scores(counts, ["a b"]), before)


def test_a_sliding_window_does_not_grow():
    counts, label, one = WordCounts.empty(1), np.array([0]), np.ones(1)
    for i in range(300):
        text = " ".join(f"w{i}x{k}" for k in range(20))
        counts = counts.added([text], label, one).added([text], label, -one)
    assert counts.lexicon.size < 1100


def test_ctrl_c_at_any_line_leaves_counts_that_can_go_on():
    expected = learned(slice(60))
    for line in itertools.count():
        counts = learned(slice(5))
        if not is_interrupted(lambda counts=counts: added(counts, slice(60, 120)), line):
            break
        np.testing.assert_array_equal(scores(added(counts, slice(5, 60))), scores(expected))
    assert line > 50


def test_a_reader_sees_nothing_of_a_writer():
    first = learned(slice(100))
    expected = scores(first)

    def write():
        counts = first
        for i in list(range(len(TEXTS))) * 3:
            counts = added(counts, slice(i, i + 1))

    (writer := threading.Thread(target=write)).start()
    while writer.is_alive():
        np.testing.assert_array_equal(scores(first), expected)
    np.testing.assert_array_equal(scores(first), expected)


def test_memory_goes_by_the_counts_that_are_not_zero():
    texts = [" ".join(f"w{c}x{k}" for k in range(10)) for c in range(2000)]
    learned(slice(9))  # compiles
    tracemalloc.start()
    WordCounts.empty(2000).added(texts, np.arange(2000), np.ones(2000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * 20_000  # a dense table would take 16,000 bytes a word


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state.update(words=state["words"] + "extra "),
        lambda state: state.update(words=state["words"][:-1]),
        lambda state: state.update(words="a " * state["words"].count(" ")),
        lambda state: state.update(totals=np.ones(2)),
        lambda state: state.update(roundings=np.ones(2)),
        lambda state: state["counts"]["classes"].put(-1, 3),
        lambda state: state["counts"]["classes"].fill(0),
        lambda state: state["counts"]["sizes"].put(0, 10**6),
        lambda state: state["counts"]["values"].put(0, -1),
    ],
)
def test_damaged_counts_are_refused(damage):
    damage(state := learned(slice(50)).stored())
    with pytest.raises(ValueError, match=r"damaged|distinct|dimension"):
        WordCounts.from_stored(state, 3)
