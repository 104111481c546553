"""Why a model decided as it did. A score is a sum of terms, so a log-odds is one too."""

import html
import numbers
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from mojolearn import prediction
from mojolearn.kernels.arithmetic import Array
from mojolearn.state import Fitted

if TYPE_CHECKING:
    from mojolearn.estimator import NaiveBayes


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """One row's log-odds between two classes, term by term.

    It prints its strongest terms as a table, and shows them as bars in a notebook.

    Attributes
    ----------
    classes : tuple of two labels
        A positive term speaks for the first, a negative term for the second.
    baseline : float
        The log-odds of the priors. It is infinite if one of the two classes is impossible.
    contributions : float64 array of shape (n_features,)
        What each feature adds. For Bernoulli, an absent feature adds something too.
    feature_names : array of shape (n_features,)
    values : array of shape (n_features,)
        The row.
    """

    classes: tuple[Any, Any]
    baseline: float
    contributions: Array
    feature_names: NDArray[Any]
    values: NDArray[Any]

    @property
    def log_odds(self) -> float:
        """log P(first | row) - log P(second | row): the baseline plus every contribution."""
        return self.baseline + float(self.contributions.sum())

    def strongest(self, n: int = 10) -> list[tuple[str, float]]:
        """Return the n largest non-zero contributions as (name, contribution), largest first."""
        return [(str(self.feature_names[j]), float(self.contributions[j])) for j in self._top(n)]

    def _top(self, n: int) -> NDArray[np.intp]:
        order = _largest(abs(self.contributions), n)
        return order[: np.count_nonzero(self.contributions)]

    def _rows(self) -> tuple[str, list[tuple[str, float]]]:
        top = self._top(10)
        rows = [
            (f"{self.feature_names[j]} = {self.values[j]:g}", float(self.contributions[j]))
            for j in top
        ]
        rest = np.delete(self.contributions, top)
        if rest.any():
            rows.append((f"({np.count_nonzero(rest)} more)", float(rest.sum())))
        title = f"{self.classes[0]} against {self.classes[1]}: log-odds {self.log_odds:+.3f}"
        return title, [*rows, ("(baseline)", self.baseline)]

    def __repr__(self) -> str:
        title, rows = self._rows()
        lines = [title, *(f"{value:+10.3f}  {name}" for name, value in rows)]
        # A name's line break or escape code must not reshape the table or the terminal.
        return "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)

    def _repr_html_(self) -> str:
        title, rows = self._rows()
        longest = max((abs(value) for _, value in rows if 0 < abs(value) < np.inf), default=1)
        lines = []
        for name, value in rows:
            length = 8 * min(abs(value) / longest, 1)
            left, colour = (8, "#2b7bba") if value > 0 else (8 - length, "#d9772b")
            bar = f"margin-left:{left:.2f}em;width:{length:.2f}em;height:1em;background:{colour}"
            lines.append(
                f"<tr><td>{html.escape(name)}</td><td>{value:+.3f}</td>"
                f'<td style="width:16em"><div style="{bar}"></div></td></tr>'
            )
        caption = f"<caption>{html.escape(title)}</caption>"
        # The classes keep a notebook from typesetting a name that holds dollar signs.
        return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{"".join(lines)}</table>'


def explain(
    model: "NaiveBayes", row: Any, classes: ArrayLike | None, feature_names: ArrayLike | None
) -> Explanation:
    fitted = model._require_fitted()
    X = model._query(fitted, _as_one_row(row, fitted))
    if X.shape[0] != 1:
        raise ValueError(f"explain takes one row; got {X.shape[0]}.")
    with fitted.held():
        predictor = model._predictor(fitted)
        X = predictor.reading.checked(X)
        winner = int(predictor.run(X, prediction.WINNERS)[0][0])
        values = (X.toarray() if sparse.issparse(X) else np.array(X))[0]
        prior, terms = model._score_terms(fitted, values)

    labels = _listed(fitted.classes)
    if classes is None:
        if len(labels) < 2:
            raise ValueError("explain compares two classes, and this model has one.")
        rivals = np.delete(np.arange(len(labels)), winner)
        scores = prior + (terms - terms[winner]).sum(axis=1)
        first, second = winner, int(rivals[scores[rivals].argmax()])
    else:
        pair = _listed(
            np.ravel(classes if hasattr(classes, "dtype") else np.array(classes, object))
        )
        if len(pair) != 2 or pair[0] == pair[1] or not all(label in labels for label in pair):
            raise ValueError(f"classes must be two different labels of {labels}; got {classes!r}.")
        first, second = map(labels.index, pair)
        if prior[first] == prior[second] == -np.inf:
            raise ValueError(f"Both of {pair} have probability 0, so they have no log-odds.")
    return Explanation(
        (labels[first], labels[second]),
        float(prior[first] - prior[second]),
        terms[first] - terms[second],
        names_for(fitted, feature_names),
        values,
    )


def _listed(labels: NDArray[Any]) -> list[Any]:
    """Python values, except for times, which `tolist` may turn into integers."""
    return list(labels if labels.dtype.kind in "Mm" else labels.tolist())


def _as_one_row(row: Any, fitted: Fitted[Any]) -> Any:
    if (pandas := sys.modules.get("pandas")) and isinstance(row, pandas.Series):
        if fitted.feature_names is not None:
            return row.to_frame().T.infer_objects()  # so that its names are checked
        row = row.to_numpy()
    if np.ndim(row) != 1:
        return row
    return (row if sparse.issparse(row) else np.asanyarray(row)).reshape(1, -1)


def names_for(fitted: Fitted[Any], given: ArrayLike | None) -> NDArray[Any]:
    n_features = fitted.statistics.n_features
    names = fitted.feature_names if given is None else given
    if names is None:
        names = [f"x{j}" for j in range(n_features)]
    names = np.array(names, dtype=object)
    if names.shape != (n_features,):
        raise ValueError(f"feature_names has shape {names.shape}, expected ({n_features},).")
    return names


def strongest_features(
    weights: Array, classes: NDArray[Any], names: NDArray[Any], n: int
) -> dict[Any, list[tuple[str, float]]]:
    """For each class, the n features whose weight lies furthest above every other class's."""
    if len(classes) < 2:
        raise ValueError("top_features compares classes, and needs data from at least two.")
    second, best = np.partition(weights, -2, axis=0)[-2:]
    strengths = weights - np.where(weights == best, second, best)
    return {
        label: [(str(names[j]), float(row[j])) for j in _largest(row, n)]
        for label, row in zip(_listed(classes), strengths, strict=True)
    }


def _largest(values: Array, n: int) -> NDArray[np.intp]:
    """The positions of the n largest values, largest first; a tie goes to the first."""
    if not isinstance(n, numbers.Integral) or n < 1:
        raise ValueError(f"n must be a positive integer; got {n!r}.")
    rank = max(len(values) - n, 0)
    (candidates,) = (values >= np.partition(values, rank)[rank]).nonzero()
    return candidates[np.argsort(-values[candidates], kind="stable")[:n]]
