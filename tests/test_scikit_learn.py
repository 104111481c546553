"""scikit-learn's estimator checks, and its own naive Bayes tests, run on our classes."""

import re
from fnmatch import fnmatchcase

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
def test_exactly_the_expected_estimator_checks_fail(kind, mode):
    mojolearn.set_numeric_mode(mode)
    expected = EXPECTED_FAILURES.get(kind.__name__, {})
    if mode == "identical":
        expected = expected | IN_IDENTICAL_MODE.get(kind.__name__, {})
    results = check_estimator(kind(), on_fail=None)
    failed = {r["check_name"]: repr(r["exception"]) for r in results if r["status"] == "failed"}
    assert set(failed) == set(expected), failed
    assert sum(result["status"] == "passed" for result in results) > 45


PRIVATE = "calls a private method"
ALPHA = "needs alpha <= 0 to be accepted, or to raise ValueError (ALPHA-1)"
DIGITS = "asks for more digits than the float32 tables have (API-4)"
CANNOT_APPLY = {
    "test_gnb_check_update_with_no_data": PRIVATE,
    "test_check_alpha": PRIVATE,
    "test_alpha[[]*": ALPHA,
    "test_alpha_vector": ALPHA,
    "test_discretenb_prior[[]*": DIGITS,
    "test_mnnb[[]*": DIGITS,
    "test_discretenb_provide_prior[[]*": "needs a refused fit to have changed classes_ (STATE-1)",
    "test_discretenb_provide_prior_with_partial_fit[[]CategoricalNB]": FRACTIONAL_CODES,
}

SCRIPT = """
    import pytest, mojolearn
    from sklearn import naive_bayes
    for name in naive_bayes.__all__:
        setattr(naive_bayes, name, getattr(mojolearn, name))
    pytest.main([
        "--pyargs", "sklearn.tests.test_naive_bayes", "-k", "not array_api",
        "-rA", "--tb=no", "-p", "no:cacheprovider",
    ])
"""


def test_its_naive_bayes_tests_pass_but_those_that_cannot_apply(python):
    """The array API tests are left out: we take NumPy arrays only."""
    output = python(SCRIPT, COLUMNS="250")
    outcomes = re.findall(r"^(PASSED|FAILED|ERROR) \S*::(\S+)", output, re.MULTILINE)
    failed = [name for outcome, name in outcomes if outcome != "PASSED"]
    assert [name for name in failed if not any(fnmatchcase(name, p) for p in CANNOT_APPLY)] == []
    assert [p for p in CANNOT_APPLY if not any(fnmatchcase(name, p) for name in failed)] == []
    assert len(outcomes) - len(failed) >= 68
