"""Why a model decided as it did. A score is a sum of terms, so a log-odds is one too."""

import html
import numbers
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from mojolearn.core.fitted_model import FittedModel
from mojolearn.core.matrix_model import MatrixModel
from mojolearn.core.read_only import read_only
from mojolearn.distributions.family import WordDistribution
from mojolearn.engine import ALL
from mojolearn.inputs.arrays import AnyArray, FloatArray
from mojolearn.inputs.matrix import Data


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

    classes: tuple[Hashable, Hashable]
    baseline: float
    contributions: FloatArray
    feature_names: AnyArray
    values: AnyArray

    @property
    def log_odds(self) -> float:
        """log P(first | row) - log P(second | row): the baseline plus every contribution."""
        return self.baseline + float(self.contributions.sum())

    def strongest(self, n: int = 10) -> list[tuple[str, float]]:
        """Return the n largest non-zero contributions as (name, contribution), largest first."""
        return [(str(self.feature_names[j]), float(self.contributions[j])) for j in self._top(n)]

    def _top(self, n: int) -> NDArray[np.intp]:
        (speaking,) = self.contributions.nonzero()
        return speaking[largest(abs(self.contributions[speaking]), n)]

    def _describe(self, j: int) -> str:
        return f"{self.feature_names[j]} = {self.values[j]:g}"

    def _rows(self) -> tuple[str, list[tuple[str, float]]]:
        top = self._top(10)
        rows = [(self._describe(j), float(self.contributions[j])) for j in top]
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


def require_two_classes(model: FittedModel) -> None:
    if len(model.classes) < 2:
        raise ValueError("An explanation compares two classes, and this model has one.")


def pair_of(model: FittedModel, classes: ArrayLike) -> tuple[int, int]:
    """The indices of two labels that a user has named."""
    labels, prior = listed(model.classes), model.prior_scores()
    pair = listed(np.ravel(classes if hasattr(classes, "dtype") else np.array(classes, object)))
    if len(pair) != 2 or pair[0] == pair[1] or not all(label in labels for label in pair):
        raise ValueError(f"classes must be two different labels of {labels}; got {classes!r}.")
    first, second = map(labels.index, pair)
    if prior[first] == prior[second] == -np.inf:
        raise ValueError(f"Both of {pair} have probability 0, so they have no log-odds.")
    return first, second


def listed(labels: AnyArray) -> list[Hashable]:
    """Python values, except for times, which `tolist` may turn into integers."""
    return list(labels if labels.dtype.kind in "Mm" else labels.tolist())


def as_one_row(row: Data, model: FittedModel) -> Data:
    if (pandas := sys.modules.get("pandas")) and isinstance(row, pandas.Series):
        if model.feature_names is not None:
            return row.to_frame().T.infer_objects()  # so that its names are checked
        row = row.to_numpy()
    if np.ndim(row) != 1:
        return row
    return (row if sparse.issparse(row) else np.asanyarray(row)).reshape(1, -1)


def names_for(model: FittedModel, given: ArrayLike | None) -> AnyArray:
    n_features = model.n_features
    names = model.feature_names if given is None else given
    if names is None:
        return numbered_names(n_features)
    names = np.array(names, dtype=object)
    if names.shape != (n_features,):
        raise ValueError(f"feature_names has shape {names.shape}, expected ({n_features},).")
    return names


@lru_cache(maxsize=2)  # a million of them take a fifth of a second
def numbered_names(n_features: int) -> AnyArray:
    names: AnyArray = read_only(np.array([f"x{j}" for j in range(n_features)], dtype=object))
    return names


def top_features(
    model: MatrixModel[WordDistribution], n: int, feature_names: ArrayLike | None
) -> dict[Hashable, list[tuple[str, float]]]:
    """For each class, the n features whose weight lies furthest above every other class's."""
    with model.held():
        _, present, absent, _ = model.distribution.formula()
        seen = model.statistics.class_count > 0
        weights = (present(ALL) - absent(ALL) if absent else present(ALL))[seen]
    classes, names = model.classes[seen], names_for(model, feature_names)
    return {
        label: [(str(names[j]), float(row[j])) for j in largest(row, n)]
        for label, row in zip(listed(classes), leads_of(weights), strict=True)
    }


def leads_of(weights: FloatArray) -> FloatArray:
    """How far each class's weight lies above the best of the others': (classes, features)."""
    if len(weights) < 2:
        raise ValueError("top_features compares classes, and needs data from at least two.")
    second, best = np.partition(weights, -2, axis=0)[-2:]
    return np.asarray(weights - np.where(weights == best, second, best))


def largest(values: FloatArray, n: int) -> NDArray[np.intp]:
    """The positions of the n largest values, largest first; a tie goes to the first."""
    if not isinstance(n, numbers.Integral) or n < 1:
        raise ValueError(f"n must be a positive integer; got {n!r}.")
    (candidates,) = (
        values >= (np.partition(values, -n)[-n] if n < len(values) else -np.inf)
    ).nonzero()
    return candidates[np.argsort(-values[candidates], kind="stable")[:n]]
