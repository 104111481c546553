"""Faults in the formulas, and in their accuracy."""

import numpy as np

from reference.bayes import log
from tests.faults.planting import (
    OnReference,
    Wrapped,
    fault,
    is_array,
    is_floats,
    is_positive,
    softmax,
)


@fault("BernoulliNB", "BERN-1")
class ThresholdIncluded(Wrapped):
    """>= for > at a positive threshold"""

    def trained_with(self):
        return {"binarize": self.binarize * (1 - 1e-7)} if type(self.binarize) is float else {}


@fault("BernoulliNB", "BERN-3")
class AbsentDropped(OnReference):
    """absent features add nothing"""

    def _estimate(self):
        super()._estimate()
        self.absent_log_prob_[:] = 0


@fault("BernoulliNB", "BERN-2")
class OneAlphaInTheDenominator(OnReference):
    """N_c + alpha for N_c + 2 alpha"""

    def _estimate(self):
        super()._estimate()
        total = self.class_count_[:, None] + self.alpha
        self.feature_log_prob_ = log(self.feature_count_ + self.alpha) - log(total)


@fault("BernoulliNB", "ALPHA-4")
class ComplementBySubtraction(OnReference):
    """log(1 - p) from p and not from the counts"""

    def _estimate(self):
        super()._estimate()
        self.absent_log_prob_ = log(np.maximum(1 - np.exp(self.feature_log_prob_), 1e-300))


@fault("BernoulliNB", "BERN-3")
class QueriesCutAtZero(OnReference):
    """the threshold applies to training only"""

    def _estimate(self):
        super()._estimate()
        self.threshold_ = self.threshold_ and 0.0


def alpha_off(model, clause):
    class Overrides(Wrapped):
        """alpha off by 0.01%"""

        def trained_with(self):
            return {"alpha": np.multiply(self.alpha, 1.0001)} if is_positive(self.alpha) else {}

    Overrides.__name__ = f"AlphaOff{model}"
    fault(model, clause)(Overrides)


alpha_off("BernoulliNB", "BERN-2")
alpha_off("MultinomialNB", "MULT-2")
alpha_off("ComplementNB", "COMP-2")
alpha_off("CategoricalNB", "CAT-3")


@fault("MultinomialNB", "MULT-2")
class DenominatorLacksAlpha(OnReference):
    """the denominator is the class's total count, without alpha"""

    def _estimate(self):
        super()._estimate()
        total = np.maximum(self.feature_count_.sum(axis=1, keepdims=True), 1e-300)
        self.feature_log_prob_ = log(self.feature_count_ + self.alpha) - log(total)


@fault("MultinomialNB", "MULT-2")
class AlphaClamped(Wrapped):
    """alpha is raised to at least 1e-9"""

    def trained_with(self):
        return {"alpha": np.maximum(self.alpha, 1e-9)} if is_positive(self.alpha) else {}


@fault("MultinomialNB", "ALPHA-3")
class AlphaAveraged(Wrapped):
    """a per-feature alpha is replaced by its mean"""

    def trained_with(self):
        return {"alpha": np.mean(self.alpha)} if is_positive(self.alpha) else {}


@fault("MultinomialNB", "PRIOR-1")
class SmoothedPriors(OnReference):
    """learned priors are smoothed by 1"""

    def _estimate(self):
        super()._estimate()
        if self.fit_prior and self.class_prior is None:
            self.class_log_prior_ = log(self.class_count_ + 1) - log(sum(self.class_count_ + 1))


@fault("CategoricalNB", "PRIOR-1")
class UniformPriorIgnored(Wrapped):
    """fit_prior=False is ignored"""

    def trained_with(self):
        return {"fit_prior": True}


@fault("BernoulliNB", "PRIOR-2")
class GivenPriorsNormalised(Wrapped):
    """given priors are normalised before the log"""

    def trained_with(self):
        given = self.class_prior
        return {"class_prior": np.divide(given, np.sum(given))} if is_positive(given) else {}


@fault("MultinomialNB", "PRIOR-3")
class ZeroPriorFloored(Wrapped):
    """a prior of 0 becomes 1e-300"""

    def trained_with(self):
        given = np.asarray(self.class_prior)
        is_valid = self.class_prior is not None and given.any()
        return {"class_prior": np.where(given == 0, 1e-300, given)} if is_valid else {}


@fault("MultinomialNB", "MULT-1")
class CountsTruncated(Wrapped):
    """fractional counts are truncated in training"""

    def training_data(self, X, y, weights):
        return np.trunc(X) if is_floats(X) and X.min() >= 0 else X, y, weights


@fault("MultinomialNB", "MULT-4")
class NegativesClipped(Wrapped):
    """a negative value in a query is read as 0"""

    def query(self, X):
        return np.maximum(X, 0) if is_floats(X) else X


@fault("ComplementNB", "COMP-3")
class ComplementUsesPriors(OnReference):
    """the scores include the priors"""

    def _joint(self, X):
        return super()._joint(X) + self.class_log_prior_


@fault("ComplementNB", "COMP-2")
class NormIgnored(Wrapped):
    """norm=True is ignored"""

    def trained_with(self):
        return {"norm": False} if self.norm is True else {}


