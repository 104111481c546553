"""Complement naive Bayes: a feature weighs -log q_cj, its share among the *other* classes."""

from numpy.typing import ArrayLike

from mojolearn.classic import BagOfWordsNB
from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.matrix_model import MatrixModel
from mojolearn.core.priors import Prior, UnusedPrior
from mojolearn.distributions.complement import Complement
from mojolearn.inputs import parameters
from mojolearn.inputs.arrays import FloatArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.parameters import Parameters, Priors
from mojolearn.statistics.counts import Counts


class ComplementNB(BagOfWordsNB[Complement]):
    """Naive Bayes for counts that scores each class by how badly the other classes fit.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        Added to every count. It must be greater than 0.
    force_alpha : bool, default=True
        Accepted as in scikit-learn; it has no effect.
    fit_prior : bool, default=True
        Sets `class_log_prior_` only: the scores ignore the priors.
    class_prior : array-like of shape (n_classes,), or dict or Series by label, optional
        Likewise.
    norm : bool, default=False
        Whether to scale each class's weights to sum to 1.

    Examples
    --------
    >>> ComplementNB().fit([[2, 0], [1, 1]], ["loaded", "fair"]).predict_proba([[0, 2]])
    array([[0.8, 0.2]])
    """

    _statistics = Counts

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Priors = None,
        norm: bool = False,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.norm = norm

    def _checked_parameters(self, classes: Labels, n_features: int) -> Parameters:
        norm = parameters.flag(self.norm, "norm")
        return super()._checked_parameters(classes, n_features) | {"norm": norm}

    def _prior(self, chosen: Parameters) -> Prior:
        return UnusedPrior(chosen["class_prior"], is_learned=chosen["fit_prior"])

    def _distribution(self, chosen: Parameters, statistics: Counts) -> Complement:
        return Complement(statistics, chosen["alpha"], chosen["norm"])

    @fitted_attribute
    def feature_all_(self, model: MatrixModel[Complement]) -> FloatArray:
        """The weighted count of each feature in all classes: float64 of shape (n_features,)."""
        return model.distribution.feature_totals()
