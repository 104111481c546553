"""The suite's checks on itself."""

import importlib

import numpy as np
import pytest
from sklearn import naive_bayes

from conformance.adapters.subjects import Subject
from conformance.arithmetic import exact
from conformance.judging.attribution import expectation
from conformance.judging.comparison import (
    require_within,
)
from conformance.judging.expectations import tolerances_for
from conformance.matrix.cases import Case
from conformance.matrix.subsets import representative
from conformance.models import MODELS, having, lacking
from conformance.specification import CLAUSES, SUITE

REFERENCE = Subject("reference", "float64")


@pytest.mark.clause("SUITE-1")
def test_clauses_and_tests_name_each_other():
    named = set()
    for path in SUITE.glob("test_*.py"):
        for name, test in vars(importlib.import_module(f"conformance.{path.stem}")).items():
            if name.startswith("test_"):
                marks = [mark for mark in getattr(test, "pytestmark", []) if mark.name == "clause"]
                assert marks, f"{name} names no clause"
                named.update(clause for mark in marks for clause in mark.args)
    assert named == set(CLAUSES)
    assert len(CLAUSES) == (SUITE / "spec.md").read_text(encoding="utf-8").count("\n- ")


@pytest.mark.clause("SUITE-1")
@pytest.mark.parametrize("name", having("scikit-learn"))
def test_described_defaults_are_scikit_learns(name):
    assert MODELS[name].defaults == getattr(naive_bayes, name)().get_params()


@pytest.mark.clause("SUITE-2")
@pytest.mark.parametrize("name", lacking("one fit"))
def test_reference_is_within_its_own_bounds_of_mpmath(name):
    for case in representative(name):
        if not np.any(case.parameters.get(MODELS[name].smoothing, 1)):
            continue  # three rows of a class may be alike, which only smoothing survives
        X, y, queries, _ = case.data
        rows = np.concatenate([np.flatnonzero(y == label)[:3] for label in np.unique(y)])
        columns = slice(0, 5) if X.shape[1] != 64 else slice(25, 30)
        X, y, queries = X[rows, columns], y[rows], queries[-4:, columns]
        weights = None if case.weights is None else case.weights[rows]
        parameters = {
            key: value[columns] if key in ("alpha", "min_categories") and np.ndim(value) else value
            for key, value in case.parameters.items()
        }
        found = tolerances_for(REFERENCE, name, X, y, weights, **parameters).predictions(queries)
        truths = exact.posteriors(MODELS[name].exact_score, X, y, weights, queries, **parameters)
        for method, truth in zip(["predict_joint_log_proba", "predict_proba"], truths, strict=True):
            value, bound = found[method]
            assert np.all((value - bound <= truth) & (truth <= value + bound)), case.id
        require_within("predict_proba", found["predict_proba"].value, truths[1], 1e-9)


@pytest.mark.clause("SUITE-3")
@pytest.mark.parametrize("name", MODELS)
def test_every_data_set_has_uncertain_rows(name):
    for dataset in ("plain", *MODELS[name].datasets):
        proba = expectation(REFERENCE, Case(name, dataset)).quantities["predict_proba"].value
        assert np.count_nonzero(proba.max(axis=1) < 0.999) >= 3, dataset
