"""Faults in when a model changes, and in its interface."""

import copy
import time

import numpy as np

from tests.faults.planting import Wrapped, fault


@fault("GaussianNB", "STATE-1")
class FailedFitForgets(Wrapped):
    """a refused fit leaves the model unfitted"""

    def fit(self, X, y, sample_weight=None):
        if hasattr(self, "classes_"):
            self.__dict__ = vars(type(self)(**self.get_params()))
        return super().fit(X, y, sample_weight)


@fault("BernoulliNB", "STATE-2")
class SetParamsActsAtOnce(Wrapped):
    """set_params changes predictions before the next fit"""

    def set_params(self, **parameters):
        super().set_params(**parameters)
        if hasattr(self, "classes_"):  # a batch of no weight derives the tables again
            self.partial_fit(np.zeros((1, self.n_features_in_)), self.classes_[:1], None, [0])
        return self


@fault("MultinomialNB", "STATE-3")
class WritesIgnored(Wrapped):
    """feature_log_prob_ is a copy, so writing into it does nothing"""

    @property
    def feature_log_prob_(self):
        return super().feature_log_prob_.copy()


@fault("MultinomialNB", "STATE-7")
class HalfABatchShows(Wrapped):
    """a batch is added one class at a time, in sight of other threads"""

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        if sample_weight is not None or type(y) is not np.ndarray or len(y) != 100:
            return super().partial_fit(X, y, classes, sample_weight)
        copy.deepcopy(self).partial_fit(X, y, classes, np.ones(len(y)))  # it is checked whole
        for label in np.unique(y):
            super().partial_fit(X, y, classes, 1.0 * (y == label))
            time.sleep(0.002)  # as if a class took a while
        return self


@fault("GaussianNB", "API-5")
class HasDecisionFunction(Wrapped):
    """there is a decision_function"""

    def decision_function(self, X):
        return self.predict_joint_log_proba(X)


@fault("ComplementNB", "API-6")
class HooksIgnored(Wrapped):
    """a subclass may define scikit-learn's private hooks, which nothing calls"""

    def __init_subclass__(cls):
        pass
