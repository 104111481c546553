"""Merging models is adding their statistics."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone

from mojolearn.core.estimator import IncrementalNB, NaiveBayes
from mojolearn.core.fitted_model import FittedModel, Learned
from mojolearn.core.priors import PRIOR_PARAMETERS
from mojolearn.core.storage import constructor_arguments, fitted_model, fitted_with
from mojolearn.engine import keeping_subnormals
from mojolearn.inputs import labels
from mojolearn.inputs.parameters import differences
from mojolearn.statistics.additive import KindsDifferError


@keeping_subnormals
def merge[Model: NaiveBayes[Any]](models: Iterable[Model]) -> Model:
    """Return a new model, equal to one fitted on the data of all the given models.

    They may have seen different classes or categories, and they stay as they are.

    Parameters
    ----------
    models : iterable of fitted estimators
        With the same type, fit-time parameters, features and numeric mode.

    Returns
    -------
    estimator
        With the same bits as one `fit` if it holds no means, as Gaussian and Poisson columns do,
        and if counts and weights are whole numbers with totals below 2**53.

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
        if type(shard) is not type(shards[0]):
            raise ValueError(
                f"Cannot merge models with different types: {type(shards[0])} and {type(shard)}."
            )
        if not isinstance(shard, NaiveBayes):
            raise TypeError(f"merge takes mojolearn models, not {type(shard)}; see from_sklearn.")
    require_additive(shards[0])
    fitted = [fitted_model(shard) for shard in shards]
    merged: Model = clone(shards[0]).set_params(**copy.deepcopy(constructor_arguments(fitted[0])))
    return fitted_with(merged, _sum_of(fitted))


def require_additive(estimator: NaiveBayes[Any]) -> None:
    if not isinstance(estimator, IncrementalNB):
        raise TypeError(
            f"{type(estimator).__name__} learns from all rows at once, so it cannot be fitted in "
            "parts and merged. MixedNB can."
        )


def _sum_of(models: list[FittedModel]) -> Learned:
    first = models[0]
    for model in models:
        _require_alike(first, model)
    classes, codes = labels.encode(np.concatenate([model.classes for model in models]), None)
    ends = np.cumsum([len(model.classes) for model in models])
    total = first.learned.statistics.empty(len(classes), first.n_features)
    total.make_room_for(*(model.statistics for model in models))  # once, not for each shard
    for model, positions in zip(models, np.split(codes.astype(np.int64), ends[:-1]), strict=True):
        if not labels.are_same(model.classes, classes[positions]):
            raise ValueError("Cannot merge models whose classes have no exact common dtype.")
        try:
            with model.held(), np.errstate(over="ignore", invalid="ignore"):
                total.absorb(model.statistics, positions)
        except KindsDifferError as error:
            j, one, other = error.args
            name = j if first.feature_names is None else first.feature_names[j]
            raise ValueError(
                f"Cannot merge models in which column {name!r} holds {one} and {other}. Give it "
                "one dtype everywhere, or name it in distributions."
            ) from None
    return first.learned._replace(classes=classes, statistics=total)


def _require_alike(ours: FittedModel, theirs: FittedModel) -> None:
    def refuse(what: str, one: object, other: object) -> None:
        raise ValueError(f"Cannot merge models with different {what}: {one} and {other}.")

    for name in differences(constructor_arguments(ours), theirs.parameters):
        refuse(f"values of parameter {name}", ours.parameters[name], theirs.parameters[name])
    if ours.n_features != theirs.n_features:
        refuse("numbers of features", ours.n_features, theirs.n_features)
    if not np.array_equal(ours.feature_names, theirs.feature_names):  # type: ignore[arg-type]
        refuse("feature names", ours.feature_names, theirs.feature_names)
    if ours.mode != theirs.mode:
        refuse("numeric modes", ours.mode, theirs.mode)
    if labels.kind_of(ours.classes) != labels.kind_of(theirs.classes):
        refuse("kinds of label", ours.classes, theirs.classes)
    for name in PRIOR_PARAMETERS:
        if ours.parameters.get(name) is not None and not labels.are_same(
            ours.classes, theirs.classes
        ):
            refuse(f"classes, to which {name} refers", ours.classes, theirs.classes)
