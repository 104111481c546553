"""Beyond one fit: merge, Dask, explanations and exchange with scikit-learn."""

import importlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import naive_bayes
from sklearn.datasets import load_breast_cancer

from conformance.arithmetic.bounds import U64, gamma
from conformance.judging.bits import require_same_bits, snapshot
from conformance.judging.comparison import (
    require_agreement,
    require_within,
)
from conformance.judging.expectations import tolerances_for
from conformance.matrix.datasets import sample
from conformance.models import MODELS, having, lacking

merges, exchanges = pytest.mark.needs("merge"), pytest.mark.needs("from_sklearn", "to_sklearn")


def in_float64(subject, model, X, y):
    return tolerances_for(replace(subject, precision="float64"), model, X, y)


@merges
@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("MERGE-1")
@pytest.mark.parametrize("step", [1, 0.3], ids=["whole", "fractional"])
def test_merged_shards_equal_one_fit(subject, model, step):
    X, y = sample(model, 60)
    X[y == 2] += 2  # codes that only the last shard sees
    weights, labels = 1 + step * (np.arange(60) % 5), np.array(["a", "bb", "ccc"])[y]
    parts = np.split(y.argsort(kind="stable"), [7, 30])
    shards = [subject.make(model).fit(X[rows], labels[rows], weights[rows]) for rows in parts]
    before = [snapshot(shard, X) for shard in shards]
    merged = subject.module.merge(reversed(shards))
    require_agreement(merged, tolerances_for(subject, model, X, labels, weights), X)
    merged.partial_fit(X, labels)
    for shard, bits in zip(shards, before, strict=True):
        require_same_bits(snapshot(shard, X), bits)


@merges
@pytest.mark.mode("identical")
@pytest.mark.models(*having("counts"))
@pytest.mark.clause("SAME-4")
def test_merging_changes_no_bit(subject, model):
    X, y = sample(model, 60)
    X[y == 2] += 2
    weights, parts = 1 + np.arange(60) % 5, np.split(y.argsort(kind="stable"), [7, 30])
    shards = [subject.make(model).fit(X[rows], y[rows], weights[rows]) for rows in parts]
    merged, whole = subject.module.merge(reversed(shards)), subject.make(model).fit(X, y, weights)
    require_same_bits(snapshot(merged, X), snapshot(whole, X))


@merges
@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("MERGE-2")
def test_unlike_models_are_not_merged(subject, model):
    X, y = sample(model)
    name = MODELS[model].smoothing
    unlike = {
        r"\btypes?\b": MODELS[model].reference().fit(X, y),
        name: subject.make(model, **{name: 0.5}).fit(X, y),
        "features": subject.make(model).fit(X[:, :3], y),
        "names": subject.make(model).fit(pd.DataFrame(X).add_prefix("f"), y),
        "label": subject.make(model).fit(X, y.astype(str)),
    }
    ours = subject.make(model).fit(X, y)
    if subject.mode == "identical" and subject.has("fast mode", None):
        subject.module.set_numeric_mode("fast")
        unlike[r"\bmodes?\b"] = subject.make(model).fit(X, y)
    for difference, other in unlike.items():
        with pytest.raises(ValueError, match=difference):
            subject.module.merge([ours, other])


@pytest.mark.slow
@pytest.mark.needs("dask")
@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("DASK-1")
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_dask_equals_one_fit(subject, model, layout):
    array = pytest.importorskip("dask.array", reason="Dask, which is not installed")
    on_dask = importlib.import_module(f"{subject.module_name}.dask")
    X, y = sample(model, 60)
    X, y = X[y.argsort()], np.sort(y)
    weights = np.where((5 <= np.arange(60)) & (np.arange(60) < 9), 0, 1.5)
    chunks = (5, 0, 4, 21, 1, 29)  # one class, empty, no weight, ...
    lazy = array.from_array(X, (chunks, -1)).map_blocks(layout, meta=layout(X[:1]))
    priors = {MODELS[model].priors: [0.2, 0.3, 0.5]}
    fitted = on_dask.fit(subject.make(model, **priors), lazy, array.from_array(y, 25), weights)
    require_agreement(fitted, tolerances_for(subject, model, X, y, weights, **priors), X)
    for method in ("predict", "predict_proba"):
        result = getattr(on_dask, method)(fitted, lazy)
        assert isinstance(result, array.Array)
        # Only identical mode promises the same bits for other batches of rows than these.
        blocks = [layout(rows) for rows in np.split(X, np.cumsum(chunks)[:-1]) if len(rows)]
        expected = np.concatenate([getattr(fitted, method)(block) for block in blocks])
        np.testing.assert_array_equal(result.compute(), expected, strict=True)


@pytest.mark.needs("explain")
@pytest.mark.clause("WHY-1")
@pytest.mark.parametrize("pair", [None, (2, 0)], ids=["runner_up", "named"])
def test_explanation_sums_to_the_log_odds(subject, model, pair):
    X, y = sample(model)
    fitted, bounds = subject.make(model).fit(X, y), in_float64(subject, model, X, y)
    X[1, 2] = 9  # an unknown category
    for row, joint, bound in zip(X[:5], *bounds.joint(X[:5]), strict=True):
        first, second = pair or np.argsort(-joint)[:2]
        for given in (row, sparse.csr_array(row[None])):
            why = fitted.explain(given, pair)
            assert why.classes == (first, second)
            total = why.baseline + why.contributions.sum()
            lead, slack = joint[first] - joint[second], bound[first] + bound[second]
            require_within("the explanation's sum", total, lead, slack)
        # Changing one feature moves its own contribution and no other.
        if "one fit" in MODELS[model].traits:
            continue  # a step within a bin moves nothing, and a longer one moves pairs too
        changed = row.copy()
        changed[4] = row[4] == 0 if "counts" in MODELS[model].traits else 0.37
        moved = fitted.explain(changed, why.classes).contributions != why.contributions
        assert np.flatnonzero(moved).tolist() == [4]


