"""`WeightedNB`, step by step, on a table of words and numbers."""

import numpy as np
import pytest

from conformance.arithmetic.bounds import UNIT_ROUNDOFF, gamma
from conformance.judging.comparison import require_within
from conformance.models.weighted import allowed_excess
from conformance.oracle import reference
from conformance.test_tables import as_rows, require_alike, visitors

weighted = pytest.mark.needs("WeightedNB")

WEIGHTS = {
    "none": lambda n: None,
    "whole": lambda n: np.arange(n) % 4,
    "relative": lambda n: 1e-3 * (np.arange(n) % 5) ** 2,
}
weightings = pytest.mark.parametrize("weights", WEIGHTS)


def awkward_table(n=400):
    """Beside the usual columns: names, ties, a constant, a column without a value, and two that
    matter only together. One class often leaves `visits` out."""
    (columns, y), rng = visitors(n), np.random.default_rng(2)
    columns["visits"] = np.where((y == 1) & (rng.random(n) < 0.3), None, columns["visits"]).tolist()
    side = rng.random(n) < 0.5
    pair = {"side": side.tolist(), "slope": (rng.normal(size=n) + 5 * (side == (y == 1))).tolist()}
    columns["name"] = [f"person {i % (n - 9)}" for i in range(n)]
    columns["spent"] = np.maximum(np.random.default_rng(1).normal(size=n) + y - 1, 0).tolist()
    return as_rows(columns | {"planet": ["Earth"] * n, "notes": [None] * n} | pair), y


def weighted_pair(subject, weights):
    X, y = awkward_table()
    kinds = subject.module.WeightedNB, reference.WeightedNB
    return X, *(kind().fit(X, y, WEIGHTS[weights](len(y))) for kind in kinds)


def point_of(fitted, oracle):
    """A model's weights and offsets, in the order of the reference's terms."""
    of_pairs = dict(zip(map(tuple, fitted.pairs_), fitted.pair_weights_, strict=True))
    return np.r_[
        fitted.feature_weights_,
        fitted.missing_weights_[list(oracle.gaps_)],
        [of_pairs.get(tuple(pair.columns), 0) for pair in oracle.pair_terms_],
        fitted.class_offset_,
    ]


@weighted
@weightings
@pytest.mark.once
@pytest.mark.clause("WEIGHT-1")
def test_histograms(subject, weights):
    _, fitted, oracle = weighted_pair(subject, weights)
    for j, edges in enumerate(oracle.bin_edges_):
        require_within("bin_edges_", fitted.bin_edges_[j], edges, 2.0**-52 * abs(edges))
        assert list(fitted.categories_[j]) == oracle.categories_[j]
        require_within(
            "feature_log_prob_", fitted.feature_log_prob_[j], oracle.feature_log_prob_[j], 1e-6
        )


@weighted
@pytest.mark.clause("WEIGHT-2")
def test_weighted_score(subject):
    """With the implementation's own tables and weights, so that only the sum is judged."""
    X, fitted, oracle = weighted_pair(subject, "none")
    oracle.point_ = point_of(fitted, oracle)
    for histogram, log_p in zip(oracle.histograms_, fitted.feature_log_prob_, strict=True):
        histogram.log_p = log_p
    rest = [None, None, 1e9, "nobody", -1, None, 5, True, None]
    on_edges = [[None, edge, *rest] for edge in oracle.bin_edges_[1]]
    joint = oracle.predict_joint_log_proba(X + on_edges)
    slopes = oracle._slopes_of(oracle._read(np.array(X + on_edges, object)))
    magnitude = abs(slopes) @ abs(oracle.point_) - oracle.class_log_prior_
    bound = gamma(2 * len(oracle.point_), UNIT_ROUNDOFF[subject.precision]) * 2 * magnitude
    require_within("the joint score", fitted.predict_joint_log_proba(X + on_edges), joint, bound)
    expected = oracle.predict_proba(X + on_edges)
    require_within("predict_proba", fitted.predict_proba(X + on_edges), expected, 1e-4)


@weighted
@weightings
@pytest.mark.once
@pytest.mark.clause("WEIGHT-3")
def test_weights_minimise_the_loss(subject, weights):
    X, fitted, oracle = weighted_pair(subject, weights)
    assert 0 <= fitted.feature_weights_.min() <= fitted.feature_weights_.max() <= 2
    found, least = (oracle.weighing_.loss(point_of(each, oracle)) for each in (fitted, oracle))
    require_within("the loss", found, least, allowed_excess(least, len(X)))


@weighted
@pytest.mark.once
@pytest.mark.clause("WEIGHT-5")
def test_a_missing_cell_counts_where_it_tells_of_the_class(subject):
    _, fitted, oracle = weighted_pair(subject, "none")
    assert np.flatnonzero(fitted.missing_weights_).tolist() == [3]
    require_within("missing_weights_", fitted.missing_weights_, oracle.missing_weights_, 1e-4)
    there, missing = fitted.predict_proba([[None] * 3 + [v] + [None] * 7 for v in (2, None)])
    assert missing[1] > there[1] + 0.1


@weighted
@weightings
@pytest.mark.once
@pytest.mark.clause("WEIGHT-6")
def test_pairs(subject, weights):
    _, fitted, oracle = weighted_pair(subject, weights)
    assert (9, 10) in oracle.pairs_
    assert list(map(tuple, fitted.pairs_)) == oracle.pairs_
    require_within("pair_weights_", fitted.pair_weights_, oracle.pair_weights_, 1e-4)


@weighted
@pytest.mark.once
@pytest.mark.clause("WEIGHT-7")
def test_copies_do_not_vouch_for_each_other(subject):
    X, y = awkward_table()
    copied = np.r_[: len(y), np.flatnonzero(y == 2).repeat(4)]
    oversampled = subject.make("WeightedNB").fit([X[i] for i in copied], y[copied])
    by_weight = subject.make("WeightedNB", class_weight={2: 5}).fit(X, y)
    require_alike(oversampled.predict_proba(X), by_weight.predict_proba(X))


@weighted
@pytest.mark.once
@pytest.mark.needs("set_num_threads", "merge")
@pytest.mark.clause("WEIGHT-4")
def test_weighted_training_is_repeatable_and_whole(subject):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 30_000)
    X, models = rng.normal(size=(len(y), 12)) + y[:, None] / 3, []
    for n_threads in (1, 3):
        previous = subject.module.set_num_threads(n_threads)
        try:
            models.append(subject.make("WeightedNB").fit(X, y))
        finally:
            subject.module.set_num_threads(previous)
    np.testing.assert_array_equal(*(model.predict_joint_log_proba(X) for model in models))
    with pytest.raises(ValueError, match="weight"):
        models[0].fit(X, y, np.zeros(len(y)))
    np.testing.assert_array_equal(*(model.predict_joint_log_proba(X) for model in models))
    assert not hasattr(models[0], "partial_fit")
    with pytest.raises(TypeError):
        subject.module.merge(models)
