"""The estimator interface."""

import inspect

import numpy as np
import pytest
import sklearn
from sklearn import naive_bayes
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from conformance.judging.comparison import (
    require_agreement,
)
from conformance.judging.expectations import tolerances_for
from conformance.matrix.datasets import sample
from conformance.models import MODELS, having, lacking

pytestmark = pytest.mark.estimator


@pytest.mark.once
@pytest.mark.clause("API-1")
def test_constructor_is_scikit_learns(subject, model):
    parameters = inspect.signature(getattr(subject.module, model)).parameters.values()
    found = {parameter.name: parameter.default for parameter in parameters}
    assert found == MODELS[model].defaults, f"its parameters are {found}"
    assert {parameter.kind for parameter in parameters} == {inspect.Parameter.KEYWORD_ONLY}


@pytest.mark.once
@pytest.mark.clause("API-1")
def test_no_parameter_may_be_given_by_position(subject, model):
    kind, first = type(subject.make(model)), next(iter(MODELS[model].defaults.values()))
    with pytest.raises(TypeError):
        kind(first)


@pytest.mark.once
@pytest.mark.clause("API-2")
def test_parameters_can_be_read_and_set(subject, model):
    estimator, name = subject.make(model), MODELS[model].smoothing or MODELS[model].priors
    assert estimator.set_params(**{name: 0.25}) is estimator
    assert estimator.get_params(deep=True) == {**MODELS[model].defaults, name: 0.25}
    with pytest.raises(ValueError):  # noqa: PT011 (the documented interface gives no message)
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
@pytest.mark.parametrize("name", ["sample_weight", "renamed"])
def test_pipeline_routes_weights(subject, model, name):
    """They are requested without a word from the user, who may ask for them by another name."""
    X, y = sample(model)
    weights, estimator = np.full(len(y), 2.0), subject.make(model)
    with sklearn.config_context(enable_metadata_routing=True):
        if name != "sample_weight":
            estimator.set_fit_request(sample_weight=name)
        pipeline = clone(make_pipeline(FunctionTransformer(), estimator))
        pipeline.fit(X, y, **{name: weights})
    require_agreement(pipeline[-1], tolerances_for(subject, model, X, y, weights), X)


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("API-3")
def test_search_and_calibration_train_it_on_each_fold(subject, model):
    X, y = sample(model, 120)
    X[1] = 3  # so that both folds know every code
    rows, name, values = np.arange(120), MODELS[model].smoothing, [0.1, 30]
    folds = [(rows[::2], rows[1::2]), (rows[1::2], rows[::2])]
    search = GridSearchCV(subject.make(model), {name: values}, cv=folds, scoring="neg_log_loss")
    scores = search.set_params(error_score="raise").fit(X, y).cv_results_
    calibrated = CalibratedClassifierCV(subject.make(model), cv=folds).fit(X, y)
    for i, (train, test) in enumerate(folds):
        for value, score in zip(values, scores[f"split{i}_test_score"], strict=True):
            alone = subject.make(model, **{name: value}).fit(X[train], y[train])
            assert score == -log_loss(y[test], alone.predict_proba(X[test]))
        inner = calibrated.calibrated_classifiers_[i].estimator
        require_agreement(inner, tolerances_for(subject, model, X[train], y[train]), X)
    assert np.isfinite(calibrated.predict_proba(X)).all()


@pytest.mark.needs("predict_log_proba", "predict_joint_log_proba")
@pytest.mark.clause("API-4")
def test_logs_have_the_implementations_precision(subject, model):
    X, y = sample(model)
    fitted = subject.make(model).fit(X, y)
    wanted = "float64" if subject.mode == "fast" else subject.precision
    assert fitted.predict_log_proba(X).dtype == fitted.predict_joint_log_proba(X).dtype == wanted
    if "counts" in MODELS[model].traits:
        tables = fitted.class_log_prior_, fitted.feature_log_prob_[0]
        assert {str(table.dtype) for table in tables} == {subject.precision}


@pytest.mark.once
@pytest.mark.clause("API-5")
def test_there_is_no_decision_function(subject, model):
    assert not hasattr(subject.make(model).fit(*sample(model)), "decision_function")


HOOKS = [
    *("_check_X", "_check_X_y", "_check_alpha", "_count", "_init_counters", "_partial_fit"),
    *("_joint_log_likelihood", "_update_class_log_prior", "_update_feature_log_prob"),
    "_update_mean_variance",
]


@pytest.mark.once
@pytest.mark.models(*having("scikit-learn"))
@pytest.mark.clause("API-6")
def test_overridden_hook_is_never_ignored(subject, model):
    def hook(*arguments, **options):
        raise ZeroDivisionError

    X, y = sample(model)
    for name in (name for name in HOOKS if hasattr(getattr(naive_bayes, model), name)):
        try:
            subclass = type(model, (type("Mixin", (), {name: hook}), type(subject.make(model))), {})
        except TypeError:
            continue
        with pytest.raises(ZeroDivisionError):
            subclass().fit(X, y).predict(X)
