"""A model in service: it predicts, learns and forgets in turn, and explains in bulk."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.pipeline import make_pipeline

from conformance.arithmetic.bounds import PROMISE, U64, gamma
from conformance.judging.bits import require_same_bits, snapshot
from conformance.judging.comparison import require_agreement
from conformance.judging.expectations import tolerances_for
from conformance.matrix.datasets import sample
from conformance.matrix.seeding import seeded
from conformance.models import MODELS, having

WORDS = pytest.mark.models(*having("linear"))
COUNTS = pytest.mark.models(*having("counts", "scikit-learn"))
forgets = pytest.mark.needs("forget")


def held_as(subject, X, is_sparse):
    return sparse.csr_array(X) if is_sparse and not subject.is_reference else X


def counts_of(fitted):
    tables = getattr(fitted, "category_count_", None) or [fitted.feature_count_]
    return np.column_stack([fitted.class_count_, *tables])


def messages(n_rows, width=20_000, seed=0):
    """Rows of a dozen words, of which some are common and most are rare."""
    rng = np.random.default_rng(seed)
    words = rng.permutation(width)[rng.zipf(1.3, (n_rows, 12)) % 900]
    cells = np.arange(n_rows).repeat(12), words.ravel()
    return sparse.csr_array((np.ones(words.size), cells), (n_rows, width))


@forgets
@COUNTS
@pytest.mark.clause("FORGET-1")
@pytest.mark.parametrize("is_sparse", [False, True], ids=["dense", "sparse"])
@pytest.mark.parametrize("weight", [None, 3, 2**48])
def test_forgotten_rows_were_never_seen(subject, model, is_sparse, weight):
    X, y = sample(model, 40, 90)
    wrong, wrong_labels = X[:7] + 2 * np.eye(7, 90), (y[:7] + 1) % 3  # with codes of their own
    fitted = subject.make(model).fit(X, y).partial_fit(wrong, wrong_labels, sample_weight=weight)
    for rows in (slice(0, 1), slice(1, 7)):
        given = held_as(subject, wrong[rows], is_sparse)
        fitted.predict(given)
        assert fitted.forget(given, wrong_labels[rows], weight) is fitted
    require_same_bits(snapshot(fitted, X), snapshot(subject.make(model).fit(X, y), X))


@forgets
@COUNTS
@pytest.mark.clause("FORGET-1", "FORGET-2")
def test_part_of_a_weight_may_be_taken_back(subject, model):
    X, y = sample(model)
    fitted = subject.make(model).fit(X, y).forget(X[y == 0], y[y == 0], 15 / 16)
    require_agreement(fitted, tolerances_for(subject, model, X, y, np.where(y == 0, 1 / 16, 1)), X)


@forgets
@COUNTS
@pytest.mark.once
@pytest.mark.clause("FORGET-2")
@seeded
@given(seed=st.integers(0, 999), spread=st.sampled_from([0, 4]), is_sparse=st.booleans())
def test_forgetting_fractions_leaves_no_trace(subject, model, seed, spread, is_sparse):
    rng = np.random.default_rng(seed)
    X, y = sample(model, 30, 60)
    X = X * (rng.random(X.shape) < 0.3) * (1 if model in having("codes") else rng.random(X.shape))
    X[:, 0], weights = 1, rng.random(30) * 10 ** rng.uniform(-spread, spread, 30)
    fitted = subject.make(model, alpha=1e-30).fit(X, y, weights)
    rounding = 2 * gamma(2 * len(y), U64) * counts_of(fitted).max(axis=1, keepdims=True)
    heaviest_first = np.argsort(-weights)  # the later calls then meet the earlier ones' rounding
    for rows in np.split(heaviest_first[:26], [1, 2, 9, 25]):
        fitted.forget(held_as(subject, X[rows], is_sparse), y[rows], weights[rows])
    kept = weights * np.isin(np.arange(30), heaviest_first[26:])
    never = subject.make(model, alpha=1e-30).fit(X, y, kept)
    np.testing.assert_array_equal(np.sign(counts_of(fitted)), np.sign(counts_of(never)))
    assert np.all(abs(counts_of(fitted) - counts_of(never)) <= rounding)
    if not spread:  # what is left of a far heavier count keeps that count's rounding
        assert abs(fitted.predict_proba(X) - never.predict_proba(X)).max() <= PROMISE


@forgets
@COUNTS
@pytest.mark.clause("FORGET-2")
@pytest.mark.parametrize("unit", [1e-17, 1, 1e17])
def test_class_that_is_forgotten_leaves_no_trace(subject, model, unit):
    """A row at a time, so that hundreds of roundings add up. Past 2^53 each is more than 1."""
    X, y = sample(model, 400, 3, 2)
    weights, fitted = unit * np.random.default_rng(0).random(400), subject.make(model)
    before = counts_of(fitted.fit(X, y, weights))
    for i in np.flatnonzero(y == 0):
        fitted.forget(X[[i]], [0], weights[i])
    assert not counts_of(fitted)[0].any(), "a class without rows has counts"
    rounding = 2 * gamma(2 * len(y), U64) * before[1].max()
    assert abs(counts_of(fitted) - before)[1].max() <= rounding, "the other class lost counts"


@forgets
@COUNTS
@pytest.mark.clause("FORGET-1")
def test_model_that_forgets_everything_is_as_new(subject, model):
    X, y = sample(model)
    fitted, zeros = subject.make(model).fit(X, y).forget(X, y), np.zeros_like(X)
    new = subject.make(model).fit(zeros, y)
    np.testing.assert_array_equal(counts_of(fitted.partial_fit(zeros, y)), counts_of(new))


@forgets
@COUNTS
@pytest.mark.clause("FORGET-3")
@pytest.mark.parametrize("is_sparse", [False, True], ids=["dense", "sparse"])
def test_more_than_was_learned_cannot_be_forgotten(subject, model, is_sparse):
    X = np.pad([[1, 1, 0], [1, 0, 0], [0, 1, 1]], [(0, 0), (0, 50)])
    y, unseen = np.array([0, 0, 1]), np.eye(1, 53, 40)
    fitted = subject.make(model).fit(X, y)
    for rows, labels, weight in [
        (X[[1, 0, 0]], [0, 0, 0], None),
        (X[2:], [0], None),
        (X[:1], [0], 1.001),
        (X[:1] + unseen, [0], 1e-9),
        (X[2:] * np.eye(1, 53, 1), [1], None),  # it would leave counts in a class without rows
    ]:
        with pytest.raises(ValueError, match="more than was learned"):
            fitted.forget(held_as(subject, rows, is_sparse), labels, weight)
    require_same_bits(snapshot(fitted, X), snapshot(subject.make(model).fit(X, y), X))


@WORDS
@pytest.mark.estimator
@pytest.mark.needs("forget", "set_numeric_mode")
@pytest.mark.clause("LIVE-1")
@pytest.mark.parametrize("n_classes", [2, 19])
def test_prediction_between_batches_has_the_bits_of_a_stored_copy(subject, model, n_classes):
    X, y = messages(60), np.arange(60) % n_classes
    X.data *= np.random.default_rng(0).random(X.nnz) * 40
    options = {"norm": n_classes == 2} if "norm" in MODELS[model].defaults else {}
    live, twin = (subject.make(model, **options).fit(X[:40], y[:40]) for _ in range(2))
    for i in range(40, 60):
        live.predict_proba(X[[i]])
        for each in (live, twin):
            each.partial_fit(X[[i]], y[[i]])
            each.forget(X[[i - 40]], y[[i - 40]], 0.5 * (i % 3))
    stored = pickle.loads(pickle.dumps(twin))
    stored.predict(X[:1].toarray())  # whatever it derives for a dense row, it now has
    for method in ("predict_proba", "predict_joint_log_proba"):
        np.testing.assert_array_equal(getattr(live, method)(X[:2]), getattr(stored, method)(X[:2]))


@pytest.mark.models(*having("scikit-learn"))
@pytest.mark.needs("contributions", "explain")
@pytest.mark.clause("WHY-3")
@pytest.mark.parametrize("is_sparse", [False, True], ids=["dense", "sparse"])
@pytest.mark.parametrize("pair", [None, (2, 0)], ids=["runner_up", "named"])
def test_contributions_explain_every_row(subject, model, is_sparse, pair):
    X, y = sample(model, 40, 11, 4)
    fitted, oracle = subject.make(model).fit(X, y), tolerances_for(subject, model, X, y).model
    X[1, 2], X[2] = 9, 0  # an unknown category, and an empty row
    found, joint = (
        fitted.contributions(held_as(subject, X, is_sparse), pair),
        oracle.predict_joint_log_proba(X),
    )
    assert sparse.issparse(found.terms) == (is_sparse and model in having("linear", "magnitudes"))
    scores = np.take_along_axis(joint, found.classes, axis=1)
    np.testing.assert_array_equal(scores, joint[:, pair] if pair else np.sort(joint)[:, :-3:-1])
    for i, row in enumerate(X):
        alone = fitted.explain(row, found[i].classes)
        np.testing.assert_array_equal(found[i].contributions, alone.contributions)
        assert found[i].baseline == alone.baseline


TEXTS = ["Win cash now", "free cash prize", "lunch at noon", "see you at lunch", "cash for lunch?"]
LABELS = ["spam", "spam", "ham", "ham", "ham"]
VECTORIZERS = {
    "counted": lambda: [CountVectorizer()],
    "nested": lambda: [make_pipeline(CountVectorizer(), TfidfTransformer()), "passthrough"],
    "hashed": lambda: [HashingVectorizer(n_features=999, alternate_sign=False), TfidfTransformer()],
}


@WORDS
@pytest.mark.once
@pytest.mark.needs("from_sklearn", "to_sklearn", "contributions")
@pytest.mark.clause("SWAP-3")
@pytest.mark.parametrize("words", VECTORIZERS)
def test_whole_pipelines_cross_over_and_are_explained(subject, model, words):
    theirs = make_pipeline(*VECTORIZERS[words](), getattr(naive_bayes, model)()).fit(TEXTS, LABELS)
    ours = subject.module.from_sklearn(theirs)
    back = subject.module.to_sklearn(ours)
    assert [type(each[-1]) for each in (theirs, ours, back)] == [
        getattr(module, model) for module in (naive_bayes, subject.module, naive_bayes)
    ]
    assert ours[0] is not theirs[0]
    for carried in (ours, back):
        assert abs(carried.predict_proba(TEXTS) - theirs.predict_proba(TEXTS)).max() <= PROMISE
    why = subject.module.explain(ours, "A PRIZE", ("spam", "ham"))
    assert why.feature_names[why.values > 0].tolist() == ["prize"]
    found = subject.module.contributions(ours, TEXTS)
    assert found.classes[:, 0].tolist() == theirs.predict(TEXTS).tolist()
    assert set(found.feature_names[found[0].values > 0]) == {"win", "cash", "now"}
