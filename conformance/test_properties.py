"""Two ways to give the same data must give the same model. These need no oracle's values."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from conformance.arithmetic.bounds import Bounded
from conformance.judging.comparison import (
    compare,
    observe,
    require,
    require_within,
)
from conformance.judging.expectations import expect, tolerances_for
from conformance.matrix.datasets import generate
from conformance.matrix.seeding import seeded
from conformance.models import lacking

# rows, features, classes, seed
shapes = st.tuples(st.integers(12, 80), st.integers(1, 40), st.integers(2, 4), st.integers(0, 999))


def require_alike(subject, model, X, y, first, second):
    """The reference only sizes the bounds, for X and y."""
    expected = expect(tolerances_for(subject, model, X, y), X)
    yardstick = {
        name: Bounded(value, expected.quantities[name].bound)
        for name, value in observe(first, expected, X).items()
        if isinstance(value, np.ndarray)
    }
    require(compare(observe(second, expected, X), expected, yardstick))


@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("TRAIN-2")
@example(shape=(12, 3, 2, 0), cuts=set(range(1, 12)))
@seeded
@given(shape=shapes, cuts=st.sets(st.integers(1, 11)))
def test_batching_does_not_matter(subject, model, shape, cuts):
    X, y = generate(model, *shape)
    batched = subject.make(model)
    for rows in np.split(np.arange(len(y)), sorted(cuts)):
        batched.partial_fit(X[rows], y[rows], np.unique(y))
    require_alike(subject, model, X, y, subject.make(model).fit(X, y), batched)


@pytest.mark.clause("TRAIN-6")
@seeded
@given(shape=shapes)
def test_row_order_does_not_matter(subject, model, shape):
    X, y = generate(model, *shape)
    order = np.random.default_rng(shape).permutation(len(y))
    shuffled = subject.make(model).fit(X[order], y[order])
    require_alike(subject, model, X, y, subject.make(model).fit(X, y), shuffled)


@pytest.mark.clause("TRAIN-1")
@example(shape=(12, 3, 2, 0))
@seeded
@given(shape=shapes)
def test_weight_two_is_a_repeated_row(subject, model, shape):
    X, y = generate(model, *shape)
    weights = np.random.default_rng(shape).integers(1, 3, len(y))
    repeated = X.repeat(weights, axis=0), y.repeat(weights)
    weighted = subject.make(model).fit(X, y, weights)
    require_alike(subject, model, *repeated, subject.make(model).fit(*repeated), weighted)


@pytest.mark.clause("TRAIN-6")
@seeded
@given(shape=shapes, names=st.permutations([-7, 0, 12, 500]))
def test_relabelling_only_moves_the_columns(subject, model, shape, names):
    X, y = generate(model, *shape)
    names = np.array(names[: shape[2]])
    renamed = subject.make(model).fit(X, names[y])
    assert np.asarray(renamed.classes_).tolist() == sorted(names)
    moved = subject.make(model).fit(X, y).predict_proba(X)[:, names.argsort()]
    bound = tolerances_for(subject, model, X, names[y]).predictions(X)["predict_proba"].bound
    require_within("predict_proba", renamed.predict_proba(X), moved, 2 * bound)
