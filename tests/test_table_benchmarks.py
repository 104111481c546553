"""The table benchmark measures what it says. Nothing here asserts a time."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold, cross_validate

from benchmarks import table_accuracy, tables, timing
from mojolearn import MixedNB, WeightedNB


def test_scores_are_scikit_learns_and_weights_cure_overconfidence():
    X, y = tables.customers(900, 17, 5)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    theirs = cross_validate(WeightedNB(), X, y, cv=folds, scoring=["accuracy", "neg_log_loss"])
    accuracy, loss = table_accuracy.cross_validated(WeightedNB(), X, y)
    expected = theirs["test_accuracy"].mean(), -theirs["test_neg_log_loss"].mean()
    np.testing.assert_allclose((accuracy, loss), expected)
    assert loss < 0.9 * table_accuracy.cross_validated(MixedNB(), X, y)[1]


def test_a_model_that_learns_nothing_is_not_timed(monkeypatch):
    monkeypatch.setattr(timing, "SETTLE", 0)
    with pytest.raises(AssertionError, match="has not learned"):
        tables.times(DummyClassifier(), *tables.customers(100, 3, 2))
