"""scikit-learn's generic estimator checks."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

import mojolearn

FRACTIONAL_CODES = "ERR-2: it feeds fractional category codes"
EXPECTED_FAILURES = {
    "CategoricalNB": {
        "check_sample_weight_equivalence_on_dense_data": FRACTIONAL_CODES,
        "check_sample_weight_equivalence_on_sparse_data": FRACTIONAL_CODES,
        "check_classifiers_one_label_sample_weights": FRACTIONAL_CODES,
    },
}
IN_IDENTICAL_MODE = {
    "GaussianNB": {
        "check_classifiers_train": "ACC-3, MODE-2: it takes the log of float32 probabilities",
    },
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("mode", ["identical", "fast"])
def test_exactly_the_expected_checks_fail(kind, mode):
    mojolearn.set_numeric_mode(mode)
    expected = EXPECTED_FAILURES.get(kind.__name__, {})
    if mode == "identical":
        expected = expected | IN_IDENTICAL_MODE.get(kind.__name__, {})
    results = check_estimator(kind(), on_fail=None)
    failed = {r["check_name"]: repr(r["exception"]) for r in results if r["status"] == "failed"}
    assert set(failed) == set(expected), failed
    assert sum(result["status"] == "passed" for result in results) > 45
