"""Gaussian naive Bayes: log P(x | c) = -1/2 sum of (log(2 pi v_cj) + (x_j - m_cj)**2 / v_cj)."""

import numpy as np

from mojolearn.classic import ClassicNB
from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.matrix_model import MatrixModel
from mojolearn.core.priors import Prior, PriorOfSeenClasses
from mojolearn.core.storage import INHERITED
from mojolearn.distributions.gaussian import Gaussian
from mojolearn.inputs import parameters
from mojolearn.inputs.arrays import FloatArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.parameters import Parameters, Priors
from mojolearn.statistics.moments import Moments


class GaussianNB(ClassicNB[Gaussian]):
    """Naive Bayes for measurements: one bell curve per class and feature.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), or dict or Series by label, optional
        Non-negative priors that sum to 1. By default they are learned.
    var_smoothing : float, default=1e-9
        This share of the largest variance of any feature is added to every variance.

    Examples
    --------
    >>> GaussianNB().fit([[0], [2], [4], [6]], ["low", "low", "up", "up"]).predict_proba([[3]])
    array([[0.5, 0.5]])
    """

    _statistics = Moments

    def __init__(self, *, priors: Priors = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    def _checked_parameters(self, classes: Labels, n_features: int) -> Parameters:
        priors = parameters.priors(self.priors, classes, "priors")
        if priors is not None and not np.isclose(priors.sum(), 1):
            raise ValueError(f"The sum of the priors should be 1; it is {priors.sum()}.")
        smoothing = parameters.number(self.var_smoothing, "var_smoothing", least=0)
        return {"priors": priors, "var_smoothing": smoothing}

    def _prior(self, chosen: Parameters) -> Prior:
        return PriorOfSeenClasses(chosen["priors"])

    def _distribution(self, chosen: Parameters, statistics: Moments) -> Gaussian:
        return Gaussian(statistics, chosen["var_smoothing"], chosen.get(INHERITED))

    @fitted_attribute
    def class_prior_(self, model: MatrixModel[Gaussian]) -> FloatArray:
        """P(c): float64 of shape (n_classes,)."""
        return model.prior.probabilities(model.statistics.class_count)

    @fitted_attribute
    def theta_(self, model: MatrixModel[Gaussian]) -> FloatArray:
        """The means: float64 of shape (n_classes, n_features)."""
        return model.distribution.statistics.mean

    @fitted_attribute
    def var_(self, model: MatrixModel[Gaussian]) -> FloatArray:
        """The variances, `epsilon_` included: float64 of shape (n_classes, n_features)."""
        return model.distribution.variance()

    @fitted_attribute
    def epsilon_(self, model: MatrixModel[Gaussian]) -> float:
        """`var_smoothing` times the largest weighted variance of any feature in all data so far."""
        return np.float64(model.distribution.epsilon())
