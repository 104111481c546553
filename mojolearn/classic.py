"""What the five estimators with a twin in scikit-learn have in common."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.contributions import Contributions, contributions_of
from mojolearn.core.estimator import IncrementalNB
from mojolearn.core.explanation import Explanation, as_one_row, top_features
from mojolearn.core.fitted_model import Learned
from mojolearn.core.matrix_model import MatrixModel, take_back, trained
from mojolearn.core.priors import Prior
from mojolearn.core.storage import fitted_model, mode_of_next_fit
from mojolearn.distributions.family import CountDistribution, Distribution, WordDistribution
from mojolearn.engine import ALL, Batch, keeping_subnormals
from mojolearn.inputs import parameters
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.matrix import Data, Matrix, as_matrix, feature_names
from mojolearn.inputs.parameters import Parameters, Priors
from mojolearn.inputs.sparse import CSC, is_worth_reading_by_column
from mojolearn.interop.exporting import exported
from mojolearn.statistics.additive import Additive


class ClassicNB[Family: Distribution](IncrementalNB[MatrixModel[Family]]):
    """One distribution covers every column, and scikit-learn has an estimator of the same name."""

    _statistics: ClassVar[type[Additive]]

    @abstractmethod
    def _prior(self, chosen: Parameters) -> Prior: ...

    @abstractmethod
    def _distribution(self, chosen: Parameters, statistics: Any) -> Family: ...

    def _build(self, learned: Learned, chosen: Parameters) -> MatrixModel[Family]:
        distribution = self._distribution(chosen, learned.statistics)
        return MatrixModel(learned, chosen, self._prior(chosen), distribution)

    def _as_matrix(self, X: Data, is_bulk: bool) -> Matrix:
        return as_matrix(X)

    def _read(self, X: Data, is_bulk: bool = False) -> tuple[AnyArray | None, Matrix]:
        return feature_names(X), self._as_matrix(X, is_bulk)

    def _query(self, model: MatrixModel[Family], X: Data, is_bulk: bool = False) -> Matrix:
        self._check_names(model, X)
        X = self._as_matrix(X, is_bulk)
        self._check_width(model, X.shape[1])
        return X

    def _first_model(
        self, batch: Batch, classes: Labels, names: AnyArray | None
    ) -> MatrixModel[Family]:
        chosen, mode = self._checked_parameters(classes, batch.X.shape[1]), mode_of_next_fit(self)

        def start() -> MatrixModel[Family]:
            empty = self._statistics.empty(len(classes), batch.X.shape[1])
            return self._build(Learned(classes, names, mode, empty), chosen)

        return trained(start, batch)

    def _next_model(self, earlier: MatrixModel[Family], batch: Batch) -> MatrixModel[Family]:
        chosen, distribution = self._parameters_now(earlier), earlier.distribution
        if not parameters.differences(chosen, earlier.parameters):
            if isinstance(distribution, WordDistribution) and earlier.in_place(
                distribution.learn_in_place, batch
            ):
                return earlier
            if batch.weights is not None and not batch.weights.any():
                chosen = earlier.parameters  # it learns nothing, so it keeps what it inherited
        return trained(lambda: self._build(earlier.copy_of_learned(), chosen), batch)

    def _parameters_now(self, model: MatrixModel[Family]) -> Parameters:
        return self._checked_parameters(model.classes, model.n_features)

    @keeping_subnormals
    def explain(
        self, row: Data, classes: ArrayLike | None = None, feature_names: ArrayLike | None = None
    ) -> Explanation:
        """Split one row's log-odds between two classes into a term for each feature.

        Parameters
        ----------
        row : array, Series, data frame or sparse matrix of shape (n_features,) or (1, n_features)
        classes : pair of labels, optional
            The class to argue for and the class to argue against. By default, the predicted
            class and the runner-up.
        feature_names : array-like of shape (n_features,), optional
            By default `feature_names_in_`, else x0, x1 and so on.

        Returns
        -------
        Explanation
        """
        model = fitted_model(self)
        X = self._query(model, as_one_row(row, model))
        if X.shape[0] != 1:
            raise ValueError(f"explain takes one row; got {X.shape[0]}.")
        return contributions_of(model, X, classes, feature_names)[0]

    @keeping_subnormals
    def contributions(
        self,
        X: Data,
        classes: ArrayLike | None = None,
        feature_names: ArrayLike | None = None,
        *,
        absent_in_baseline: bool = False,
    ) -> Contributions:
        """Do what `explain` does for every row of X.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
        classes, feature_names
            As for `explain`. By default each row has its own pair of classes.
        absent_in_baseline : bool, default=False
            Bernoulli only: start from the log-odds of an empty row, so that only present features
            have terms.

        Returns
        -------
        Contributions
            Its terms are sparse if X is, and if a zero in X adds nothing.
        """
        model = fitted_model(self)
        return contributions_of(
            model, self._query(model, X), classes, feature_names, absent_in_baseline
        )

    @keeping_subnormals
    def to_sklearn(self) -> BaseEstimator:
        """Return scikit-learn's estimator of the same name, fitted with the same statistics.

        Raises ValueError where scikit-learn would refuse this model or score it wrongly.
        """
        return exported(fitted_model(self))


class SmoothedNB[Family: CountDistribution](ClassicNB[Family]):
    """It counts, and adds `alpha` to every count: all but the Gaussian."""

    _takes_alpha_per_feature = True

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Priors = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _checked_parameters(self, classes: Labels, n_features: int) -> Parameters:
        n_alphas = n_features if self._takes_alpha_per_feature else None
        return {
            "alpha": parameters.alpha(self.alpha, n_alphas),
            "force_alpha": parameters.flag(self.force_alpha, "force_alpha"),
            "fit_prior": parameters.flag(self.fit_prior, "fit_prior"),
            "class_prior": parameters.priors(self.class_prior, classes, "class_prior"),
        }

    def _prior(self, chosen: Parameters) -> Prior:
        return Prior(chosen["class_prior"], is_learned=chosen["fit_prior"])

    @keeping_subnormals
    def forget(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Take back rows that were learned. A call that raises changes nothing.

        Parameters
        ----------
        X, y, sample_weight
            As they were passed to `fit` or `partial_fit`. Taking back more than was learned raises
            ValueError.

        Returns
        -------
        self
        """
        with self._turn():
            model = fitted_model(self)
            batch = self._later_batch(model, X, y, sample_weight)
            chosen = self._parameters_now(model)

            def if_small() -> bool:
                return model.distribution.can_change_in_place(batch) and take_back(model, batch)

            if parameters.differences(chosen, model.parameters) or not model.in_place(if_small):
                model = self._build(model.copy_of_learned(), chosen)
                take_back(model, batch)
                self._fitted = model
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # scikit-learn's checks use Gaussian blobs
        return tags

    @fitted_attribute
    def class_log_prior_(self, model: MatrixModel[Family]) -> NDArray[np.float32]:
        """log P(c): float32 of shape (n_classes,)."""
        return model.prior.logs(model.statistics.class_count).astype(np.float32)


