"""Priors and smoothing."""

import warnings

import numpy as np
import pytest

from conformance.arithmetic.bounds import PROMISE
from conformance.judging.bits import require_same_bits, snapshot
from conformance.judging.comparison import (
    require_agreement,
    require_within,
)
from conformance.judging.expectations import tolerances_for
from conformance.matrix.datasets import sample
from conformance.models import MODELS, having


@pytest.mark.models(*having("counts"))
@pytest.mark.clause("PRIOR-2")
def test_given_priors_are_logged_as_they_are(subject, model):
    fitted = subject.make(model, fit_prior=False, class_prior=[2, 5, 1]).fit(*sample(model))
    logs, u = np.log([2, 5, 1]), tolerances_for(subject, model, *sample(model)).u
    require_within("class_log_prior_", fitted.class_log_prior_, logs, 4 * u * logs)


@pytest.mark.models(*having("priors"))
@pytest.mark.clause("PRIOR-3")
def test_zero_prior_is_quietly_impossible(subject, model):
    X, y = sample(model)
    name = MODELS[model].priors
    # Evidence so strong that a prior which is merely tiny would give way to it.
    queries = np.vstack([X, 10_000 * X]) if "magnitudes" in MODELS[model].traits else X
    with warnings.catch_warnings(action="error"):
        fitted = subject.make(model, **{name: [0, 0.5, 0.5]}).fit(X, y)
        np.testing.assert_array_equal(fitted.predict_proba(queries)[:, 0], 0)
        assert 0 not in fitted.predict(queries)


@pytest.mark.models(*having("counts"))
@pytest.mark.clause("ALPHA-1")
@pytest.mark.parametrize("alpha", [0, -1.5])
def test_alpha_must_be_positive(subject, model, alpha):
    X, y = sample(model)
    for force_alpha in (True, False):
        with pytest.raises(NotImplementedError):
            subject.make(model, alpha=alpha, force_alpha=force_alpha).fit(X, y)
        with pytest.raises(NotImplementedError):
            subject.make(model, alpha=alpha, force_alpha=force_alpha).partial_fit(X, y, [0, 1, 2])


@pytest.mark.models(*having("linear"))
@pytest.mark.clause("ALPHA-3", "ALPHA-1")
def test_every_features_alpha_must_be_positive(subject, model):
    with pytest.raises(NotImplementedError, match="alpha"):
        subject.make(model, alpha=np.array([1, 0, 1])).fit(*sample(model, n_features=3))


@pytest.mark.models(*having("counts"))
@pytest.mark.clause("ALPHA-2")
def test_force_alpha_has_no_effect(subject, model):
    X, y = np.eye(3), [0, 1, 2]
    forced, free = (subject.make(model, alpha=1e-14, force_alpha=f) for f in (True, False))
    with warnings.catch_warnings(action="error"):
        require_same_bits(snapshot(forced.fit(X, y), X), snapshot(free.fit(X, y), X))


@pytest.mark.models(*having("linear"))
@pytest.mark.clause("ALPHA-3")
@pytest.mark.parametrize("n_features", [3, 11])  # with 3, there are as many as classes
def test_alpha_per_feature(subject, model, n_features):
    X, y = sample(model, n_features=n_features)
    alpha = np.linspace(0.1, 9, n_features)
    fitted = subject.make(model, alpha=alpha).fit(X, y)
    require_agreement(fitted, tolerances_for(subject, model, X, y, alpha=alpha), X)


@pytest.mark.models(*having("counts"))
@pytest.mark.clause("ALPHA-4")
@pytest.mark.parametrize("batched", [False, True], ids=["fit", "single_rows"])
@pytest.mark.parametrize("other", [2, 1e17], ids=["one_heavy_class", "two_heavy_classes"])
def test_light_rows_count_beside_heavy_ones(subject, model, batched, other):
    X, y = np.array([[1, 0], [0, 1], [1, 0], [0, 1]]), np.array([0, 0, 1, 1])
    weights, estimator = np.array([1e17, 1, other, 3]), subject.make(model, alpha=1e-6)
    for rows in np.split(np.arange(4), 4 if batched else 1):
        estimator.partial_fit(X[rows], y[rows], [0, 1], weights[rows])
    expected = tolerances_for(subject, model, X, y, weights, alpha=1e-6).model.predict_proba(X)
    require_within("predict_proba", estimator.predict_proba(X), expected, PROMISE)
