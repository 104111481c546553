"""What WeightedNB makes of pairs, noise and missing cells, judged by what a user ends up with."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import reference
from mojolearn import WeightedNB
from mojolearn.tables.weighted import screening


def xor_among_noise(n, seed=0, n_noise=20):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, n_noise))).add_prefix("noise ")
    X.insert(7, "a", rng.normal(size=n))
    X.insert(15, "b", rng.choice(["left", "right"], n))
    return X, (X["a"] > 0) != (X["b"] == "left")


@pytest.mark.parametrize("seed", range(3))
def test_xor_among_twenty_columns_of_noise_is_learned(seed):
    (X, y), held_out = xor_among_noise(1000, seed), xor_among_noise(2000, seed + 10)
    model = WeightedNB().fit(X, y)
    assert model.score(*held_out) > 0.93
    assert next(iter(model.term_importances_)) == "a & b"
    assert model.feature_importances_[[7, 15]].sum() > 0.95
    additive = WeightedNB(max_pairs=0).fit(X, y)
    assert additive.pairs_.shape == (0, 2)
    assert additive.score(*held_out) < 0.55


def test_a_pair_is_one_named_reason_and_the_reasons_add_up():
    X, y = xor_among_noise(1000)
    model = WeightedNB().fit(X, y)
    why = model.explain(X[:1], classes=(True, False))
    assert why.strongest(1)[0][0] == "a & b"
    joint = model.predict_joint_log_proba(X[:1])[0]
    assert why.baseline + why.contributions.sum() == pytest.approx(joint[1] - joint[0], abs=1e-5)
    without = model.explain(X[:1].assign(a=np.nan))
    assert not without.contributions[X.shape[1]]


def test_pairs_are_stored():
    X, y = xor_among_noise(500)
    model = WeightedNB().fit(X, y)
    restored = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(restored.predict_proba(X), model.predict_proba(X))
    assert restored.term_importances_ == model.term_importances_


def test_noise_is_seldom_a_reason_and_hardly_moves_the_loss():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 6000)
    X = np.c_[rng.normal(size=(6000, 4)) + y[:, None] * [1, 0.7, 0.5, 0.3], rng.random((6000, 10))]
    noisy, clean = (WeightedNB().fit(each[:2000], y[:2000]) for each in (X, X[:, :4]))
    losses = [
        log_loss(y[2000:], m.predict_proba(X[2000:, : m.n_features_in_])) for m in (noisy, clean)
    ]
    assert losses[0] < 1.01 * losses[1]
    reasons = [abs(noisy.explain(row).contributions).argmax() for row in X[2000:2400]]
    assert np.mean(np.isin(reasons, range(4, 14))) < 0.01


def test_a_missing_cell_is_evidence_only_where_training_shows_it():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 2000)
    X = rng.normal(size=(2000, 3)) + y[:, None] / 2
    X[rng.random(2000) < 0.1 + 0.4 * y, 0] = np.nan
    X[rng.random(2000) < 0.3, 1] = np.nan
    model = WeightedNB().fit(X, y)
    assert (model.missing_weights_ > 0).tolist() == [True, False, False]
    assert model.predict_proba([[np.nan] * 3])[0, 1] == pytest.approx(0.5 / 0.6, abs=0.04)


def test_a_large_table_is_screened_on_the_references_sample():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (40_000, 5)).astype(float)
    y = (X[:, 0] + X[:, 1] + X[:, 2] * X[:, 3] + rng.integers(0, 2, len(X))) % 3
    X[:, 4] = rng.normal(size=len(X))
    ours, theirs = (kind().fit(X, y) for kind in (WeightedNB, reference.WeightedNB))
    assert len(X) > screening.MOST_ROWS
    assert list(map(tuple, ours.pairs_)) == theirs.pairs_ != []
    np.testing.assert_allclose(
        ours.predict_proba(X[:200]), theirs.predict_proba(X[:200]), atol=5e-3
    )


def test_of_very_many_columns_the_most_telling_may_pair_up():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 300))
    y = X[:, 200] + X[:, 280] + 2 * X[:, 200] * X[:, 280] > 0
    assert WeightedNB().fit(X, y).pairs_[0].tolist() == [200, 280]
