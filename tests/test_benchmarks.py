"""The benchmark runs, and notices a wrong result. Nothing here asserts a time."""

import pytest

from benchmarks import data, timing, wide
from benchmarks.contest import Contest


@pytest.fixture
def contest(monkeypatch):
    monkeypatch.setattr(timing, "SETTLE", 0)
    return Contest("MultinomialNB", *data.counts(300, 9, 3), budget=0)


@pytest.mark.parametrize("operation", [*wide.OPERATIONS, "one row"])
def test_every_operation_checks_its_result(contest, operation):
    assert contest.time(operation).fastest_peer > 0
    contest.theirs.fit(contest.X[::-1] * 3, contest.y)
    with pytest.raises(AssertionError):
        contest.time(operation)
