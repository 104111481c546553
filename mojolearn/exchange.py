"""Carry fitted models to and from scikit-learn, with their statistics."""

import copy
import math
from typing import Any

import numpy as np
from sklearn import naive_bayes
from sklearn.utils.validation import check_is_fitted

from mojolearn.bernoulli import BernoulliNB
from mojolearn.categorical import CategoricalNB
from mojolearn.complement import ComplementNB
from mojolearn.discrete import DiscreteNB
from mojolearn.estimator import NaiveBayes
from mojolearn.gaussian import GaussianNB
from mojolearn.inputs import labels, parameters
from mojolearn.kernels.arithmetic import Array
from mojolearn.kernels.subnormals import keeping_subnormals
from mojolearn.linear import ALL
from mojolearn.multinomial import MultinomialNB
from mojolearn.state import Fitted
from mojolearn.statistics.moments import Moments

MODELS = (BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB)
COUNTERPARTS: dict[Any, Any] = {ours: getattr(naive_bayes, ours.__name__) for ours in MODELS}
SKLEARN_ALPHA_FLOOR = 1e-10  # what it really uses for a smaller alpha, unless force_alpha
SKLEARN_ROUNDING = 1e-4  # in a log probability; some of its models are fitted in float32


@keeping_subnormals
def from_sklearn(model: Any) -> NaiveBayes:
    """Return our estimator of the same name, fitted with a scikit-learn model's statistics.

    Parameters
    ----------
    model : a fitted estimator from ``sklearn.naive_bayes``
        It stays as it is.

    Returns
    -------
    estimator
        In the default numeric mode. `partial_fit` continues from the imported statistics.

    Raises
    ------
    ValueError
        If the model is outside what ours can represent, as with ``alpha=0``, or if its
        probabilities no longer follow from its counts and parameters.
    """
    kinds = [ours for ours, theirs in COUNTERPARTS.items() if type(model) is theirs]
    if not kinds:
        raise TypeError(f"from_sklearn takes a sklearn.naive_bayes estimator, not {type(model)}.")
    check_is_fitted(model)
    try:
        return _imported(kinds[0](**copy.deepcopy(model.get_params())), model)
    except (ValueError, NotImplementedError) as error:
        raise ValueError(f"Cannot import this {type(model).__name__}. {error}") from error


def _imported(ours: NaiveBayes, theirs: Any) -> NaiveBayes:
    if isinstance(ours, DiscreteNB) and not ours.force_alpha:
        ours.alpha = np.maximum(ours.alpha, SKLEARN_ALPHA_FLOOR).tolist()
    classes = labels.encode(theirs.classes_, None, "classes_")[0]
    shape = len(theirs.classes_), theirs.n_features_in_
    statistics = ours._statistics.from_plain(_statistics_of(theirs), *shape)
    names = copy.deepcopy(getattr(theirs, "feature_names_in_", None))
    checked = ours._checked_parameters(*shape)
    ours._fitted = fitted = Fitted(checked, classes, names, ours._default_mode(), statistics)
    ours._check_statistics(fitted)
    for name, table in _derived_tables(ours).items():
        their_table = np.hstack(getattr(theirs, name)).ravel()
        if not np.allclose(np.hstack(table).ravel(), their_table, rtol=0, atol=SKLEARN_ROUNDING):
            raise ValueError(
                f"Its {name} does not follow from its counts and parameters, as happens when "
                "either was changed after fitting."
            )
    return ours


