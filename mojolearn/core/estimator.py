"""The public methods that all estimators share. Each supplies its prior and its distributions."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from mojolearn.core.attributes import fitted_attribute
from mojolearn.core.contributions import contributions_of
from mojolearn.core.explanation import Explanation, as_one_row
from mojolearn.core.fitted_model import FittedModel, Learned, trained
from mojolearn.core.storage import Storable, fitted_model, mode_of_next_fit
from mojolearn.engine import Batch, Result, keeping_subnormals
from mojolearn.inputs import labels
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.matrix import Data, Matrix, as_matrix, feature_names, has_names
from mojolearn.inputs.parameters import differences
from mojolearn.inputs.weights import checked_weights, require_some_weight

SKLEARN_HOOKS = (
    "_check_X _check_X_y _check_alpha _count _init_counters _joint_log_likelihood _partial_fit "
    "_update_class_log_prior _update_feature_log_prob _update_mean_variance _validate_n_categories"
)


class NaiveBayes(ClassifierMixin, Storable):
    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if hooks := [name for name in SKLEARN_HOOKS.split() if hasattr(cls, name)]:
            raise TypeError(
                f"{cls.__name__} defines {', '.join(hooks)}, which scikit-learn's naive Bayes "
                "calls and mojolearn would ignore. Override the public methods instead."
            )

    def _as_input(self, X: Data) -> Matrix:
        """X in the form that this estimator's distributions read."""
        return as_matrix(X)

    def _as_bulk_input(self, X: Data) -> Matrix:
        """The same for `fit` and prediction, in which some estimators read more forms."""
        return self._as_input(X)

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
        names, X = feature_names(X), self._as_bulk_input(X)
        classes, codes = labels.encode(y, X.shape[0])
        weights = checked_weights(sample_weight, X.shape[0])
        require_some_weight(weights)
        return self._train(Batch(X, codes, weights), classes, names, None)

    @keeping_subnormals
    def partial_fit(
        self,
        X: Data,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more batch. A call that raises changes nothing.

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
        if earlier := self._fitted:
            if classes is not None:
                labels.require_unchanged(earlier.classes, classes)
            batch = self._later_batch(earlier, X, y, sample_weight)
            return self._train(batch, earlier.classes, earlier.feature_names, earlier)
        if classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        declared = labels.encode(classes, None, "classes")[0]
        names, X = feature_names(X), self._as_input(X)
        codes = labels.encode_among(declared, y, X.shape[0])
        batch = Batch(X, codes, checked_weights(sample_weight, X.shape[0]))
        return self._train(batch, declared, names, None)

    def _later_batch(
        self, model: FittedModel, X: Data, y: ArrayLike, weights: ArrayLike | None
    ) -> Batch:
        X = self._query(model, X)
        codes = labels.encode_among(model.classes, y, n_rows := X.shape[0])
        return Batch(X, codes, checked_weights(weights, n_rows))

    def _train(
        self, batch: Batch, classes: Labels, names: AnyArray | None, earlier: FittedModel | None
    ) -> Self:
        shape = len(classes), batch.X.shape[1]
        chosen = self._checked_parameters(*shape)
        is_unchanged = earlier and not differences(chosen, earlier.parameters)
        if earlier and is_unchanged and batch.weights is not None and not batch.weights.any():
            chosen = earlier.parameters  # it learns nothing, so it keeps what it inherited

        def start() -> FittedModel:
            if earlier:
                return self._build(earlier.copy_of_learned(), chosen)
            empty = self._statistics.empty(*shape)
            return self._build(Learned(classes, names, mode_of_next_fit(self), empty), chosen)

        if earlier and is_unchanged and earlier.learn_in_place(batch):
            return self
        self._fitted = trained(start, batch)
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
        if labels.kind_of(present) != labels.kind_of(model.classes):
            raise ValueError(f"Mix of label types: y has {present} for classes {model.classes}.")
        right = labels.positions(present, model.classes).take(codes) == winners
        weights = checked_weights(sample_weight, len(winners))
        require_some_weight(weights)
        if weights is None:
            return float(np.count_nonzero(right) / len(right))
        weights = weights / weights.max()  # so that their sum cannot overflow
        return float((weights * right).sum() / weights.sum())

    @keeping_subnormals
    def _predict(self, model: FittedModel, X: Data, result: Result) -> AnyArray:
        return model.predict(self._query(model, X, is_bulk=True), result)

    def _query(self, model: FittedModel, X: Data, is_bulk: bool = False) -> Matrix:
        """X as a matrix, with the features that the model knows."""
        if not has_names(X, model.feature_names):  # then scikit-learn warns or raises
            validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)
        X = self._as_bulk_input(X) if is_bulk else self._as_input(X)
        if X.shape[1] != model.n_features:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{model.n_features} features as input."
            )
        return X

    # Explanation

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
