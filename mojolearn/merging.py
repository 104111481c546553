"""Merging models is adding their statistics."""

import copy
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone

from mojolearn.estimator import NaiveBayes
from mojolearn.inputs import labels
from mojolearn.inputs.parameters import Parameters, differences
from mojolearn.kernels.subnormals import keeping_subnormals
from mojolearn.state import Fitted

Model = TypeVar("Model", bound=NaiveBayes)


def merge(models: Iterable[Model]) -> Model:
    """Return a new model, equal to one fitted on the data of all the given models.

    They may have seen different classes or category codes, and they stay as they are.

    Parameters
    ----------
    models : iterable of fitted estimators
        With the same type, fit-time parameters, features and numeric mode.

    Returns
    -------
    estimator
        With the same bits as one `fit` if it is not Gaussian, and if counts and weights are
        whole numbers with totals below 2**53.

    Examples
    --------
    >>> from mojolearn import MultinomialNB
    >>> shards = MultinomialNB().fit([[2, 0]], ["a"]), MultinomialNB().fit([[1, 1]], ["b"])
    >>> merge(shards).feature_count_.tolist()
    [[2.0, 0.0], [1.0, 1.0]]
    """
    shards = list(models)
    if not shards:
        raise ValueError("merge needs at least one model.")
    for shard in shards:
        _require_alike(shards[0], shard)
    return merged(shards, shards[0]._require_fitted().parameters)


@keeping_subnormals
def merged(shards: list[Model], parameters: Parameters) -> Model:
    """Alike shards as one model with these parameters."""
    states = [shard._require_fitted() for shard in shards]
    first, n_features = states[0], states[0].statistics.n_features
    classes, codes = labels.encode(np.concatenate([state.classes for state in states]), None)
    ends = np.cumsum([len(state.classes) for state in states])
    model: Model = clone(shards[0]).set_params(**copy.deepcopy(parameters))
    checked = model._checked_parameters(len(classes), n_features)
    statistics = model._statistics.empty(len(classes), n_features)
    statistics.make_room_for(*(state.statistics for state in states))  # once, not for each shard
    for state, positions in zip(states, np.split(codes.astype(np.int64), ends[:-1]), strict=True):
        if not labels.are_same(state.classes, classes[positions]):
            raise ValueError("Cannot merge models whose classes have no exact common dtype.")
        with state.held(), np.errstate(over="ignore", invalid="ignore"):
            statistics.absorb(state.statistics, positions)
    fitted = Fitted(checked, classes, first.feature_names, first.mode, statistics)
    model._check_statistics(fitted)
    model._fitted = fitted
    return model


def _require_alike(first: Any, other: Any) -> None:
    def refuse(what: str, ours: object, theirs: object) -> None:
        raise ValueError(f"Cannot merge models with different {what}: {ours} and {theirs}.")

    if type(other) is not type(first):
        refuse("types", type(first), type(other))
    if not isinstance(other, NaiveBayes):
        raise TypeError(f"merge takes mojolearn models, not {type(other)}; see from_sklearn.")
    ours, theirs = first._require_fitted(), other._require_fitted()
    for name in differences(ours.parameters, theirs.parameters):
        refuse(f"values of parameter {name}", ours.parameters[name], theirs.parameters[name])
    if ours.statistics.n_features != theirs.statistics.n_features:
        refuse("numbers of features", ours.statistics.n_features, theirs.statistics.n_features)
    if not np.array_equal(ours.feature_names, theirs.feature_names):  # type: ignore[arg-type]
        refuse("feature names", ours.feature_names, theirs.feature_names)
    if ours.mode != theirs.mode:
        refuse("numeric modes", ours.mode, theirs.mode)
    if labels.kind_of(ours.classes) != labels.kind_of(theirs.classes):
        refuse("kinds of label", ours.classes, theirs.classes)
    priors = first._prior_parameter
    if ours.parameters[priors] is not None and not labels.are_same(ours.classes, theirs.classes):
        refuse(f"classes, to which {priors} refers", ours.classes, theirs.classes)
