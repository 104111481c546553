"""The estimator interface."""

import inspect

import numpy as np
import pytest
import sklearn
from sklearn import naive_bayes
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from conformance.harness.data import sample
from conformance.harness.judging import require_agreement, tolerances_for

pytestmark = pytest.mark.estimator


def parameters_of(kind):
    return [(p.name, p.kind, p.default) for p in inspect.signature(kind).parameters.values()]


@pytest.mark.once
@pytest.mark.clause("API-1")
def test_constructor_is_scikit_learns(subject, model):
    assert parameters_of(getattr(subject.module, model)) == parameters_of(
        getattr(naive_bayes, model)
    )


@pytest.mark.once
@pytest.mark.clause("API-2")
def test_parameters_can_be_read_and_set(subject, model):
    estimator, name = subject.make(model), "var_smoothing" if model == "GaussianNB" else "alpha"
    assert estimator.set_params(**{name: 0.25}) is estimator
    assert (
        estimator.get_params(deep=True) == getattr(naive_bayes, model)(**{name: 0.25}).get_params()
    )
    with pytest.raises(ValueError, match="colour"):
        estimator.set_params(colour=1)


@pytest.mark.once
@pytest.mark.clause("API-3")
def test_clone_is_unfitted(subject, model):
    X, y = sample(model)
    fresh = clone(subject.make(model).fit(X, y))
    assert is_classifier(fresh)
    assert not hasattr(fresh, "classes_")
    with pytest.raises(NotFittedError):
        fresh.predict(X)


@pytest.mark.clause("API-3")
def test_pipeline_routes_weights(subject, model):
    X, y = sample(model)
    weights = np.full(len(y), 2.0)
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = subject.make(model).set_fit_request(sample_weight=True)
        pipeline = clone(make_pipeline(FunctionTransformer(), estimator))
        pipeline.fit(X, y, sample_weight=weights)
    require_agreement(pipeline[-1], tolerances_for(subject, model, X, y, weights), X)


@pytest.mark.clause("API-3")
def test_search_and_calibration_match_scikit_learns(subject, model):
    X, y = sample(model, 120)
    grid = {"var_smoothing" if model == "GaussianNB" else "alpha": [0.1, 30]}
    given = {"min_categories": 4} if model == "CategoricalNB" else {}  # a fold may lack a code
    estimators = subject.make(model, **given), getattr(naive_bayes, model)(**given)
    ours, theirs = (
        GridSearchCV(e, grid, cv=2, scoring="neg_log_loss").fit(X, y) for e in estimators
    )
    scores = [search.cv_results_["mean_test_score"] for search in (ours, theirs)]
    np.testing.assert_allclose(*scores, rtol=1e-4)
    calibrated = [CalibratedClassifierCV(e, cv=2).fit(X, y).predict_proba(X) for e in estimators]
    np.testing.assert_allclose(*calibrated, atol=1e-3)  # it fits a curve by iteration


@pytest.mark.needs("predict_log_proba", "predict_joint_log_proba")
@pytest.mark.clause("API-4")
def test_logs_have_the_implementations_precision(subject, model):
    X, y = sample(model)
    fitted = subject.make(model).fit(X, y)
    wanted = "float64" if subject.mode == "fast" else subject.precision
    assert fitted.predict_log_proba(X).dtype == fitted.predict_joint_log_proba(X).dtype == wanted
    if model != "GaussianNB":
        tables = fitted.class_log_prior_, fitted.feature_log_prob_[0]
        assert {str(table.dtype) for table in tables} == {subject.precision}


@pytest.mark.once
@pytest.mark.clause("API-5")
def test_there_is_no_decision_function(subject, model):
    assert not hasattr(subject.make(model).fit(*sample(model)), "decision_function")


HOOKS = {
    "GaussianNB": ["_check_X", "_joint_log_likelihood", "_partial_fit", "_update_mean_variance"],
    "others": [
        *("_check_X", "_check_X_y", "_check_alpha", "_count", "_init_counters"),
        *("_joint_log_likelihood", "_update_class_log_prior", "_update_feature_log_prob"),
    ],
}


@pytest.mark.once
@pytest.mark.clause("API-6")
def test_overridden_hook_is_never_ignored(subject, model):
    def hook(*arguments, **options):
        raise ZeroDivisionError

    X, y = sample(model)
    for name in HOOKS.get(model, HOOKS["others"]):
        try:
            subclass = type(model, (type("Mixin", (), {name: hook}), type(subject.make(model))), {})
        except TypeError:
            continue
        with pytest.raises(ZeroDivisionError):
            subclass().fit(X, y).predict(X)