class BagOfWordsNB[Family: WordDistribution](SmoothedNB[Family]):
    """It has one count for each class and feature: Bernoulli, multinomial and complement."""

    _takes_counts = True

    def _as_matrix(self, X: Data, is_bulk: bool) -> Matrix:
        return X if is_bulk and type(X) in CSC and is_worth_reading_by_column(X) else as_matrix(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self._takes_counts
        return tags

    @keeping_subnormals
    def top_features(
        self, n: int = 10, feature_names: ArrayLike | None = None
    ) -> dict[Hashable, list[tuple[str, float]]]:
        """List the features that most set each class apart.

        Parameters
        ----------
        n : int, default=10
            How many to list for each class.
        feature_names : array-like of shape (n_features,), optional
            By default `feature_names_in_`, else x0, x1 and so on.

        Returns
        -------
        dict
            For each label, (name, strength) pairs, strongest first. The strength is what one
            occurrence adds to the log-odds of that class against the class that the feature
            favours most among the others. Classes without data are left out.
        """
        return top_features(fitted_model(self), n, feature_names)

    @fitted_attribute
    def feature_count_(self, model: MatrixModel[Family]) -> FloatArray:
        """The weighted count of each feature: float64 of shape (n_classes, n_features)."""
        return model.distribution.statistics.feature_count

    @fitted_attribute
    def feature_log_prob_(self, model: MatrixModel[Family]) -> NDArray[np.float32]:
        """What a present feature adds to a score: float32 of shape (n_classes, n_features)."""
        return model.distribution.formula().weights(ALL).astype(np.float32)
