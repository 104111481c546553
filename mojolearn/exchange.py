"""The public way in from scikit-learn. The way out is each estimator's `to_sklearn`."""

from sklearn.base import BaseEstimator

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
def from_sklearn(model: BaseEstimator) -> ClassicNB:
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
    return imported(model, TWINS)
