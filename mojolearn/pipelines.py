"""Explanations for a fitted Pipeline that ends in one of our estimators, from its raw input."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.pipeline import Pipeline

from mojolearn.classic import ClassicNB
from mojolearn.core.contributions import Contributions
from mojolearn.core.explanation import Explanation, numbered_names
from mojolearn.inputs.arrays import AnyArray
from mojolearn.inputs.matrix import Data
from mojolearn.tables.estimator import TableNB

type Ours = ClassicNB[Any] | TableNB[Any]


def explain(model: BaseEstimator, row: Data, classes: ArrayLike | None = None) -> Explanation:
    """Return the estimator's `explain` for one row, as it leaves the pipeline's other steps.

    Parameters
    ----------
    model : a fitted estimator, or a fitted Pipeline or search that ends in one
    row : one text, or one row as the first step takes it
    classes : pair of labels, optional
        By default, the predicted class and the runner-up.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from mojolearn import MultinomialNB
    >>> model = make_pipeline(CountVectorizer(), MultinomialNB())
    >>> _ = model.fit(["win cash", "see you"], ["spam", "ham"])
    >>> explain(model, "Cash for all").strongest(1)[0][0]
    'cash'
    """
    if isinstance(row, str | bytes | dict):
        row = [row]
    elif len(_steps(model)) > 1 and getattr(row, "ndim", 2) == 1 and len(row) > 1:
        row = row.to_frame().T.infer_objects() if hasattr(row, "to_frame") else row[None]
    estimator, X, names = _at_last_step(model, row)
    return estimator.explain(X, classes, names)


def contributions(
    model: BaseEstimator,
    X: Data,
    classes: ArrayLike | None = None,
    *,
    absent_in_baseline: bool = False,
) -> Contributions:
    """Return the estimator's `contributions` for X, as it leaves the pipeline's other steps.

    Parameters
    ----------
    model : a fitted estimator, or a fitted Pipeline or search that ends in one
    X : texts, or rows as the first step takes them
    classes, absent_in_baseline
        As for the method.
    """
    estimator, X, names = _at_last_step(model, X)
    if isinstance(estimator, TableNB):
        return estimator.contributions(X, classes, names)
    return estimator.contributions(X, classes, names, absent_in_baseline=absent_in_baseline)


def _steps(model: BaseEstimator) -> list[BaseEstimator]:
    if hasattr(model, "best_estimator_"):  # a fitted search
        return _steps(model.best_estimator_)
    if not isinstance(model, Pipeline):
        return [] if model in (None, "passthrough") else [model]
    return [inner for _, step in model.steps for inner in _steps(step)]


def _at_last_step(model: BaseEstimator, X: Data) -> tuple[Ours, Data, AnyArray | None]:
    """The estimator, X as it reaches it, and the names of X's features there, if they are known."""
    *transformers, estimator = _steps(model)
    if not isinstance(estimator, ClassicNB | TableNB):
        raise TypeError(
            f"The model must end in a mojolearn estimator, not {type(estimator)}; see from_sklearn."
        )
    names = None
    for step in transformers:
        if isinstance(step, HashingVectorizer):
            X = X if isinstance(X, str) else list(X)  # it is read twice
            X, names = step.transform(X), _hashed_words(step, X)
        elif hasattr(step, "get_feature_names_out"):
            is_named_already = hasattr(step, "feature_names_in_")
            X = step.transform(X)
            names = step.get_feature_names_out(None if is_named_already else names)
        else:
            X, names = step.transform(X), None
    return estimator, X, names


def _hashed_words(vectorizer: HashingVectorizer, texts: list[str]) -> AnyArray:
    """A hash cannot be undone, so a column is named after these texts' words that land in it."""
    analyse = vectorizer.build_analyzer()
    words = sorted({word for text in texts for word in analyse(text)})
    names, found = numbered_names(vectorizer.n_features).copy(), dict[int, list[str]]()
    if words:
        hasher = FeatureHasher(vectorizer.n_features, input_type="string", alternate_sign=False)
        for word, column in zip(
            words, hasher.transform([word] for word in words).indices, strict=True
        ):
            found.setdefault(column, []).append(word)
    names[list(found)] = [" | ".join(alike) for alike in found.values()]
    return names