@pytest.mark.needs("top_features")
@pytest.mark.models(*having("linear"))
@pytest.mark.clause("WHY-2")
def test_top_features_set_each_class_apart(subject, model):
    X, y = sample(model)
    bounds, names = in_float64(subject, model, X, y), [f"w{j}" for j in range(X.shape[1])]
    probes = np.vstack([np.zeros(X.shape[1]), np.eye(X.shape[1])])
    (nothing, *one_each), score_bounds = bounds.joint(probes)
    bound = 4 * score_bounds.max()  # a strength is a difference of differences
    effects = one_each - nothing  # (features, classes)
    top = subject.make(model).fit(X, y).top_features(3, names)
    assert list(top) == [0, 1, 2]
    for label, listed in top.items():
        strengths = effects[:, label] - np.delete(effects, label, axis=1).max(axis=1)
        found, positions = [s for _, s in listed], [names.index(name) for name, _ in listed]
        require_within("the strengths", found, np.sort(strengths)[:-4:-1], bound)
        require_within("the named strengths", found, strengths[positions], bound)


@exchanges
@pytest.mark.models(*having("scikit-learn"))
@pytest.mark.clause("SWAP-1")
def test_models_cross_over_and_learn_on(subject, model):
    X, y = sample(model)
    frame, twice = pd.DataFrame(X).add_prefix("f"), (np.vstack([X, X]), np.tile(y, 2))
    imported = subject.module.from_sklearn(getattr(naive_bayes, model)().fit(frame, y))
    exported = subject.make(model).fit(frame, y).to_sklearn()
    assert type(exported) is getattr(naive_bayes, model)
    for carried in (imported, exported):
        assert carried.feature_names_in_.tolist() == frame.columns.tolist()
        require_agreement(carried, tolerances_for(subject, model, X, y), X, frame)
        require_agreement(
            carried.partial_fit(frame, y), tolerances_for(subject, model, *twice), X, frame
        )


@exchanges
@pytest.mark.models(*having("linear", "scikit-learn"))
@pytest.mark.clause("SWAP-1")
@pytest.mark.parametrize("weight", [0, 100])
def test_imported_model_takes_a_weighted_batch(subject, model, weight):
    X, y = sample(model)
    imported = subject.module.from_sklearn(getattr(naive_bayes, model)().fit(X, y))
    imported.partial_fit(X[:1], y[:1], sample_weight=[weight])
    weights = np.append(1 + weight, np.ones(len(y) - 1))
    require_agreement(imported, tolerances_for(subject, model, X, y, weights), X)


@exchanges
@pytest.mark.models("GaussianNB")
@pytest.mark.clause("SWAP-1")
def test_imported_gaussian_keeps_its_batch_dependent_variances(subject, model):
    X, y = sample(model)
    X[y == 0, 0] = 1
    theirs = naive_bayes.GaussianNB(var_smoothing=1e-3).fit(X, y).partial_fit(X[:9] * 1.5, y[:9])
    imported = subject.module.from_sklearn(theirs)
    require_within("var_", imported.var_, theirs.var_, gamma(4, U64) * theirs.var_)
    bounds = tolerances_for(subject, model, np.vstack([X, X[:9] * 1.5]), np.append(y, y[:9]))
    bounds.model.var_ = theirs.var_
    require_within(
        "predict_proba", imported.predict_proba(X), *bounds.predictions(X)["predict_proba"]
    )


@exchanges
@pytest.mark.models("GaussianNB")
@pytest.mark.clause("SWAP-1")
@pytest.mark.parametrize("last_batch", [1, 30])
def test_imported_gaussian_is_not_smoothed_twice(subject, model, last_batch):
    X, y = load_breast_cancer(return_X_y=True)  # epsilon is most of its smallest variances
    early, late = slice(500 - last_batch), slice(500 - last_batch, 500)
    theirs = naive_bayes.GaussianNB().fit(X[early], y[early]).partial_fit(X[late], y[late])
    imported = subject.module.from_sklearn(theirs).partial_fit(X[500:], y[500:])
    # scikit-learn's var_ holds each batch's own epsilon, by that batch's share of the class. No
    # import can tell those from the epsilon of both batches together.
    first, second, both = (1e-9 * X[rows].var(axis=0).max() for rows in (early, late, slice(500)))
    share = (np.bincount(y[early]) / np.bincount(y[:500]))[:, None]
    blur = share * abs(first - both) + (1 - share) * abs(second - both)
    variance, bound = tolerances_for(subject, model, X, y).attributes["var_"]
    require_within("var_", imported.var_, variance, bound + blur)


@exchanges
@pytest.mark.models("BernoulliNB")
@pytest.mark.clause("SWAP-2")
def test_unrepresentable_models_are_refused(subject, model):
    X, y = sample(model)
    theirs = naive_bayes.BernoulliNB
    for reason, foreign in {
        "alpha": theirs(alpha=0).fit(X, y),
        "binarize": theirs(binarize=None).fit(X + 2, y),
        "changed": theirs().fit(X, y).set_params(alpha=5),
    }.items():
        with pytest.raises(ValueError, match=reason):
            subject.module.from_sklearn(foreign)
    for name, value in [("binarize", -1), ("alpha", np.ones(X.shape[1])), ("alpha", 1e-20)]:
        with pytest.raises(ValueError, match=name):
            subject.make(model, **{name: value}).fit(X + 1, y).to_sklearn()
