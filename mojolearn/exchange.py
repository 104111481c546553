"""Carry a fitted model, or a whole Pipeline that ends in one, to and from scikit-learn."""

import copy
from collections.abc import Callable

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from mojolearn.bernoulli import BernoulliNB
from mojolearn.categorical import CategoricalNB
from mojolearn.classic import ClassicNB
from mojolearn.complement import ComplementNB
from mojolearn.engine import keeping_subnormals
from mojolearn.gaussian import GaussianNB
from mojolearn.interop.importing import imported
from mojolearn.multinomial import MultinomialNB

TWINS = (BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB)


@keeping_subnormals
def from_sklearn(model: BaseEstimator) -> BaseEstimator:
    """Return our estimator of the same name, fitted with a scikit-learn model's statistics.

    Parameters
    ----------
    model : a fitted estimator from ``sklearn.naive_bayes``, or a Pipeline that ends in one
        It stays as it is. A pipeline's other steps are copied.

    Returns
    -------
    estimator or Pipeline
        In the default numeric mode. `partial_fit` continues from the imported statistics.

    Raises
    ------
    ValueError
        If the model is outside what ours can represent, as with ``alpha=0``, or if its
        probabilities no longer follow from its counts and parameters.
    """
    return _converted(model, lambda theirs: imported(theirs, TWINS))


def to_sklearn(model: BaseEstimator) -> BaseEstimator:
    """Return scikit-learn's estimator of the same name, fitted with our model's statistics.

    Parameters
    ----------
    model : a fitted estimator with a twin in scikit-learn, or a Pipeline that ends in one
        It stays as it is. A pipeline's other steps are copied.

    Raises
    ------
    ValueError
        Where scikit-learn would refuse this model or score it wrongly.
    """
    return _converted(model, _exported)


def _exported(ours: BaseEstimator) -> BaseEstimator:
    if not isinstance(ours, ClassicNB):
        twins = ", ".join(kind.__name__ for kind in TWINS)
        raise TypeError(f"to_sklearn takes mojolearn's {twins}; got {type(ours)}.")
    return ours.to_sklearn()


def _converted(
    model: BaseEstimator, convert: Callable[[BaseEstimator], BaseEstimator]
) -> BaseEstimator:
    if not isinstance(model, Pipeline):
        return convert(model)
    last = model.steps[-1][1]
    return copy.deepcopy(model, {id(last): _converted(last, convert)})