def _statistics_of(model: Any) -> dict[str, Any]:
    class_count = _amounts(model.class_count_, "class_count_")
    if type(model) is naive_bayes.GaussianNB:
        mean, variance = np.array(model.theta_, np.float64), _amounts(model.var_, "var_")
        moments = {"class_count": class_count, "mean": mean, "mean_residue": np.zeros(mean.shape)}
        epsilon = _epsilon_within(model, moments | {"variance": variance})
        unsmoothed = (variance - epsilon) * (class_count[:, None] > 0)
        return moments | {"variance": unsmoothed, "inherited_epsilon": epsilon}
    if type(model) is naive_bayes.CategoricalNB:
        return {
            "class_count": class_count,
            "feature_count": _amounts(np.hstack(model.category_count_), "category_count_"),
            "n_categories": np.array([counts.shape[1] for counts in model.category_count_]),
        }
    counts = _amounts(model.feature_count_, "feature_count_")
    if type(model) is naive_bayes.BernoulliNB:
        if np.any(counts > class_count[:, None] * (1 + 1e-9)):
            raise ValueError("It was fitted with binarize=None on values other than 0 and 1.")
        counts = np.minimum(counts, class_count[:, None])
        weights = np.append(class_count, class_count[:, None] - counts)
        lightest = float(weights.min(where=weights > 0, initial=np.inf))
        return {"class_count": class_count, "feature_count": counts, "lightest": lightest}
    return {"class_count": class_count, "feature_count": counts}


def _epsilon_within(model: Any, smoothed: dict[str, Array]) -> float:
    """How much of `var_` is smoothing.

    After batches it holds a blend of their epsilons, and `epsilon_` tells only the last. The
    epsilon of all the data is near that blend, and is what further training will put back.
    """
    moments = Moments.from_plain(smoothed, len(model.classes_), model.n_features_in_)
    smoothing = parameters.number(model.var_smoothing, "var_smoothing", least=0)
    epsilon = moments.overall_variance().max() * smoothing / (1 + smoothing)
    if math.isclose(epsilon, model.epsilon_, rel_tol=SKLEARN_ROUNDING):
        epsilon = model.epsilon_
    return float(moments.variance[moments.class_count > 0].min(initial=epsilon))


def _amounts(values: Any, name: str) -> Array:
    amounts = np.array(values, np.float64)
    if not (amounts.min() >= 0 and amounts.max() < np.inf):
        raise ValueError(f"Its {name} holds negative or non-finite values.")
    return amounts


def _derived_tables(model: Any) -> dict[str, Any]:
    """The attributes that scikit-learn predicts from and that we derive, in float64."""
    fitted = model._require_fitted()
    if isinstance(model, GaussianNB):
        return {"class_prior_": np.array(model.class_prior_)}
    log_prob = model._evidence(fitted).present(ALL)
    if isinstance(model, CategoricalNB):
        log_prob = fitted.statistics.by_feature(log_prob)
    return {"class_log_prior_": model._log_prior(fitted), "feature_log_prob_": log_prob}


@keeping_subnormals
def to_sklearn(model: Any) -> Any:
    fitted = model._require_fitted()
    model._predictor(fitted)  # raises if this model cannot predict
    if reason := _why_sklearn_cannot(model, fitted):
        raise ValueError(f"Cannot export this {type(model).__name__}: scikit-learn {reason}.")
    kind = next(theirs for ours, theirs in COUNTERPARTS.items() if isinstance(model, ours))
    theirs = kind(**copy.deepcopy(fitted.parameters))
    if isinstance(model, DiscreteNB) and np.min(theirs.alpha) < SKLEARN_ALPHA_FLOOR:
        theirs.force_alpha = True
    tables = _derived_tables(model)
    for name in dir(type(model)):
        is_fitted_attribute = name.endswith("_") and not name.startswith("_")
        if is_fitted_attribute and name != "numeric_mode_" and hasattr(model, name):
            setattr(theirs, name, copy.deepcopy(tables.get(name, getattr(model, name))))
    return theirs


def _why_sklearn_cannot(model: Any, fitted: Fitted[Any]) -> str | None:
    if isinstance(model, BernoulliNB):
        if (fitted.parameters["binarize"] or 0) < 0:
            return "refuses a negative binarize"
        if np.ndim(fitted.parameters["alpha"]):
            return "mishandles a per-feature alpha in this model"
        present, absent = model._evidence(fitted)
        assert absent
        if not np.allclose(1 - np.exp(present(ALL)), np.exp(absent(ALL)), SKLEARN_ROUNDING, 0):
            return "computes 1 - p by subtraction, which loses it at this small an alpha"
    if isinstance(model, GaussianNB):
        if not model.var_.all():
            return "gives NaN where a variance is 0"
        if model.class_prior_[model.class_count_ == 0].any():
            return "lets a class without data win if it has a prior"
    return None