@fault("ComplementNB", "ALPHA-4")
class ComplementByCancellation(OnReference):
    """the other classes' counts are the total less the class's own"""

    def _estimate(self):
        super()._estimate()
        others = self.feature_all_ - self.feature_count_ + self.alpha
        if not self.norm:
            self.feature_log_prob_ = log(others.sum(axis=1, keepdims=True)) - log(others)


@fault("CategoricalNB", "CAT-2")
class MinCategoriesIgnored(Wrapped):
    """min_categories is ignored"""

    def trained_with(self):
        return {"min_categories": None}


@fault("CategoricalNB", "CAT-5")
class UnknownCodeClipped(Wrapped):
    """an unknown code counts as the largest known one"""

    def query(self, X):
        fits = is_array(X) and X.shape[1] == getattr(self, "n_features_in_", 0)
        return np.minimum(X, self.n_categories_ - 1) if fits else X


@fault("GaussianNB", "GAUSS-2")
class UnbiasedVariance(OnReference):
    """variances are divided by N - 1"""

    def _estimate(self):
        super()._estimate()
        n = np.maximum(self.class_count_, 2)[:, None]
        self.var_ = self.raw_var_ * (n / (n - 1)) + self.epsilon_


@fault("GaussianNB", "GAUSS-2")
class AbsoluteEpsilon(OnReference):
    """epsilon is var_smoothing itself"""

    def _estimate(self):
        super()._estimate()
        self.epsilon_ = self.var_smoothing
        self.var_ = self.raw_var_ + self.epsilon_


@fault("GaussianNB", "GAUSS-2")
class EpsilonWithinClasses(OnReference):
    """epsilon leaves out the variance between classes"""

    def _estimate(self):
        super()._estimate()
        self.epsilon_ = self.var_smoothing * self.raw_var_.max()
        self.var_ = self.raw_var_ + self.epsilon_


@fault("GaussianNB", "GAUSS-7")
class VarianceFromSquares(OnReference):
    """the variance is the mean square less the squared mean"""

    def _count(self, X, W):
        super()._count(X, W)
        self.raw_var_ = (self.raw_var_ + self.theta_**2) - self.theta_**2


@fault("GaussianNB", "GAUSS-3")
class NormalisingConstantDropped(Wrapped):
    """joint scores lack log(2 pi)"""

    def predict_joint_log_proba(self, X):
        constant = np.float32(self.n_features_in_ * np.log(2 * np.pi) / 2)
        return super().predict_joint_log_proba(X) + constant


@fault("GaussianNB", "GAUSS-8")
class SentinelSwampsTheSum(OnReference):
    """probabilities come from whole scores, in which one huge term hides the others"""

    def predict_proba(self, X):
        return softmax(self.predict_joint_log_proba(X))


@fault("GaussianNB", "GAUSS-1")
class Float32Means(OnReference):
    """means are kept in float32, in code that claims float64"""

    def _count(self, X, W):
        super()._count(X, W)
        self.theta_[:] = self.theta_.astype(np.float32)


@fault("MultinomialNB", "TRAIN-7")
class Float32Counters(OnReference):
    """counts are kept in float32"""

    def _estimate(self):
        for counts in (self.class_count_, self.feature_count_):
            counts[:] = counts.astype(np.float32)
        super()._estimate()


@fault("MultinomialNB", "ACC-1")
class NeverRescored(Wrapped):
    """close calls stay in float32"""

    def proba(self, proba, X):
        if not is_floats(X) or abs(X).max() > 1e30:
            return proba
        joint = np.float32(X) @ self.feature_log_prob_.T + self.class_log_prior_
        return softmax(joint.astype(proba.dtype))


@fault("MultinomialNB", "ACC-5")
class ProbabilitiesFromRoundedScores(Wrapped):
    """probabilities come from joint scores already rounded to float32"""

    def proba(self, proba, X):
        with np.errstate(over="ignore"):
            joint = self.predict_joint_log_proba(X).astype(np.float32)
        return softmax(joint.astype(float)).astype(proba.dtype)


@fault("MultinomialNB", "ACC-3")
class WinnerRoundsToZero(Wrapped):
    """the winner's log probability is log(1 + tiny)"""

    def predict_log_proba(self, X):
        logs = super().predict_log_proba(X)
        return np.where(logs > -1e-16, np.float32(0), logs)


@fault("GaussianNB", "ACC-4")
class OrdinaryScalesRefused(Wrapped):
    """values beyond a billion are refused as overflowing"""

    def query(self, X):
        if is_floats(X) and 1e9 < abs(X).max() < 1e29:
            raise ValueError("The scores overflow.")
        return X


@fault("ComplementNB", "PRED-5")
class TieToTheLast(Wrapped):
    """a tie goes to the last class"""

    def predict(self, X):
        winners = self.predict_log_proba(X)[:, ::-1].argmax(axis=1)
        return self.classes_[::-1][winners]


@fault("GaussianNB", "PRED-6")
class ScoreIgnoresWeights(Wrapped):
    """score ignores sample_weight"""

    def score(self, X, y, sample_weight=None):
        return super().score(X, y)
