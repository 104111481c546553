"""Worked examples, and small hard inputs whose posteriors were computed at 80 digits."""

import json
import warnings

import numpy as np
import pytest
from scipy import sparse

from conformance.arithmetic import exact
from conformance.arithmetic.bounds import PROMISE
from conformance.judging.comparison import (
    require_agreement,
    require_within,
)
from conformance.judging.expectations import tolerances_for
from conformance.models import MODELS
from conformance.specification import SUITE

HARD_CASES = json.loads((SUITE / "hard_cases.json").read_text(encoding="utf-8"))
ERRORS = {"ValueError": ValueError, "NotImplementedError": NotImplementedError}


@pytest.mark.clause("EX-1")
@pytest.mark.models("MultinomialNB")
def test_three_dice(subject, model):
    totals = np.array([[4, 6, 3, 6, 4, 5], [5, 2, 3, 5, 9, 3], [4, 4, 5, 5, 4, 6]])
    X = np.vstack([np.arange(10)[:, None] < counts for counts in totals]).astype(float)
    y = np.repeat([0.0, 1.0, 2.0], 10)
    dice = subject.make(model).fit(X, y)
    smoothed = np.array([5, 7, 4, 7, 5, 6]) / 34
    bounds = tolerances_for(subject, model, X, y)
    table_bound = bounds.attributes["feature_log_prob_"].bound[0]
    require_within("feature_log_prob_", dice.feature_log_prob_[0], np.log(smoothed), table_bound)
    queries = np.array([[5, 2, 11, 3, 1, 6], [18, 24, 35, 24, 51, 13]])
    worked = [[0.01404581, 0.00163742, 0.98431677], [6.46122881e-07, 0.999945648, 5.37058563e-05]]
    last_digit = np.array([[1e-8] * 3, [1e-15, 1e-9, 1e-13]])
    bound = bounds.predictions(queries)["predict_proba"].bound + last_digit / 2
    require_within("predict_proba", dice.predict_proba(queries), worked, bound)


@pytest.mark.clause("EX-2")
@pytest.mark.models("BernoulliNB")
def test_random_bits(subject, model):
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(1000, 20)).astype(np.float32), rng.integers(2, size=1000)
    require_agreement(subject.make(model).fit(X, y), tolerances_for(subject, model, X, y), X)


def in_halves(X):
    """CSR with each non-zero stored as two entries."""
    whole = sparse.csr_array(X)
    parts = whole.data.repeat(2) / 2, whole.indices.repeat(2), whole.indptr * 2
    return sparse.csr_array(parts, shape=X.shape)


@pytest.mark.clause("EX-3")
@pytest.mark.parametrize(
    ("model", "hard"),
    [
        pytest.param(h["estimator"], h, id=h["id"], marks=pytest.mark.clause(h["clause"]))
        for h in HARD_CASES
    ],
)
def test_hard_case(subject, model, hard):
    layouts = {"csr": sparse.csr_array, "csr-duplicates": in_halves}
    layout = np.asarray if subject.is_reference else layouts.get(hard.get("layout"), np.asarray)
    estimator = subject.make(model, **hard["params"])

    def matrix(rows):
        return layout(np.array(rows, dtype=hard.get("dtype", "float64")))

    def train(batch):
        arguments = matrix(batch["X"]), batch["y"]
        if "classes" in hard:
            estimator.partial_fit(*arguments, hard["classes"], batch.get("sample_weight"))
        else:
            estimator.fit(*arguments, batch.get("sample_weight"))

    with warnings.catch_warnings(action="error"):
        for batch in hard["batches"]:
            if "raises" in batch:
                with pytest.raises(ERRORS[batch["raises"]]):
                    train(batch)
            else:
                train(batch)
        if "raises" in hard:
            with pytest.raises(ERRORS[hard["raises"]]):
                estimator.predict_proba(matrix(hard["query"]))
        elif "query" in hard:
            proba = estimator.predict_proba(matrix(hard["query"]))
            require_within("predict_proba", proba, hard["proba"], PROMISE)


@pytest.mark.clause("SUITE-2")
@pytest.mark.parametrize("hard", [h for h in HARD_CASES if "proba" in h], ids=lambda h: h["id"])
def test_hard_answer_is_the_exact_one(hard):
    def stored(values):
        return np.array(values, dtype=hard.get("dtype", "float64")).astype(float)

    accepted = [batch for batch in hard["batches"] if "raises" not in batch]
    X = np.vstack([stored(batch["X"]) for batch in accepted])
    y = np.concatenate([batch["y"] for batch in accepted])
    weights = np.concatenate([b.get("sample_weight", [1.0] * len(b["y"])) for b in accepted])
    parameters = {k: stored(v).item() if k == "binarize" else v for k, v in hard["params"].items()}
    data = X, y, weights.astype(float), stored(hard["query"])
    score = MODELS[hard["estimator"]].exact_score
    _, truth = exact.posteriors(score, *data, classes=hard.get("classes"), **parameters)
    require_within("predict_proba", hard["proba"], truth, 1e-9)
