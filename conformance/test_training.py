"""Training calls, weights and scale."""

import numpy as np
import pytest

from conformance.judging.bits import require_same_bits, snapshot
from conformance.judging.comparison import (
    require_agreement,
    require_within,
)
from conformance.judging.expectations import tolerances_for
from conformance.matrix.datasets import sample
from conformance.models import MODELS, lacking


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("TRAIN-3")
def test_classes_are_declared_once(subject, model):
    X, y = sample(model)
    with pytest.raises(ValueError):  # noqa: PT011 (the documented interface gives no message)
        subject.make(model).partial_fit(X, y)
    estimator = subject.make(model).partial_fit(X, y, classes=[2, 0, 1])
    estimator.partial_fit(X, y).partial_fit(X, y, classes=[0, 1, 2])
    assert estimator.class_count_.sum() == 3 * len(y)
    for changed in ([0, 1, 2, 3], [0, 1, 3], [0, 1]):
        with pytest.raises(ValueError):  # noqa: PT011
            estimator.partial_fit(X[y < 2], y[y < 2], classes=changed)


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("TRAIN-4")
def test_fit_starts_afresh_and_returns_the_estimator(subject, model):
    X, y = sample(model)
    used = subject.make(model)
    assert used.partial_fit(X[:, :4] + 3, y + 5, [5, 6, 7, 8]) is used
    assert used.fit(X, y) is used
    fresh = snapshot(subject.make(model).fit(X, y), X)
    require_same_bits(snapshot(used, X), fresh)
    require_same_bits(snapshot(used.fit(X, y), X), fresh)  # where the old counts would still fit


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("TRAIN-2")
def test_predictions_follow_each_batch(subject, model):
    X, y = sample(model)
    estimator = subject.make(model).fit(X, y)
    snapshot(estimator, X)  # whatever it derives now must not outlive the next batch
    estimator.partial_fit(X, (y + 1) % 3)
    both = np.vstack([X, X]), np.concatenate([y, (y + 1) % 3])
    require_agreement(estimator, tolerances_for(subject, model, *both), X)


@pytest.mark.clause("TRAIN-5")
def test_zero_weight_row_is_absent_but_its_label_stays(subject, model):
    X, y = sample(model)
    outlier = np.vstack([X, np.full(X.shape[1], 900)])
    fitted = subject.make(model).fit(outlier, np.append(y, 0), np.append(np.ones(len(y)), 0))
    require_agreement(fitted, tolerances_for(subject, model, X, y), X)
    fitted.fit(X, y, y != 1)
    assert np.asarray(fitted.classes_).tolist() == [0, 1, 2]
    assert fitted.class_count_[1] == 0


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("TRAIN-5")
def test_no_weight_at_all(subject, model):
    X, y = sample(model)
    nothing = np.zeros(len(y))
    with pytest.raises(ValueError, match="weight"):
        subject.make(model).fit(X, y, nothing)
    estimator = subject.make(model).partial_fit(X + 5, y, [0, 1, 2], nothing)
    with pytest.raises(ValueError, match="weight"):
        estimator.predict(X)
    estimator.partial_fit(X, y).partial_fit(X + 5, y, sample_weight=nothing)
    require_agreement(estimator, tolerances_for(subject, model, X, y), X)


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("TRAIN-7")
def test_single_rows_count_after_a_weight_of_2_to_the_24(subject, model):
    X = np.ones((1, 2), np.float32)
    estimator = subject.make(model).partial_fit(X, [0], [0, 1], [2.0**24])
    for _ in range(3):
        estimator.partial_fit(X, [0])
    assert estimator.class_count_.tolist() == [2**24 + 3, 0]
    if "category_count_" in MODELS[model].quantities:
        assert estimator.category_count_[0][0].tolist() == [0, 2**24 + 3]
    elif "feature_count_" in MODELS[model].quantities:
        assert estimator.feature_count_[0].tolist() == [2**24 + 3] * 2


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.models("BernoulliNB")
@pytest.mark.clause("TRAIN-7")
def test_2_to_the_24_plus_3_rows_count_exactly(subject, model):
    n = 2**24 + 3
    fitted = subject.make(model).fit(np.ones((n, 1), np.float32), np.zeros(n, np.uint8))
    assert fitted.class_count_.tolist() == fitted.feature_count_[0].tolist() == [n]


@pytest.mark.once
@pytest.mark.models("GaussianNB")
@pytest.mark.clause("TRAIN-7", "GAUSS-7")
def test_two_million_float32_rows_near_10000_keep_their_variance(subject, model):
    X = (10_000 + np.random.default_rng(0).normal(size=(2_000_000, 2))).astype(np.float32)
    fitted = subject.make(model, var_smoothing=0).fit(X, np.zeros(len(X), int))
    variance = (X - 10_000).var(axis=0, dtype=float)
    require_within("var_", fitted.var_[0], variance, 1e-9 * variance)
