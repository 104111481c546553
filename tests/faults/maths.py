"""Faults in the formulas."""

from dataclasses import replace

import numpy as np

from mojolearn.kernels.arithmetic import log
from mojolearn.linear import Evidence, build_scorer
from tests.faults.planting import Wrapped, fault, is_array


def with_parameters(fitted, **changed):
    return replace(fitted, parameters=fitted.parameters | changed)


def with_statistics(fitted, **changed):
    return replace(fitted, statistics=replace(fitted.statistics, **changed))


@fault("BernoulliNB")
class ThresholdIncluded(Wrapped):
    """>= for > at a positive threshold"""

    def _reading(self, chosen):
        reading = super()._reading(chosen)
        return replace(reading, threshold=reading.threshold * (1 - 1e-7))


@fault("BernoulliNB")
class AbsentDropped(Wrapped):
    """absent features add nothing"""

    def _scorer(self, fitted):
        evidence = Evidence(self._evidence(fitted).present)
        return build_scorer(evidence, self._log_prior(fitted), fitted.statistics.n_features, False)


@fault("BernoulliNB")
class OneAlphaInTheDenominator(Wrapped):
    """N_c + alpha for N_c + 2 alpha"""

    def _evidence(self, fitted):
        present, absent = super()._evidence(fitted)
        alpha, total = np.mean(fitted.parameters["alpha"]), fitted.statistics.class_count[:, None]
        return Evidence(lambda j: present(j) + log(total + 2 * alpha) - log(total + alpha), absent)


@fault("BernoulliNB")
class ComplementBySubtraction(Wrapped):
    """log(1 - p) from p and not from the counts"""

    def _evidence(self, fitted):
        present = super()._evidence(fitted).present
        return Evidence(present, lambda j: log(np.maximum(1 - np.exp(present(j)), 1e-300)))


@fault("BernoulliNB")
class NarrowedBeforeThreshold(Wrapped):
    """float64 X is cast to float32 before the threshold"""

    def query(self, X):
        return X.astype(np.float32) if is_array(X) and abs(X).max() < 1e38 else X

    def training_data(self, X, y, weights):
        return self.query(X), y, weights


@fault("BernoulliNB")
class QueriesCutAtZero(Wrapped):
    """the threshold applies to training only"""

    def _predictor(self, fitted):
        predictor = super()._predictor(fitted)
        return predictor._replace(reading=replace(predictor.reading, threshold=0))


def alpha_off(model):
    class Overrides(Wrapped):
        """alpha off by 0.01%"""

        def _evidence(self, fitted):
            alpha = fitted.parameters["alpha"] * 1.0001
            return super()._evidence(with_parameters(fitted, alpha=alpha))

    Overrides.__name__ = f"AlphaOff{model}"
    fault(model)(Overrides)


for _model in ("BernoulliNB", "MultinomialNB", "ComplementNB", "CategoricalNB"):
    alpha_off(_model)


@fault("MultinomialNB")
class AlphaClamped(Wrapped):
    """alpha is raised to at least 1e-9"""

    def _evidence(self, fitted):
        alpha = np.maximum(fitted.parameters["alpha"], 1e-9)
        return super()._evidence(with_parameters(fitted, alpha=alpha))


@fault("MultinomialNB")
class AlphaAveraged(Wrapped):
    """a per-feature alpha is replaced by its mean"""

    def _evidence(self, fitted):
        alpha = float(np.mean(fitted.parameters["alpha"]))
        return super()._evidence(with_parameters(fitted, alpha=alpha))


@fault("MultinomialNB")
class SmoothedPriors(Wrapped):
    """learned priors are smoothed by 1"""

    def _log_prior(self, fitted):
        smoothed = with_statistics(fitted, class_count=fitted.statistics.class_count + 1)
        return super()._log_prior(smoothed)


@fault("CategoricalNB")
class UniformPriorIgnored(Wrapped):
    """fit_prior=False is ignored"""

    def _log_prior(self, fitted):
        return super()._log_prior(with_parameters(fitted, fit_prior=True))


@fault("BernoulliNB")
class GivenPriorsNormalised(Wrapped):
    """given priors are normalised before the log"""

    def _log_prior(self, fitted):
        given = fitted.parameters["class_prior"]
        return super()._log_prior(fitted) if given is None else log(given / given.sum())


@fault("MultinomialNB")
class ZeroPriorFloored(Wrapped):
    """a prior of 0 becomes 1e-30"""

    def _prior_score(self, fitted):
        return np.maximum(super()._prior_score(fitted), np.log(1e-30))


@fault("MultinomialNB")
class CountsTruncated(Wrapped):
    """fractional counts are truncated in training"""

    def training_data(self, X, y, weights):
        return (
            np.trunc(X) if is_array(X) and X.dtype.kind == "f" and X.min() >= 0 else X,
            y,
            weights,
        )


@fault("ComplementNB")
class ComplementUsesPriors(Wrapped):
    """the scores include the priors"""

    def _prior_score(self, fitted):
        return self._log_prior(fitted)


