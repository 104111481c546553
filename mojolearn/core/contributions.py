"""Explanations for many rows at once, at a cost set by the rows and the classes compared."""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mojolearn.core.explanation import Explanation, listed, names_for, pair_of, require_two_classes
from mojolearn.core.fitted_model import FittedModel
from mojolearn.core.matrix_model import MatrixModel
from mojolearn.distributions.family import Distribution
from mojolearn.engine import ALL, Encoding, Linear, Quadratic, Result, RowFormat, sum_over_columns
from mojolearn.inputs.arrays import AnyArray, FloatArray, IntArray
from mojolearn.inputs.labels import Labels
from mojolearn.inputs.matrix import Matrix

MOST_DENSE_CELLS = 2**28


@dataclass(frozen=True, repr=False, eq=False)
class Contributions:
    """The log-odds of many rows, term by term. ``contributions[i]`` is row i's `Explanation`.

    Attributes
    ----------
    classes : array of shape (n_samples, 2)
        For each row, the class that a positive term speaks for and the one it speaks against.
    baselines : float64 array of shape (n_samples,)
        The log-odds of the priors.
    terms : float64 array or CSR array of shape (n_samples, n_features)
        What each feature adds.
    feature_names : array of shape (n_features,)
    values : array or CSR matrix of shape (n_samples, n_features)
        The rows.
    """

    classes: Labels
    baselines: FloatArray
    terms: Matrix
    feature_names: AnyArray
    values: Matrix

    @property
    def log_odds(self) -> FloatArray:
        """For each row, its baseline plus all of its terms."""
        return self.baselines + np.ravel(self.terms.sum(axis=1))

    def __len__(self) -> int:
        return len(self.baselines)

    def __getitem__(self, row: int) -> Explanation:
        row = range(len(self))[operator.index(row)]
        first, second = listed(self.classes[row])
        terms, values = (_dense_row(matrix, row) for matrix in (self.terms, self.values))
        return Explanation(
            (first, second), float(self.baselines[row]), terms, self.feature_names, values
        )

    def __repr__(self) -> str:
        return "<Contributions of {:,} rows x {:,} features>".format(*self.terms.shape)


def _dense_row(matrix: Matrix, row: int) -> AnyArray:
    return np.array(matrix[row]) if type(matrix) is np.ndarray else matrix[[row]].toarray()[0]


def contributions_of(
    model: MatrixModel[Distribution],
    X: Matrix,
    classes: ArrayLike | None,
    feature_names: ArrayLike | None,
    absent_in_baseline: bool = False,
) -> Contributions:
    encoding, names = model.distribution.query_encoding(), names_for(model, feature_names)
    values = encoding.checked(X).copy()
    with model.held():
        formula = model.formula()
        pairs, baselines = compared(model, values, classes)
        if isinstance(formula, Quadratic):
            terms = curve_terms(formula, _dense(values), pairs)
        else:
            entries = _entries(encoding, values)
            terms = _linear_terms(formula, entries, pairs)
            if encoding.offsets is not None:  # back from the model's columns to X's
                features = encoding.offsets.searchsorted(terms.indices, "right") - 1
                terms = sparse.csr_array((terms.data, features, terms.indptr), X.shape)
            if formula.absent_weights and absent_in_baseline:
                absent = sum_over_columns(
                    formula.absent_weights, formula.shape, formula.distinct_columns()
                )
                baselines += absent[pairs[:, 0], 0] - absent[pairs[:, 1], 0]
            elif formula.absent_weights:
                terms = _dense(terms)
                for pair, rows in _rows_by_pair(pairs):
                    terms[rows] += np.subtract(*formula.absent_weights(ALL, pair))
            if type(X) is np.ndarray or not encoding.row_format.skips_zeros:
                terms = _dense(terms)
    return Contributions(model.classes[pairs], baselines, terms, names, values)


def compared(
    model: FittedModel, X: Matrix, classes: ArrayLike | None
) -> tuple[IntArray, FloatArray]:
    """The two classes that each row's explanation compares, and the log-odds of their priors."""
    pairs = (
        _leaders(model, X) if classes is None else np.tile(pair_of(model, classes), (X.shape[0], 1))
    )
    prior = model.prior_scores()
    return pairs, prior[pairs[:, 0]] - prior[pairs[:, 1]]


def _leaders(model: FittedModel, X: Matrix) -> IntArray:
    """Each row's predicted class and its runner-up."""
    require_two_classes(model)
    winners, logs = model.predict(X, Result.WINNERS), model.predict(X, Result.LOG_PROBABILITIES)
    logs = np.maximum(logs, np.finfo(logs.dtype).min)
    logs[np.arange(len(logs)), winners] = -np.inf
    return np.column_stack([winners, logs.argmax(axis=1)])


def _rows_by_pair(pairs: IntArray) -> Iterator[tuple[IntArray, IntArray]]:
    keys = pairs[:, 0] * (pairs.max() + 1) + pairs[:, 1]
    order = keys.argsort(kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        yield pairs[rows[0]], rows


def _entries(encoding: Encoding, X: Matrix) -> Matrix:
    """X as CSR over the formula's columns, with the value that multiplies each weight."""
    if encoding.offsets is not None:
        codes, offsets = _dense(X), encoding.offsets
        is_known = codes < np.diff(offsets)
        columns = (offsets[:-1] + (codes * is_known).astype(np.int64))[is_known]
        starts = np.append(0, is_known.sum(axis=1).cumsum())
        return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(codes), offsets[-1]))
    X = encoding.binarize(X) if encoding.row_format is RowFormat.PRESENCE else X
    return sparse.csr_array(X.astype(np.float64))


def _linear_terms(formula: Linear, entries: Matrix, pairs: IntArray) -> Matrix:
    """Multiply the entries, in place, by what their column adds to their row's log-odds."""
    starts, lengths = entries.indptr[:-1], np.diff(entries.indptr)
    for pair, rows in _rows_by_pair(pairs):
        places = np.repeat(starts[rows] - lengths[rows].cumsum() + lengths[rows], lengths[rows])
        places = places + np.arange(len(places))
        columns, local = np.unique(entries.indices[places], return_inverse=True)
        weights = formula.weights(columns, pair)
        if formula.absent_weights:
            weights = weights - formula.absent_weights(columns, pair)
        entries.data[places] *= (weights[0] - weights[1])[local]
    return entries


def curve_terms(formula: Quadratic, X: AnyArray, pairs: IntArray) -> FloatArray:
    terms = np.empty(X.shape)
    for pair, rows in _rows_by_pair(pairs):
        mean, scale, height = (table[pair] for table in formula)
        values = X[rows].astype(np.float64)
        z, rival_z = (values - mean[0]) * scale[0], (values - mean[1]) * scale[1]
        # Between curves of one width, x drops out of the difference, however far off it is.
        difference = np.where(scale[0] == scale[1], (mean[1] - mean[0]) * scale[0], z - rival_z)
        terms[rows] = height[0] - height[1] - difference * (z + rival_z)
    return terms


def _dense(X: Matrix) -> AnyArray:
    if type(X) is np.ndarray:
        return X
    require_room(X.shape, " or, for BernoulliNB, absent_in_baseline=True")
    return np.asarray(X.toarray())


def require_room(shape: tuple[int, int], remedy: str = "") -> None:
    if shape[0] > 1 and math.prod(shape) > MOST_DENSE_CELLS:
        raise ValueError(
            f"Every feature has a term in this model, and the limit is {MOST_DENSE_CELLS:,} terms; "
            f"X has shape {shape}. Pass fewer rows{remedy}."
        )
