"""Bernoulli naive Bayes: p_cj = (N_cj + alpha) / (N_c + 2 alpha), and absent features count."""

from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from mojolearn.classic import BagOfWordsNB
from mojolearn.core.storage import fitted_model
from mojolearn.distributions.bernoulli import Bernoulli
from mojolearn.engine import keeping_subnormals
from mojolearn.inputs import parameters
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.matrix import Data, Matrix
from mojolearn.inputs.parameters import Parameters, Priors
from mojolearn.statistics.presence import Presence


class BernoulliNB(OneToOneFeatureMixin, TransformerMixin, BagOfWordsNB[Bernoulli]):
    """Naive Bayes for features that are present or absent, such as the words of a short text.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        Added to every count. It must be greater than 0.
    force_alpha : bool, default=True
        Accepted as in scikit-learn; it has no effect.
    binarize : float or None, default=0.0
        A value strictly above it is present. None declares that X holds only 0 and 1.
    fit_prior : bool, default=True
        Whether to learn the priors; otherwise they are uniform.
    class_prior : array-like of shape (n_classes,), or dict or Series by label, optional
        Non-negative priors, which override `fit_prior`.

    Examples
    --------
    >>> BernoulliNB().fit([[1], [1], [0], [0]], ["spam", "spam", "ham", "ham"]).predict_proba([[0]])
    array([[0.75, 0.25]])
    """

    _statistics = Presence
    _takes_counts = False

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Priors = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior
        )
        self.binarize = binarize

    def _checked_parameters(self, classes: Labels, n_features: int) -> Parameters:
        binarize = None if self.binarize is None else parameters.number(self.binarize, "binarize")
        return super()._checked_parameters(classes, n_features) | {"binarize": binarize}

    def _distribution(self, chosen: Parameters, statistics: Presence) -> Bernoulli:
        return Bernoulli(statistics, chosen["alpha"], chosen["binarize"])

    @keeping_subnormals
    def transform(self, X: Data) -> Matrix:
        """Return the 0/1 matrix that the model sees: float32, and sparse if X is."""
        model = fitted_model(self)
        return model.distribution.encoding().binarize(self._query(model, X))

    def fit_transform(self, X: Data, y: ArrayLike | None = None, **fit_params: ArrayLike) -> Matrix:
        """Call `fit`, which needs y, and return `transform` of X."""
        return self.fit(X, y, **fit_params).transform(X)  # type: ignore[arg-type]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
