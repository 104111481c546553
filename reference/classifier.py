"""The loop that every model shares: count, estimate, score, apply Bayes' rule."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import checks
from reference.bayes import Array, log_posterior
from reference.rollback import all_or_nothing


class NaiveBayes(ABC):
    """A model fills in the four abstract methods; training and prediction follow from them."""

    classes_: NDArray[Any]  # (C,) the sorted labels
    class_count_: Array  # (C,) N_c, the total weight of each class
    class_log_prior_: Array  # (C,) log P(c)
    n_features_in_: int  # D
    n_rows_: int  # seen so far; with `lost_`, it tells `forget` how much rounding to expect
    lost_: Array  # (C, 1) the most that any count of a class has lost to `forget`

    @abstractmethod
    def _start(self, C: int, D: int) -> None:
        """Set the statistics to those of no data."""

    @abstractmethod
    def _count(self, X: NDArray[Any], W: Array) -> None:
        """Add rows X (N, D) to the statistics. W[i, c] is row i's weight in class c: (N, C)."""

    @abstractmethod
    def _estimate(self) -> None:
        """Turn the statistics into probabilities."""

    @abstractmethod
    def _joint(self, X: NDArray[Any]) -> Array:
        """log P(c) + log P(x | c) for each row of X (N, D). Shape (N, C)."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, then learn from rows X (N, D) with labels y (N,)."""
        checks.some_weight(1.0 if sample_weight is None else sample_weight)
        with all_or_nothing(self):
            self._begin(X, np.unique(y))
            return self._learn(X, y, sample_weight)

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more batch. The first call lists every class that will ever appear."""
        known = getattr(self, "classes_", None)
        classes = checks.classes(classes, known)
        with all_or_nothing(self):
            if known is None:
                self._begin(X, classes)
            return self._learn(X, y, sample_weight)

    def _matrix(self, X: ArrayLike, n_features: int | None) -> NDArray[Any]:
        return checks.matrix(X, n_features)

    def _begin(self, X: ArrayLike, classes: NDArray[Any]) -> None:
        C, D = len(classes), self._matrix(X, None).shape[1]
        self.classes_, self.n_features_in_, self.class_count_ = classes, D, np.zeros(C)
        self.n_rows_, self.lost_ = 0, np.zeros((C, 1))
        self._start(C, D)

    def _rows(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[NDArray[Any], Array]:
        X = self._matrix(X, self.n_features_in_)  # (N, D)
        labels = checks.labels(y, len(X), self.classes_)  # (N,)
        weights = checks.weights(sample_weight, len(X))  # (N,)
        return X, (labels[:, None] == self.classes_) * weights[:, None]  # W has one non-zero a row

    def _learn(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Self:
        X, W = self._rows(X, y, sample_weight)
        self._count(X, W)
        self.n_rows_ += len(X)
        self.class_count_ += W.sum(axis=0)
        self._estimate()
        return self

    def predict_joint_log_proba(self, X: ArrayLike) -> Array:
        """log P(c) + log P(x | c), shape (N, C)."""
        checks.some_weight(self.class_count_)
        with np.errstate(over="ignore", invalid="ignore"):
            joint = self._joint(self._matrix(X, self.n_features_in_))
        return checks.scores(joint, possible=self.class_log_prior_ != -np.inf)

    def _relative_joint(self, X: ArrayLike) -> Array:
        """The joint scores, give or take one constant a row, which Bayes' rule cancels."""
        return self.predict_joint_log_proba(X)

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """log P(c | x), shape (N, C)."""
        return log_posterior(self._relative_joint(X))

    def predict_proba(self, X: ArrayLike) -> Array:
        """P(c | x), shape (N, C)."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable label of each row, shape (N,). A tie goes to the first class."""
        winners: NDArray[np.intp] = self._relative_joint(X).argmax(axis=1)
        return self.classes_[winners]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows that get the right label."""
        right = self.predict(X) == np.ravel(y)
        return float(np.average(right, weights=checks.weights(sample_weight, len(right))))