@fault("ComplementNB")
class NormIgnored(Wrapped):
    """norm=True is ignored"""

    def _evidence(self, fitted):
        return super()._evidence(with_parameters(fitted, norm=False))


@fault("ComplementNB")
class ComplementByCancellation(Wrapped):
    """the other classes' counts are the total less the class's own"""

    def _log_shares(self, fitted, counts, totals):
        own = fitted.statistics.feature_count
        return super()._log_shares(fitted, lambda j: own[:, j].sum(axis=0) - own[:, j], totals)


@fault("CategoricalNB")
class MinCategoriesIgnored(Wrapped):
    """min_categories is ignored"""

    def _prepare(self, fitted):
        pass


@fault("CategoricalNB")
class UnknownCodeClipped(Wrapped):
    """an unknown code counts as the largest known one"""

    def query(self, X):
        fits = is_array(X) and X.shape[1] == self.n_features_in_
        return np.minimum(X, self.n_categories_ - 1) if fits else X


@fault("CategoricalNB")
class FractionalCodesTruncated(Wrapped):
    """a fractional code is truncated"""

    def training_data(self, X, y, weights):
        return np.trunc(X) if is_array(X) and X.dtype.kind == "f" else X, y, weights


@fault("GaussianNB")
class UnbiasedVariance(Wrapped):
    """variances are divided by N - 1"""

    def _scorer(self, fitted):
        n = np.maximum(fitted.statistics.class_count, 2)[:, None]
        unbiased = fitted.statistics.variance * (n / (n - 1))
        return super()._scorer(with_statistics(fitted, variance=unbiased))


@fault("GaussianNB")
class AbsoluteEpsilon(Wrapped):
    """epsilon is var_smoothing itself"""

    def _check_statistics(self, fitted):
        super()._check_statistics(fitted)
        fitted.statistics.inherited_epsilon = fitted.parameters["var_smoothing"]


@fault("GaussianNB")
class EpsilonWithinClasses(Wrapped):
    """epsilon leaves out the variance between classes"""

    def _check_statistics(self, fitted):
        super()._check_statistics(fitted)
        largest = float(fitted.statistics.variance.max())
        fitted.statistics.inherited_epsilon = fitted.parameters["var_smoothing"] * largest


@fault("GaussianNB")
class VarianceFromSquares(Wrapped):
    """the variance is the mean square less the squared mean"""

    def _check_statistics(self, fitted):
        moments = fitted.statistics
        with np.errstate(all="ignore"):
            moments.variance = (moments.variance + moments.mean**2) - moments.mean**2
        super()._check_statistics(fitted)


@fault("GaussianNB")
class NormalisingConstantDropped(Wrapped):
    """joint scores lack log(2 pi)"""

    def predict_joint_log_proba(self, X):
        constant = np.float32(self.n_features_in_ * np.log(2 * np.pi) / 2)
        return super().predict_joint_log_proba(X) + constant


@fault("GaussianNB")
class Float32Means(Wrapped):
    """means are kept in float32"""

    def _check_statistics(self, fitted):
        with np.errstate(over="ignore"):
            fitted.statistics.mean[:] = fitted.statistics.mean.astype(np.float32)
        super()._check_statistics(fitted)


@fault("MultinomialNB")
class Float32Counters(Wrapped):
    """counts are kept in float32"""

    def _check_statistics(self, fitted):
        for counts in (fitted.statistics.class_count, fitted.statistics.feature_count):
            with np.errstate(over="ignore"):
                counts[:] = counts.astype(np.float32)
        super()._check_statistics(fitted)


@fault("MultinomialNB")
class NeverRescored(Wrapped):
    """close calls stay in float32"""

    def _predict(self, fitted, X, kind):
        trusting = kind._replace(allowed_error=np.inf) if 0 < kind.allowed_error < 1 else kind
        return super()._predict(fitted, X, trusting)


@fault("MultinomialNB")
class ProbabilitiesFromRoundedScores(Wrapped):
    """probabilities come from joint scores already rounded to float32"""

    def proba(self, proba, X):
        joint = self.predict_joint_log_proba(X).astype(float)
        with np.errstate(invalid="ignore"):
            odds = np.exp(joint - joint.max(axis=1, keepdims=True))
        return (odds / odds.sum(axis=1, keepdims=True)).astype(proba.dtype)


@fault("MultinomialNB")
class WinnerRoundsToZero(Wrapped):
    """the winner's log probability is log(1 + tiny)"""

    def predict_log_proba(self, X):
        logs = super().predict_log_proba(X)
        return np.where(logs > -1e-16, np.float32(0), logs)


@fault("ComplementNB")
class TieToTheLast(Wrapped):
    """a tie goes to the last class"""

    def predict(self, X):
        return self.classes_[::-1][self.predict_log_proba(X)[:, ::-1].argmax(axis=1)]


@fault("GaussianNB")
class ScoreIgnoresWeights(Wrapped):
    """score ignores sample_weight"""

    def score(self, X, y, sample_weight=None):
        return super().score(X, y)
