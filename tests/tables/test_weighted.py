"""What WeightedNB's weights are for."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import reference
from mojolearn import MixedNB, WeightedNB
from tests.tables.orders import assert_alike, orders


def test_names_and_copies_earn_no_say():
    X, y = orders(2000)
    alone = WeightedNB().fit(X, y)
    crowded = X.assign(name=[f"n{i}" for i in range(2000)], **{f"p{i}": X["price"] for i in "123"})
    model = WeightedNB().fit(crowded, y)
    assert model.feature_weights_[4] == model.feature_importances_[4] == 0
    assert model.feature_importances_.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.predict_proba(crowded), alone.predict_proba(X), atol=0.02)


def test_the_scale_of_relative_weights_does_not_matter():
    (X, y), weights = orders(), np.linspace(0.1, 3, 200)
    for scale in (1e-200, 1e200):
        assert_alike(WeightedNB().fit(X, y, scale * weights), WeightedNB().fit(X, y, weights), X)


def test_a_table_with_nothing_to_learn_gives_the_priors(kind):
    model = kind().fit([[None, 5, "a"]] * 4, [0, 0, 0, 1])
    np.testing.assert_allclose(model.predict_proba([["x", 9, "b"]]), [[0.75, 0.25]])


# Rare classes and copies


def loans(n=3000, seed=0):
    """A rare class, two columns that tell of it, and noise of every sort."""
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.05
    X = pd.DataFrame(rng.normal(size=(n, 6)), columns=list("abcdef")).assign(
        a=lambda X: X["a"] + y,
        grade=np.where(rng.random(n) < 0.2 + 0.4 * y, "C", "A"),
        town=[f"town {k}" for k in rng.integers(300, size=n)],
        name=[f"n{seed}-{i}" for i in range(n)],
    )
    return X, y


def rows_of(X, y, repeats):
    return X.iloc[np.arange(len(y)).repeat(repeats)], y.repeat(repeats)


@pytest.mark.parametrize("factor", [2, 5, 5.001, 19])
def test_balancing_moves_the_priors_and_nothing_else(factor):
    (X, y), fresh = loans(), loans(seed=1)[0]
    weights = np.where(y, factor, 1)
    models = [WeightedNB().fit(X, y, weights), WeightedNB(class_weight={True: factor}).fit(X, y)]
    models.append(WeightedNB(class_prior=np.bincount(y, weights) / weights.sum()).fit(X, y))
    if factor % 1 == 0:
        models.append(WeightedNB().fit(*rows_of(X, y, weights)))
    expected = np.diff(WeightedNB().fit(X, y).predict_log_proba(fresh)) + np.log(factor)
    for model in models:
        np.testing.assert_allclose(np.diff(model.predict_log_proba(fresh)), expected, atol=1e-6)


@pytest.mark.parametrize("columns", [slice(None), slice(0, 2)])
@pytest.mark.parametrize("copied", ["rare class", "bootstrap", "a tenth", "a few, often"])
def test_random_copies_do_not_let_noise_win(copied, columns):
    (X, y), (fresh, truth), rng = loans(), loans(20_000, 1), np.random.default_rng(0)
    X, fresh = X.iloc[:, columns], fresh.iloc[:, columns]
    repeats = {
        "rare class": np.where(y, 1 + rng.poisson(18, len(y)), 1),
        "bootstrap": rng.poisson(3, len(y)),
        "a tenth": np.where(rng.random(len(y)) < 0.1, 4, 1),
        "a few, often": np.where(rng.random(len(y)) < 0.1 * ~y, 10, 1),
    }[copied]
    plain, model = WeightedNB().fit(X, y), WeightedNB().fit(*rows_of(X, y, repeats))
    areas = [roc_auc_score(truth, each.predict_proba(fresh)[:, 1]) for each in (model, plain)]
    assert areas[0] > areas[1] - 0.025
    assert_alike(model, WeightedNB().fit(X, y, repeats), fresh)


def test_a_table_of_frequencies_keeps_its_evidence():
    rng = np.random.default_rng(0)
    y = rng.random(50_000) < 0.3
    X = pd.DataFrame({name: (rng.random(len(y)) < 0.2 + 0.1 * y) for name in "abcde"})
    cells = X.assign(y=y).value_counts().reset_index()
    model = WeightedNB().fit(cells[list("abcde")], cells["y"], cells["count"])
    np.testing.assert_allclose(
        model.predict_proba(X), MixedNB().fit(X, y).predict_proba(X), atol=0.02
    )


def test_balanced_classes_get_equal_priors_whatever_their_weights():
    X, y = loans()
    model = WeightedNB(class_weight="balanced").fit(X, y, np.linspace(0, 2, len(y)))
    np.testing.assert_allclose(np.exp(model.class_log_prior_), 0.5)


@pytest.mark.parametrize(
    "weights", ["even", {True: -1}, {True: np.nan}, {"yes": 2}, {False: 0, True: 0}, [1, 2]]
)
def test_bad_class_weights_are_refused(weights):
    with pytest.raises(ValueError, match="class_weight"):
        WeightedNB(class_weight=weights).fit(*loans(200))


@pytest.mark.parametrize("heavy", [[0], [0, 1, 2], [-5, 50.5, 999]])
def test_a_heavy_value_takes_one_bin_and_leaves_the_rest_to_the_others(heavy):
    light = np.arange(3.0, 303)
    x = np.r_[light, np.repeat(heavy, 2000)]
    X, y = np.c_[x, np.arange(len(x))], np.arange(len(x)) % 2
    edges = WeightedNB().fit(X, y).bin_edges_[0]
    sizes = np.bincount(edges.searchsorted(light), minlength=len(edges) + 1)
    assert not sizes[edges.searchsorted(heavy)].any()
    assert len(edges) >= 60
    assert sizes.max() <= 6
    np.testing.assert_array_equal(edges, reference.histogram.edges(x, np.ones(len(x))))
