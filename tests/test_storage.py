"""Stored models. The files in stored/ are never rewritten: every later version must open them."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import sparse
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.utils.metadata_routing import get_routing_for_object

import mojolearn
from conformance.judging.bits import require_same_bits, snapshot
from conformance.matrix.datasets import sample

FORMAT_1 = Path(__file__).parent / "stored" / "format-1"


def test_format_1_opens_whole_and_learns_on(kind):
    model = pickle.loads((FORMAT_1 / f"{kind.__name__}.pickle").read_bytes())
    record = json.loads((FORMAT_1 / "expected.json").read_text())
    X, expected = pd.DataFrame(record["X"], columns=record["names"]), record[kind.__name__]
    assert model.get_params() == expected["parameters"]
    assert model.numeric_mode_ == expected["mode"]
    assert model.classes_.tolist() == sorted(set(record["y"]))
    assert model.feature_names_in_.tolist() == record["names"]
    assert model.get_metadata_routing().fit.requests["sample_weight"] is True
    np.testing.assert_allclose(model.predict_proba(X), expected["proba"], rtol=0, atol=1e-6)
    model.partial_fit(X, record["y"])
    np.testing.assert_allclose(model.predict_proba(X), expected["after"], rtol=0, atol=1e-6)


@pytest.mark.parametrize("alias", [True, False, None, "weight"])
def test_routing_is_stored_as_plain_values(kind, alias):
    with config_context(enable_metadata_routing=True):
        model = kind().set_fit_request(sample_weight=alias)
        stored = pickle.dumps(model)
        routing = get_routing_for_object(pickle.loads(stored))
    assert b"sklearn" not in stored
    assert routing.fit.requests == {"sample_weight": alias}
    assert routing.score.requests == {"sample_weight": True}  # requested, as scikit-learn's own do


def test_routing_of_format_1_reaches_a_search(kind):
    model = pickle.loads((FORMAT_1 / f"{kind.__name__}.pickle").read_bytes())
    X, y = sample(kind.__name__, n_features=model.n_features_in_)
    with config_context(enable_metadata_routing=True, enable_metadata_auto_requests=False):
        search = GridSearchCV(model.set_score_request(sample_weight=False), {}, cv=2)
        search.fit(X, y, sample_weight=np.full(len(y), 2.0))
    assert search.best_estimator_.class_count_.sum() == 2 * len(y)


def test_skops_round_trip(kind):
    X, y = sample(kind.__name__)
    model = kind().fit(X, y, np.linspace(0.1, 2, len(y)))
    stored = skops.io.dumps(model)
    trusted = skops.io.get_untrusted_types(data=stored)
    assert trusted == [f"{kind.__module__}.{kind.__name__}"]
    restored = skops.io.loads(stored, trusted=trusted)
    require_same_bits(snapshot(restored, X), snapshot(model, X))
    require_same_bits(*(snapshot(each.partial_fit(X, y), X) for each in (restored, model)))


def test_shallow_copy_does_not_share_later_batches():
    X, y = sparse.eye_array(3, 99, format="csr"), [0, 1, 2]
    model = mojolearn.MultinomialNB().fit(X, y)
    twin = copy.copy(model)
    model.partial_fit(X, y)
    twin.partial_fit(X, y).partial_fit(X, y)
    assert (model.feature_count_.sum(), twin.feature_count_.sum()) == (6, 9)


def test_newer_format_says_so(kind):
    state = kind().__getstate__() | {"_format": 3}
    with pytest.raises(ValueError, match=r"format 3.*Upgrade"):
        kind().__setstate__(state)


def test_damaged_statistics_never_reach_a_kernel(kind):
    X, y = sample(kind.__name__)
    state = kind().fit(X, y, np.full(len(y), 0.5)).__getstate__()
    for name, value in state["_fitted"]["statistics"].items():
        for cut in (slice(1, None), slice(0)) if isinstance(value, np.ndarray) else ():
            damaged = copy.deepcopy(state)
            damaged["_fitted"]["statistics"][name] = value[cut]
            with pytest.raises(ValueError, match="do not match"):
                kind().__setstate__(damaged)
