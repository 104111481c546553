"""The public methods that all estimators share. Each says how it reads X and learns."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.fitted_model import FittedModel
from mojolearn.core.storage import Storable, fitted_model
from mojolearn.engine import Batch, Result, keeping_subnormals
from mojolearn.inputs import labels
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.matrix import Data, has_names
from mojolearn.inputs.weights import checked_weights, require_some_weight

SKLEARN_HOOKS = (
    "_check_X _check_X_y _check_alpha _count _init_counters _joint_log_likelihood _partial_fit "
    "_update_class_log_prior _update_feature_log_prob _update_mean_variance _validate_n_categories"
)


class NaiveBayes[Model: FittedModel](ClassifierMixin, Storable[Model]):
    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if hooks := [name for name in SKLEARN_HOOKS.split() if hasattr(cls, name)]:
            raise TypeError(
                f"{cls.__name__} defines {', '.join(hooks)}, which scikit-learn's naive Bayes "
                "calls and mojolearn would ignore. Override the public methods instead."
            )

    @abstractmethod
    def _read(self, X: Data, is_bulk: bool = False) -> tuple[AnyArray | None, Any]:
        """The names of X's features, and X as the model reads it.

        In `fit` and prediction, the bulk calls, some estimators read more forms where they lie.
        """

    @abstractmethod
    def _query(self, model: Model, X: Data, is_bulk: bool = False) -> Any:
        """X as the model reads it, with the features that the model knows."""

    @abstractmethod
    def _first_model(self, batch: Batch, classes: Labels, names: AnyArray | None) -> Model: ...

    def _batch(
        self, X: Any, y: ArrayLike, weights: ArrayLike | None, classes: Labels | None
    ) -> tuple[Labels, Batch]:
        """The classes, which y gives if they are not known, and the checked rows."""
        if classes is None:
            classes, codes = labels.encode(y, X.shape[0])
        else:
            codes = labels.encode_among(classes, y, X.shape[0])
        return classes, Batch(X, codes, checked_weights(weights, len(codes)))

    def _check_labels(self, present: Labels, classes: Labels) -> None:
        if labels.kind_of(present) != labels.kind_of(classes):
            raise ValueError(f"Mix of label types: y has {present} for classes {classes}.")

    def _check_names(self, model: Model, X: Data) -> None:
        if not has_names(X, model.feature_names):  # then scikit-learn warns or raises
            validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)

    def _check_width(self, model: Model, width: int) -> None:
        if width != model.n_features:
            raise ValueError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{model.n_features} features as input."
            )

    # Training

    @keeping_subnormals
    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, then learn from X and y. A call that raises changes nothing.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            Never modified.
        y : array-like of shape (n_samples,)
            Strings, bools or whole numbers.
        sample_weight : array-like of shape (n_samples,), optional
            Non-negative. A row of weight 0 is as if absent, but its label stays a class.

        Returns
        -------
        self
        """
        names, X = self._read(X, is_bulk=True)
        classes, batch = self._batch(X, y, sample_weight, None)
        require_some_weight(batch.weights)
        with self._turn():
            self._fitted = self._first_model(batch, classes, names)
        return self

    # Prediction

    def predict(self, X: Data) -> Labels:
        """Return the most probable label of each row of X. A tie goes to the first class."""
        model = fitted_model(self)
        return model.classes.take(self._predict(model, X, Result.WINNERS))

    def predict_proba(self, X: Data) -> NDArray[np.floating]:
        """Return each row's class probabilities, with columns in the order of `classes_`.

        Like both log methods, it gives float64 in ``fast`` mode and float32 in ``identical``.
        """
        return self._predict(fitted_model(self), X, Result.PROBABILITIES)

    def predict_log_proba(self, X: Data) -> NDArray[np.floating]:
        """Return the logs of each row's class probabilities, precise near 0 and 1 too."""
        return self._predict(fitted_model(self), X, Result.LOG_PROBABILITIES)

    def predict_joint_log_proba(self, X: Data) -> NDArray[np.floating]:
        """Return each row's unnormalised scores, log P(c) + log P(x | c)."""
        return self._predict(fitted_model(self), X, Result.JOINT_SCORES)

    @keeping_subnormals
    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of the rows of X, weighted if asked, whose predicted label is y's."""
        model = fitted_model(self)
        winners = self._predict(model, X, Result.WINNERS)
        present, codes = labels.encode(y, len(winners))
        self._check_labels(present, model.classes)
        right = labels.positions(present, model.classes).take(codes) == winners
        weights = checked_weights(sample_weight, len(winners))
        require_some_weight(weights)
        if weights is None:
            return float(np.count_nonzero(right) / len(right))
        weights = weights / weights.max()  # so that their sum cannot overflow
        return float((weights * right).sum() / weights.sum())

    @keeping_subnormals
    def _predict(self, model: Model, X: Data, result: Result) -> AnyArray:
        return model.predict(self._query(model, X, is_bulk=True), result)

    # Fitted attributes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @fitted_attribute
    def classes_(self, model: FittedModel) -> AnyArray:
        """The sorted labels, of shape (n_classes,)."""
        return model.classes

    @fitted_attribute
    def class_count_(self, model: FittedModel) -> FloatArray:
        """The total weight of each class: float64 of shape (n_classes,)."""
        return model.statistics.class_count.copy()

    @fitted_attribute
    def n_features_in_(self, model: FittedModel) -> int:
        """The number of features."""
        return model.n_features

    @fitted_attribute
    def feature_names_in_(self, model: FittedModel) -> AnyArray:
        """The column names, if the model was fitted on a frame whose names are strings."""
        if model.feature_names is None:
            raise AttributeError("feature_names_in_ exists only after a fit on named columns.")
        return model.feature_names

    @fitted_attribute
    def numeric_mode_(self, model: FittedModel) -> str:
        """The numeric mode at fit time, in which prediction runs."""
        return model.mode


class IncrementalNB[Model: FittedModel](NaiveBayes[Model]):
    """Its statistics are sums, so it can learn in batches and be merged."""

    @abstractmethod
    def _next_model(self, earlier: Model, batch: Batch) -> Model:
        """One that has learned the batch too. It may be the earlier one, changed in place."""

    @keeping_subnormals
    def partial_fit(
        self,
        X: Data,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more batch. A call that raises changes nothing.

        Several threads may call it on one model: they take turns, and no batch is lost.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`, except that every weight may be 0.
        classes : array-like of shape (n_classes,), optional
            Every label that will ever appear. The first call needs it, and a later call may
            pass it only unchanged.

        Returns
        -------
        self
        """
        with self._turn():
            if earlier := self._fitted:
                if classes is not None:
                    labels.require_unchanged(earlier.classes, classes)
                self._fitted = self._learn(earlier, X, y, sample_weight)
                return self
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit.")
            declared = labels.encode(classes, None, "classes")[0]
            names, X = self._read(X)
            batch = self._batch(X, y, sample_weight, declared)[1]
            self._fitted = self._first_model(batch, declared, names)
        return self

    def _learn(self, earlier: Model, X: Data, y: ArrayLike, weights: ArrayLike | None) -> Model:
        return self._next_model(earlier, self._later_batch(earlier, X, y, weights))

    def _later_batch(self, model: Model, X: Data, y: ArrayLike, weights: ArrayLike | None) -> Batch:
        return self._batch(self._query(model, X), y, weights, model.classes)[1]
