"""What the four models that count share: alpha, priors, and forgetting."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from reference import checks
from reference.bayes import Array, log_prior
from reference.classifier import NaiveBayes
from reference.rollback import all_or_nothing
from reference.rounding import without_trace


class DiscreteNaiveBayes(NaiveBayes):
    """The parameters of the four models that count.

    alpha is an imaginary count added to every real one, so that nothing unseen is impossible.
    force_alpha is accepted, as in scikit-learn, and has no effect.
    """

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.alpha, self.force_alpha = alpha, force_alpha
        self.fit_prior, self.class_prior = fit_prior, class_prior

    def _log_prior(self) -> Array:
        given = checks.priors(self.class_prior, len(self.classes_))
        return log_prior(self.class_count_, given, learn=self.fit_prior)

    @abstractmethod
    def _counts(self) -> list[Array]:
        """Every table of counts, each with a row for each class."""

    def forget(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Take back rows that were learned: count them again, with negative weights."""
        X, W = self._rows(X, y, sample_weight)
        with all_or_nothing(self):
            before = [table.copy() for table in (self.class_count_[:, None], *self._counts())]
            self._count(X, -W)
            self.class_count_ -= W.sum(axis=0)
            self.n_rows_ += len(X)
            self._tidy(before)
            self._estimate()
        return self

    def _tidy(self, before: list[Array]) -> None:
        """Refuse counts that no rows could give, and remove what is only rounding."""
        tables = list(zip(before, [self.class_count_[:, None], *self._counts()], strict=True))
        checks.learned([old.shape == new.shape for old, new in tables])  # no new category
        for old, new in tables:
            new[:] = without_trace(new, (old + self.lost_) * (new != old), self.n_rows_)
            checks.learned(new[self.class_count_ == 0] == 0)  # no counts without rows
        self.lost_ += np.hstack([old - new for old, new in tables]).max(axis=1)[:, None]
