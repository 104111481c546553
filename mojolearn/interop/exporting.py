"""A fitted model -> scikit-learn's estimator."""

import copy
from typing import Any

import numpy as np
from sklearn import naive_bayes
from sklearn.base import BaseEstimator

from mojolearn.core.matrix_model import MatrixModel
from mojolearn.core.storage import constructor_arguments
from mojolearn.distributions.bernoulli import Bernoulli
from mojolearn.distributions.categorical import Categorical
from mojolearn.distributions.complement import Complement
from mojolearn.distributions.gaussian import Gaussian
from mojolearn.distributions.multinomial import Multinomial
from mojolearn.engine import ALL

COUNTERPARTS: dict[type, type[BaseEstimator]] = {
    Bernoulli: naive_bayes.BernoulliNB,
    Categorical: naive_bayes.CategoricalNB,
    Complement: naive_bayes.ComplementNB,
    Gaussian: naive_bayes.GaussianNB,
    Multinomial: naive_bayes.MultinomialNB,
}
SKLEARN_ALPHA_FLOOR = 1e-10  # what it really uses for a smaller alpha, unless force_alpha
SKLEARN_ROUNDING = 1e-4  # in a log probability; some of its models are fitted in float32


def exported(model: MatrixModel[Any]) -> BaseEstimator:
    kind = COUNTERPARTS[type(model.distribution)]
    theirs = kind(**copy.deepcopy(constructor_arguments(model)))
    if np.min(getattr(theirs, "alpha", 1)) < SKLEARN_ALPHA_FLOOR:
        theirs.force_alpha = True
    with model.held():
        model.predictors()  # raises if this model cannot predict
        if reason := _why_sklearn_cannot(model):
            raise ValueError(f"Cannot export this {kind.__name__}: scikit-learn {reason}.")
        vars(theirs).update(copy.deepcopy(_statistics(model) | derived_tables(model)))
    return theirs


def derived_tables(model: MatrixModel[Any]) -> dict[str, Any]:
    """The attributes that scikit-learn predicts from and that we derive, in float64."""
    distribution, class_count = model.distribution, model.statistics.class_count
    if isinstance(distribution, Gaussian):
        return {"class_prior_": model.prior.probabilities(class_count)}
    if isinstance(distribution, Categorical):
        log_prob: object = distribution.statistics.by_feature(distribution.formula().weights(ALL))
    else:
        log_prob = model.distribution.formula().weights(ALL)
    return {"class_log_prior_": model.prior.logs(class_count), "feature_log_prob_": log_prob}


def _statistics(model: MatrixModel[Any]) -> dict[str, object]:
    distribution, class_count = model.distribution, model.statistics.class_count
    found: dict[str, object] = {"classes_": model.classes, "class_count_": class_count}
    found["n_features_in_"] = model.n_features
    if model.feature_names is not None:
        found["feature_names_in_"] = model.feature_names
    if isinstance(distribution, Gaussian):
        mean, epsilon = distribution.statistics.mean, np.float64(distribution.epsilon())
        return found | {"theta_": mean, "var_": distribution.variance(), "epsilon_": epsilon}
    if isinstance(distribution, Categorical):
        sums = distribution.statistics
        counts = sums.by_feature(sums.feature_count)
        return found | {"category_count_": counts, "n_categories_": sums.n_categories}
    if isinstance(distribution, Complement):
        found["feature_all_"] = distribution.feature_totals()
    return found | {"feature_count_": model.distribution.statistics.feature_count}


def _why_sklearn_cannot(model: MatrixModel[Any]) -> str | None:
    distribution, class_count = model.distribution, model.statistics.class_count
    if isinstance(distribution, Bernoulli):
        if (distribution.binarize or 0) < 0:
            return "refuses a negative binarize"
        if np.ndim(distribution.alpha):
            return "mishandles a per-feature alpha in this model"
        _, present, absent, _ = distribution.formula()
        assert absent
        if not np.allclose(1 - np.exp(present(ALL)), np.exp(absent(ALL)), SKLEARN_ROUNDING, 0):
            return "computes 1 - p by subtraction, which loses it at this small an alpha"
    if isinstance(distribution, Gaussian):
        if not distribution.variance().all():
            return "gives NaN where a variance is 0"
        if model.prior.probabilities(class_count)[class_count == 0].any():
            return "lets a class without data win if it has a prior"
    return None
