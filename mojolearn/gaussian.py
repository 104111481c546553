"""Gaussian naive Bayes: log P(x | c) = -1/2 sum of (log(2 pi v_cj) + (x_j - m_cj)**2 / v_cj)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mojolearn.estimator import NaiveBayes
from mojolearn.inputs import parameters
from mojolearn.inputs.parameters import Parameters
from mojolearn.inputs.reading import Reading
from mojolearn.kernels.arithmetic import SMALLEST_NORMAL, Array, log, row_sums
from mojolearn.kernels.domains import is_finite
from mojolearn.kernels.predicting import Scorer
from mojolearn.kernels.reading import as_measurements
from mojolearn.kernels.scoring import Table, far_row_scorer, gaussian_scorer
from mojolearn.kernels.tiles import NOTHING, aligned_zeros
from mojolearn.state import Fitted, fitted_attribute
from mojolearn.statistics.moments import Moments


class GaussianNB(NaiveBayes):
    """Naive Bayes for measurements: one bell curve per class and feature.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), optional
        Non-negative priors that sum to 1. By default they are learned.
    var_smoothing : float, default=1e-9
        This share of the largest variance of any feature is added to every variance.

    Examples
    --------
    >>> GaussianNB().fit([[0], [2], [4], [6]], ["low", "low", "up", "up"]).predict_proba([[3]])
    array([[0.5, 0.5]])
    """

    _statistics = Moments
    _prior_parameter = "priors"

    def __init__(self, *, priors: ArrayLike | None = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    def _checked_parameters(self, n_classes: int, n_features: int) -> Parameters:
        priors = parameters.priors(self.priors, n_classes, "priors")
        if priors is not None and not np.isclose(priors.sum(), 1):
            raise ValueError(f"The sum of the priors should be 1; it is {priors.sum()}.")
        smoothing = parameters.number(self.var_smoothing, "var_smoothing", least=0)
        return {"priors": priors, "var_smoothing": smoothing}

    def _reading(self, chosen: Parameters) -> Reading:
        return Reading(type(self).__name__, is_finite, as_measurements)

    def _scorer(self, fitted: Fitted[Moments]) -> Scorer:
        log_prior, mean, scale, log_height = _curves(fitted)
        n_classes, n_features = mean.shape
        width = n_features + 7 & -8
        curves = aligned_zeros(n_classes * 2 * width, np.float64).reshape(-1, 2, width)
        curves[:, 0, :n_features], curves[:, 1, :n_features] = mean, scale
        exact = Table(gaussian_scorer(), curves.ravel(), width, n_classes)
        bias = log_prior + row_sums(log_height).ravel()
        return Scorer(Table(0, NOTHING, 0, 0), exact, bias, n_classes, far_row_scorer())

    def _score_terms(self, fitted: Fitted[Moments], row: NDArray[Any]) -> tuple[Array, Array]:
        log_prior, mean, scale, log_height = _curves(fitted)
        return log_prior, log_height - ((row.astype(float) - mean) * scale) ** 2

    @fitted_attribute
    def class_prior_(self, fitted: Fitted[Moments]) -> Array:
        """P(c): float64 of shape (n_classes,)."""
        return _prior(fitted)

    @fitted_attribute
    def theta_(self, fitted: Fitted[Moments]) -> Array:
        """The means: float64 of shape (n_classes, n_features)."""
        return fitted.statistics.mean

    @fitted_attribute
    def var_(self, fitted: Fitted[Moments]) -> Array:
        """The variances, `epsilon_` included: float64 of shape (n_classes, n_features)."""
        return fitted.statistics.variance + _epsilon(fitted)

    @fitted_attribute
    def epsilon_(self, fitted: Fitted[Moments]) -> float:
        """`var_smoothing` times the largest weighted variance of any feature in all data so far."""
        return np.float64(_epsilon(fitted))


def _prior(fitted: Fitted[Moments]) -> Array:
    given: Array | None = fitted.parameters["priors"]
    counts = fitted.statistics.class_count
    shares = counts if counts.any() else np.ones(len(counts))
    return shares / row_sums(shares).item() if given is None else given


def _epsilon(fitted: Fitted[Moments]) -> float:
    moments = fitted.statistics
    if moments.inherited_epsilon is not None:
        return moments.inherited_epsilon
    return float(fitted.parameters["var_smoothing"]) * float(moments.overall_variance().max())


def _curves(fitted: Fitted[Moments]) -> tuple[Array, Array, Array, Array]:
    """Log priors, and log density = log_height - ((x - mean) * scale)**2 for each curve.

    An impossible class has flat curves, so that they can neither overflow nor be refused.
    """
    moments = fitted.statistics
    seen = moments.class_count > 0
    log_prior = log(_prior(fitted) * seen)
    possible = log_prior > -np.inf
    if not possible.any():
        raise ValueError("No class has both a positive prior and training data.")
    mean, scale, log_height = np.zeros((3, *moments.mean.shape))
    with np.errstate(over="ignore"):
        variance = moments.variance[possible] + _epsilon(fitted)
    constant = not variance.any() and not np.ptp(moments.mean[seen], axis=0).any()
    if constant and fitted.parameters["var_smoothing"] > 0:  # only the priors can speak
        return log_prior, mean, scale, log_height

    if variance.max() == math.inf:
        raise ValueError("The variances overflow float64: var_smoothing is too large.")
    if variance.min() < SMALLEST_NORMAL:
        c, j = np.argwhere(variance < SMALLEST_NORMAL)[0]
        name = "" if fitted.feature_names is None else f" ({fitted.feature_names[j]})"
        raise ValueError(
            f"Feature {j}{name} has zero variance in class {fitted.classes[possible][c]}, or one "
            "too small for float64. Use a positive var_smoothing, or scale X up."
        )
    mean[possible], scale[possible] = moments.mean[possible], np.sqrt(0.5) / np.sqrt(variance)
    log_height[possible] = -0.5 * (log(2 * math.pi) + log(variance))
    return log_prior, mean, scale, log_height
