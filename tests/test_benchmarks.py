"""The benchmark runs, and notices a wrong result. Nothing here asserts a time."""

import pytest

from benchmarks import data, live, timing, wide
from benchmarks.contest import Contest


@pytest.fixture
def contest(monkeypatch):
    monkeypatch.setattr(timing, "SETTLE", 0)
    return Contest("MultinomialNB", *data.counts(300, 9, 3), budget=0)


@pytest.mark.parametrize("operation", [*list(wide.OPERATIONS)[:-1], "one row"])
def test_every_operation_checks_its_result(contest, operation):
    assert contest.time(operation).fastest_peer > 0
    assert contest.in_identical_mode().time(operation).ours > 0
    contest.peer_times.clear()
    contest.theirs.fit(contest.X[::-1] * 3, contest.y)
    with pytest.raises(AssertionError):
        contest.time(operation)


def test_live_filter_is_timed_beside_both_peers(monkeypatch):
    for name, value in {"WIDTH": 5000, "SEEN": 99, "TIMED": 6}.items():
        monkeypatch.setattr(live, name, value)
    rows = list(live.measure(lambda name: name == "MultinomialNB"))
    assert [bool(row["river"] and row["scikit-learn"]) for row in rows] == [True] * 4
