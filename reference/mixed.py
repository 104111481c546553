"""Naive Bayes for a table: each column has a distribution of its own, and cells may be missing.

    log P(x | c) = sum of log P(x_j | c) over the columns j in which the row has a value

Leaving a missing cell out is exact, not a patch: summed over every value that the cell could have
had, its factor P(x_j | c) comes to 1.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reference import cells, checks
from reference.bayes import Array, log_prior
from reference.cells import Cells
from reference.classifier import NaiveBayes
from reference.nominal import Nominal
from reference.normal import Normal
from reference.poisson import Poisson
from reference.text import Text

type Column = Nominal | Normal | Poisson | Text
FAMILIES: dict[str, type[Column]] = {
    "categorical": Nominal,
    "gaussian": Normal,
    "poisson": Poisson,
    "text": Text,
}


class MixedNB(NaiveBayes):
    """``distributions`` is one name for every column, or a dict from a position to a name.

    Any other column is text (`cells.is_text`), Gaussian (`cells.is_numeric`) or categorical.

    >>> X = [["red", 0], ["red", 2], ["blue", 4], [None, 6]]
    >>> model = MixedNB().fit(X, ["low", "low", "up", "up"])
    >>> model.predict_proba([["red", None], [None, 3], [None, None]]).round(3)
    array([[0.692, 0.308],
           [0.5  , 0.5  ],
           [0.5  , 0.5  ]])

    The first row is 3/4 against 1/3, the second is halfway, and the third has only the priors.
    """

    def __init__(
        self,
        *,
        distributions: str | Mapping[int, str] | None = None,
        alpha: float = 1.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.distributions, self.alpha = distributions, alpha
        self.fit_prior, self.class_prior = fit_prior, class_prior

    def _matrix(self, X: ArrayLike, n_features: int | None) -> Cells:
        return cells.table(X, n_features)

    def _start(self, C: int, D: int) -> None:
        self.distributions_ = cells.named(self.distributions, D, list(FAMILIES))
        self.columns_: dict[int, Column] = {}  # those that have had a value

    def _count(self, X: Cells, W: Array) -> None:
        for j, column in enumerate(X.T):
            if not cells.is_present(column).any():
                continue
            is_numeric = cells.is_numeric(column, self.distributions_[j])
            by_kind = "gaussian" if is_numeric else "categorical"
            by_kind = "text" if cells.is_text(column, self.distributions_[j]) else by_kind
            name = self.distributions_[j] = self.distributions_[j] or by_kind
            column = cells.read(column, is_numeric and name != "text")
            present = cells.is_present(column) & W.any(axis=1)  # a row of weight 0 is absent
            if present.any():
                self.columns_.setdefault(j, FAMILIES[name](W.shape[1]))
                self.columns_[j].add(column[present], W[present])

    def _estimate(self) -> None:
        C, D = len(self.classes_), self.n_features_in_
        (self.alpha_,) = checks.alpha(self.alpha, 1)
        given = checks.priors(self.class_prior, C)
        self.class_log_prior_ = log_prior(self.class_count_, given, learn=self.fit_prior)

        # The columns' estimates side by side, for reading. NaN marks one that does not apply.
        self.present_count_ = np.zeros((C, D))  # N_cj
        self.theta_, self.var_, self.rate_ = np.full((3, C, D), np.nan)
        self.categories_: list[list[Any]] = [[] for _ in range(D)]
        self.feature_log_prob_ = [np.zeros((C, 0)) for _ in range(D)]
        for j, column in self.columns_.items():
            self.present_count_[:, j] = column.weight
            if isinstance(column, Nominal):
                self.categories_[j] = column.categories()
                self.feature_log_prob_[j] = column.log_p(self.alpha_)
            elif isinstance(column, Text):
                self.categories_[j] = column.die.categories()
                if column.die.counts:
                    self.feature_log_prob_[j] = column.die.log_p(self.alpha_)
            elif isinstance(column, Normal):
                self.theta_[:, j], self.var_[:, j] = column.curves(self.alpha_)
            else:
                self.rate_[:, j] = column.rate(self.alpha_)

    def _terms(self, X: Cells) -> Iterator[Array]:
        """log P(x_j | c) for each column j, shape (N, C), with 0 for a missing cell."""
        for j, column in self.columns_.items():
            values = cells.read(X[:, j], as_numbers=not isinstance(column, Nominal | Text))
            terms, present = np.zeros((len(X), len(self.classes_))), cells.is_present(values)
            if present.any():
                terms[present] = column.log_likelihood(values[present], self.alpha_)
            yield terms

    def _joint(self, X: Cells) -> Array:
        return sum(self._terms(X), np.tile(self.class_log_prior_, (len(X), 1)))

    def _relative_joint(self, X: ArrayLike) -> Array:
        """Measuring each column from its best class keeps a far cell from swamping the others."""
        joint = np.zeros_like(self.predict_joint_log_proba(X)) + self.class_log_prior_
        for terms in self._terms(self._matrix(X, self.n_features_in_)):
            joint += terms - terms[:, self.class_log_prior_ > -np.inf].max(axis=1, keepdims=True)
        return joint
