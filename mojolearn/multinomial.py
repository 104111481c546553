"""Multinomial naive Bayes: p_cj = (N_cj + alpha) / sum over k of (N_ck + alpha)."""

from mojolearn.classic import BagOfWordsNB
from mojolearn.distributions.multinomial import Multinomial
from mojolearn.inputs.parameters import Parameters
from mojolearn.statistics.counts import Counts


class MultinomialNB(BagOfWordsNB[Multinomial]):
    """Naive Bayes for counts, such as how often each word occurs. Fractions (tf-idf) work too.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        Added to every count. It must be greater than 0.
    force_alpha : bool, default=True
        Accepted as in scikit-learn; it has no effect.
    fit_prior : bool, default=True
        Whether to learn the priors; otherwise they are uniform.
    class_prior : array-like of shape (n_classes,), or dict or Series by label, optional
        Non-negative priors, which override `fit_prior`.

    Examples
    --------
    >>> MultinomialNB().fit([[2, 0], [1, 1]], ["loaded", "fair"]).predict_proba([[0, 2]])
    array([[0.8, 0.2]])
    """

    _statistics = Counts

    def _distribution(self, chosen: Parameters, statistics: Counts) -> Multinomial:
        return Multinomial(statistics, chosen["alpha"])
