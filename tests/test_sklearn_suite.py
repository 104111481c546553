"""scikit-learn's own naive Bayes tests, run from the installed package on our classes."""

import re
from fnmatch import fnmatchcase

PRIVATE = "calls a private method"
ALPHA = "needs alpha <= 0 to be accepted, or to raise ValueError (ALPHA-1)"
DIGITS = "asks for more digits than the float32 tables have (API-4)"
CODES = "feeds fractional category codes (ERR-2)"
CANNOT_APPLY = {
    "test_gnb_check_update_with_no_data": PRIVATE,
    "test_check_alpha": PRIVATE,
    "test_alpha[[]*": ALPHA,
    "test_alpha_vector": ALPHA,
    "test_discretenb_prior[[]*": DIGITS,
    "test_mnnb[[]*": DIGITS,
    "test_discretenb_provide_prior[[]*": "needs a refused fit to have changed classes_ (STATE-1)",
    "test_discretenb_provide_prior_with_partial_fit[[]CategoricalNB]": CODES,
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


def test_all_pass_but_those_that_cannot_apply(python):
    """The array API tests are left out: we take NumPy arrays only."""
    output = python(SCRIPT, COLUMNS="250")
    outcomes = re.findall(r"^(PASSED|FAILED|ERROR) \S*::(\S+)", output, re.MULTILINE)
    failed = [name for outcome, name in outcomes if outcome != "PASSED"]
    assert [name for name in failed if not any(fnmatchcase(name, p) for p in CANNOT_APPLY)] == []
    assert [p for p in CANNOT_APPLY if not any(fnmatchcase(name, p) for name in failed)] == []
    assert len(outcomes) - len(failed) >= 68
