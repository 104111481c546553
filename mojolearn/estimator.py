"""The estimator that all five models share. A model supplies its statistics and its scores."""

import copy
from abc import ABCMeta, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from mojolearn import prediction
from mojolearn.explanation import Explanation, explain
from mojolearn.inputs import labels
from mojolearn.inputs.matrix import Matrix, as_matrix, feature_names, has_names
from mojolearn.inputs.parameters import Parameters, differences
from mojolearn.inputs.reading import Reading
from mojolearn.inputs.weights import checked_weights, require_some_weight
from mojolearn.kernels.arithmetic import Array
from mojolearn.kernels.predicting import Scorer
from mojolearn.kernels.subnormals import keeping_subnormals
from mojolearn.state import Fitted, fitted_attribute, in_place
from mojolearn.statistics.base import Batch, add_rows
from mojolearn.storage import Storable

SKLEARN_HOOKS = (
    "_check_X _check_X_y _check_alpha _count _init_counters _joint_log_likelihood _partial_fit "
    "_update_class_log_prior _update_feature_log_prob _update_mean_variance _validate_n_categories"
)


class NaiveBayes(ClassifierMixin, Storable, metaclass=ABCMeta):
    _prior_parameter: ClassVar[str]  # the one parameter whose shape depends on the classes

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if hooks := [name for name in SKLEARN_HOOKS.split() if hasattr(cls, name)]:
            raise TypeError(
                f"{cls.__name__} defines {', '.join(hooks)}, which scikit-learn's naive Bayes "
                "calls and mojolearn would ignore. Override the public methods instead."
            )

    @abstractmethod
    def _checked_parameters(self, n_classes: int, n_features: int) -> Parameters: ...

    @abstractmethod
    def _reading(self, chosen: Parameters) -> Reading:
        """Which values the model accepts, and what it makes of them."""

    @abstractmethod
    def _scorer(self, fitted: Fitted[Any]) -> Scorer:
        """The tables that the statistics give."""

    @abstractmethod
    def _score_terms(self, fitted: Fitted[Any], row: NDArray[Any]) -> tuple[Array, Array]:
        """One dense row's scores in parts: the prior's (classes,) and (classes, features)."""

    def _query_reading(self, chosen: Parameters) -> Reading:
        """The same for prediction."""
        return self._reading(chosen)

    def _prepare(self, fitted: Fitted[Any]) -> None:
        """Adapt new statistics to the parameters before rows are added."""

    def _check_statistics(self, fitted: Fitted[Any]) -> None:
        """Refuse new statistics that the model could not score rightly."""
        if not fitted.statistics.is_finite():
            raise ValueError("The statistics overflow float64: scale X or sample_weight down.")

    def _may_pass_a_limit(self, fitted: Fitted[Any], batch: Batch) -> bool:
        """Whether `_check_statistics` could refuse the statistics after a small batch."""
        return False

    # Training

    @keeping_subnormals
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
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
        names, X = feature_names(X), as_matrix(X)
        classes, codes = labels.encode(y, X.shape[0])
        weights = checked_weights(sample_weight, X.shape[0])
        require_some_weight(weights)
        return self._train(Batch(X, codes, weights), classes, names, None)

    @keeping_subnormals
    def partial_fit(
        self,
        X: Any,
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
        earlier = self._fitted
        declared = None if classes is None else labels.encode(classes, None, "classes")[0]
        if earlier is None:
            if declared is None:
                raise ValueError("classes must be passed on the first call to partial_fit.")
            names, X = feature_names(X), as_matrix(X)
        else:
            if declared is not None and not labels.are_same(declared, earlier.classes):
                raise ValueError(
                    f"classes={declared} is not the same as on last call to partial_fit, which "
                    f"was {earlier.classes}."
                )
            declared, names, X = earlier.classes, earlier.feature_names, self._query(earlier, X)
        codes = labels.encode_among(declared, y, X.shape[0])
        batch = Batch(X, codes, checked_weights(sample_weight, X.shape[0]))
        return self._train(batch, declared, names, earlier)

    def _train(
        self, batch: Batch, classes: NDArray[Any], names: Any, earlier: Fitted[Any] | None
    ) -> Self:
        shape = len(classes), batch.X.shape[1]
        parameters = self._checked_parameters(*shape)
        mode = earlier.mode if earlier else self._default_mode()
        unchanged = earlier and not differences(parameters, earlier.parameters)
        reading = self._reading(parameters)

        def add(X: Matrix) -> None:
            # A refused attempt leaves its sums half added, so each attempt starts afresh.
            rows = batch._replace(X=X)
            if earlier and unchanged and self._added_in_place(earlier, rows, reading):
                return
            sums = copy.deepcopy(earlier.statistics) if earlier else self._statistics.empty(*shape)
            fitted = Fitted(parameters, classes, names, mode, sums)
            self._prepare(fitted)
            with np.errstate(over="ignore", invalid="ignore"):
                sums.add(rows, reading)
            self._check_statistics(fitted)
            self._fitted = fitted

        reading.apply(add, batch.X)
        return self

    def _added_in_place(self, fitted: Fitted[Any], batch: Batch, reading: Reading) -> bool:
        """Check the batch, then add it in one kernel call, which neither fails nor stops."""
        with in_place:
            if fitted.readers or not fitted.statistics.can_add_in_place(batch):
                return False
            add_rows(fitted.statistics, batch, reading, accumulator=0, whole=True)
            if self._may_pass_a_limit(fitted, batch):
                return False
            fitted.derived.clear()
            fitted.statistics.add_in_place(batch, reading)
        return True

    # Prediction

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the most probable label of each row of X. A tie goes to the first class."""
        fitted = self._require_fitted()
        return fitted.classes.take(self._predict(fitted, X, prediction.WINNERS))

    def predict_proba(self, X: Any) -> NDArray[np.floating[Any]]:
        """Return each row's class probabilities, with columns in the order of `classes_`.

        Like both log methods, it gives float64 in ``fast`` mode and float32 in ``identical``.
        """
        fitted = self._require_fitted()
        return self._predict(fitted, X, prediction.PROBABILITIES[fitted.mode])

    def predict_log_proba(self, X: Any) -> NDArray[np.floating[Any]]:
        """Return the logs of each row's class probabilities, precise near 0 and 1 too."""
        fitted = self._require_fitted()
        return self._predict(fitted, X, prediction.LOG_PROBABILITIES[fitted.mode])

    def predict_joint_log_proba(self, X: Any) -> NDArray[np.floating[Any]]:
        """Return each row's unnormalised scores, log P(c) + log P(x | c)."""
        fitted = self._require_fitted()
        return self._predict(fitted, X, prediction.JOINT_SCORES[fitted.mode])

    @keeping_subnormals
    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of the rows of X, weighted if asked, whose predicted label is y's."""
        fitted = self._require_fitted()
        winners = self._predict(fitted, X, prediction.WINNERS)
        present, codes = labels.encode(y, len(winners))
        if labels.kind_of(present) != labels.kind_of(fitted.classes):
            raise ValueError(f"Mix of label types: y has {present} for classes {fitted.classes}.")
        right = labels.positions(present, fitted.classes).take(codes) == winners
        weights = checked_weights(sample_weight, len(winners))
        require_some_weight(weights)
        if weights is None:
            return float(np.count_nonzero(right) / len(right))
        weights = weights / weights.max()  # so that their sum cannot overflow
        return float((weights * right).sum() / weights.sum())

    @keeping_subnormals
    def _predict(self, fitted: Fitted[Any], X: Any, kind: prediction.Kind) -> NDArray[Any]:
        X, predictor = self._query(fitted, X), self._predictor(fitted)
        return predictor.reading.apply(predictor.run, X, kind)[0]

    def _predictor(self, fitted: Fitted[Any]) -> prediction.Predictor:
        predictor: prediction.Predictor | None = fitted.derived.get("predictor")
        if predictor is None:
            with fitted.held():
                if not fitted.statistics.class_count.any():
                    raise ValueError("The model has no data yet: every sample_weight was zero.")
                reading = fitted.statistics.adapt(self._query_reading(fitted.parameters))
                predictor = prediction.Predictor(reading, self._scorer(fitted))
                fitted.derived["predictor"] = predictor
        return predictor

    def _query(self, fitted: Fitted[Any], X: Any) -> Matrix:
        """X as a matrix, with the features that the model knows."""
        if not has_names(X, fitted.feature_names):  # then scikit-learn warns or raises
            validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)
        X = as_matrix(X)
        if X.shape[1] != fitted.statistics.n_features:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{fitted.statistics.n_features} features as input."
            )
        return X

    # Beyond prediction

    @keeping_subnormals
    def explain(
        self, row: Any, classes: ArrayLike | None = None, feature_names: ArrayLike | None = None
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
        return explain(self, row, classes, feature_names)

    def to_sklearn(self) -> Any:
        """Return scikit-learn's estimator of the same name, fitted with the same statistics.

        Raises ValueError where scikit-learn would refuse this model or score it wrongly.
        """
        from mojolearn.exchange import to_sklearn  # it imports every model, and so this module

        return to_sklearn(copy.copy(self))  # a copy stays whole while this model learns on

    # Fitted attributes

    def _require_fitted(self) -> Fitted[Any]:
        if self._fitted is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self._fitted

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @fitted_attribute
    def classes_(self, fitted: Fitted[Any]) -> NDArray[Any]:
        """The sorted labels, of shape (n_classes,)."""
        return fitted.classes

    @fitted_attribute
    def class_count_(self, fitted: Fitted[Any]) -> Any:
        """The total weight of each class: float64 of shape (n_classes,)."""
        return fitted.statistics.class_count.copy()

    @fitted_attribute
    def n_features_in_(self, fitted: Fitted[Any]) -> Any:
        """The number of features."""
        return fitted.statistics.n_features

    @fitted_attribute
    def feature_names_in_(self, fitted: Fitted[Any]) -> NDArray[Any]:
        """The column names, if the model was fitted on a frame whose names are strings."""
        if fitted.feature_names is None:
            raise AttributeError("feature_names_in_ exists only after a fit on named columns.")
        return fitted.feature_names

    @fitted_attribute
    def numeric_mode_(self, fitted: Fitted[Any]) -> str:
        """The numeric mode at fit time, in which prediction runs."""
        return fitted.mode
