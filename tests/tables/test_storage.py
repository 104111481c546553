"""Stored table models."""

import copy
import json
import pickle
from pathlib import Path

import pandas as pd
import pytest
import skops.io
from sklearn.base import clone

import mojolearn
import mojolearn.dask
from mojolearn import MixedNB
from tests.tables.orders import assert_alike, orders

STORED = Path(__file__).parents[1] / "stored" / "format-1"


def test_format_1_opens_with_the_same_bits(kind):
    model = pickle.loads((STORED / f"{kind.__name__}.pickle").read_bytes())
    record = json.loads((STORED / "tables.json").read_text())
    X = pd.DataFrame(record["X"]).astype({"day": "datetime64[s]"})
    assert model.predict_proba(X).tolist() == record[kind.__name__]
    if kind is MixedNB:
        assert model.partial_fit(X, record["y"]).predict_proba(X).tolist() == record["after"]


def test_skops_round_trip(kind):
    X, y = orders()
    model = kind().fit(X, y)
    stored, trusted = skops.io.dumps(model), [f"{kind.__module__}.{kind.__name__}"]
    assert skops.io.get_untrusted_types(data=stored) == trusted
    assert_alike(skops.io.loads(stored, trusted=trusted), model, X)


def test_damaged_statistics_never_reach_a_kernel(kind):
    state = kind().fit(*orders()).__getstate__()
    for name, value in state["_fitted"]["statistics"].items():
        damaged = copy.deepcopy(state)
        if name == "extras":  # a model may have any number, but each must fit its columns
            value = [None, {"columns": (0,), "terms": [[0.0]], "weight": 1.0, "information": 0.0}]
        damaged["_fitted"]["statistics"][name] = value[1:]
        with pytest.raises(ValueError, match="do not match"):
            kind().__setstate__(damaged)


def test_format_1_reads_its_columns_as_it_did(kind):
    """It kept " a" apart from "a", "?" made numerals categories, and no date had a zone."""
    model = pickle.loads((STORED / f"{kind.__name__}-untidy.pickle").read_bytes())
    record = json.loads((STORED / "untidy.json").read_text())
    X = pd.DataFrame(record["X"]).astype({"day": "datetime64[s]"})
    zoned = X.assign(day=X["day"].dt.tz_localize("UTC"))
    for each in (model, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert each.predict_proba(X).tolist() == record[kind.__name__]
        assert each.predict_proba(zoned).tolist() == record[kind.__name__]
    assert clone(model).fit(X, record["y"]).distributions_[1] != "categorical"
    if kind is MixedNB:
        merged = mojolearn.merge([model, model])
        assert merged.predict_proba(X).tolist() == record["merged"]
        assert model.partial_fit(X, record["y"]).predict_proba(X).tolist() == record["after"]
