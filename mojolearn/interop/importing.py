"""scikit-learn's estimator -> ours."""

import copy
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import naive_bayes
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from mojolearn.core.fitted_model import Learned
from mojolearn.core.matrix_model import MatrixModel
from mojolearn.core.modes import numeric_mode
from mojolearn.core.storage import INHERITED, Storable, fitted_model, fitted_with
from mojolearn.inputs import labels, parameters
from mojolearn.inputs.arrays import FloatArray
from mojolearn.interop.exporting import (
    COUNTERPARTS,
    SKLEARN_ALPHA_FLOOR,
    SKLEARN_ROUNDING,
    derived_tables,
)
from mojolearn.statistics.additive import Plain, Statistics
from mojolearn.statistics.categories import Categories
from mojolearn.statistics.counts import Counts
from mojolearn.statistics.moments import Moments
from mojolearn.statistics.presence import Presence


def imported[Estimator: Storable[Any]](
    theirs: BaseEstimator, kinds: Iterable[type[Estimator]]
) -> Estimator:
    """The one of these estimators that has the same name, fitted with the same statistics."""
    if type(theirs) not in COUNTERPARTS.values():
        raise TypeError(f"from_sklearn takes a sklearn.naive_bayes estimator, not {type(theirs)}.")
    check_is_fitted(theirs)
    kind = next(kind for kind in kinds if kind.__name__ == type(theirs).__name__)
    arguments = copy.deepcopy(theirs.get_params())
    try:
        if not arguments.get("force_alpha", True):
            arguments["alpha"] = np.maximum(arguments["alpha"], SKLEARN_ALPHA_FLOOR).tolist()
        classes = labels.encode(theirs.classes_, None, "classes_")[0]
        names = copy.deepcopy(getattr(theirs, "feature_names_in_", None))
        statistics, inherited = _statistics_of(theirs)
        learned = Learned(classes, names, numeric_mode(), statistics)
        ours = fitted_with(kind(**arguments), learned, **inherited)
        _require_same_tables(fitted_model(ours), theirs)
    except (ValueError, NotImplementedError) as error:
        raise ValueError(f"Cannot import this {kind.__name__}. {error}") from error
    return ours


def _require_same_tables(ours: MatrixModel[Any], theirs: BaseEstimator) -> None:
    for name, table in derived_tables(ours).items():
        their_table = np.hstack(getattr(theirs, name)).ravel()
        if not np.allclose(np.hstack(table).ravel(), their_table, rtol=0, atol=SKLEARN_ROUNDING):
            raise ValueError(
                f"Its {name} does not follow from its counts and parameters, as happens when "
                "either was changed after fitting."
            )


def _statistics_of(model: BaseEstimator) -> tuple[Statistics, dict[str, float]]:
    """Its statistics, and what it has fixed that we would derive."""
    shape = len(model.classes_), model.n_features_in_
    class_count = _amounts(model.class_count_, "class_count_")
    plain: Plain = {"class_count": class_count}
    if type(model) is naive_bayes.GaussianNB:
        mean, variance = np.array(model.theta_, np.float64), _amounts(model.var_, "var_")
        plain |= {"mean": mean, "mean_residue": np.zeros(mean.shape), "variance": variance}
        epsilon = _epsilon_within(model, Moments.from_plain(plain, *shape))
        plain["variance"] = (variance - epsilon) * (class_count[:, None] > 0)
        return Moments.from_plain(plain, *shape), {INHERITED: epsilon}
    if type(model) is naive_bayes.CategoricalNB:
        plain["feature_count"] = _amounts(np.hstack(model.category_count_), "category_count_")
        plain["n_categories"] = [counts.shape[1] for counts in model.category_count_]
        return Categories.from_plain(plain, *shape), {}
    counts = plain["feature_count"] = _amounts(model.feature_count_, "feature_count_")
    if type(model) is not naive_bayes.BernoulliNB:
        return Counts.from_plain(plain, *shape), {}
    if np.any(counts > class_count[:, None] * (1 + 1e-9)):
        raise ValueError("It was fitted with binarize=None on values other than 0 and 1.")
    np.minimum(counts, class_count[:, None], out=counts)
    weights = np.column_stack([class_count, counts, class_count[:, None] - counts])
    lightest = float(weights.min(where=weights > 0, initial=np.inf))
    return Presence.from_plain(plain | {"lightest": lightest, "class_residue": None}, *shape), {}


def _epsilon_within(model: BaseEstimator, moments: Moments) -> float:
    """How much of `var_` is smoothing.

    After batches it holds a blend of their epsilons, and `epsilon_` tells only the last. The
    epsilon of all the data is near that blend, and is what further training will put back.
    """
    smoothing = parameters.number(model.var_smoothing, "var_smoothing", least=0)
    epsilon = moments.overall_variance().max() * smoothing / (1 + smoothing)
    if math.isclose(epsilon, model.epsilon_, rel_tol=SKLEARN_ROUNDING):
        epsilon = model.epsilon_
    return float(moments.variance[moments.class_count > 0].min(initial=epsilon))


def _amounts(values: ArrayLike, name: str) -> FloatArray:
    amounts = np.array(values, np.float64)
    if not (amounts.min() >= 0 and amounts.max() < np.inf):
        raise ValueError(f"Its {name} holds negative or non-finite values.")
    return amounts
