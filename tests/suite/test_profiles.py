"""Each profile holds an implementation to its own demands, and credits only what was measured."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from conformance import find_case
from conformance.adapters.subjects import Subject
from conformance.arithmetic.ranking import areas
from conformance.judging.attribution import expectation
from conformance.judging.comparison import compare
from conformance.specification import CLAUSES
from tests.suite.conftest import module_with

# As a student would write them: float32 throughout, 1 - p by subtraction, the variance from the
# mean square, classes in the order in which they come, and little else.
TEXTBOOK = """
import numpy as np
f = np.float32

class Base:
    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.array(list(dict.fromkeys(y.tolist())))
        W = (y == self.classes_[:, None]) * f(1 if sample_weight is None else sample_weight)
        self.class_count_ = W.sum(axis=1)
        self.learn(np.asarray(X, f), W, self.class_count_[:, None])
        return self

    def predict_proba(self, X):
        priors = self.class_count_ / self.class_count_.sum()
        joint = self.likelihood(np.asarray(X, f)) + np.log(priors)
        odds = np.exp(joint - joint.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

class BernoulliNB(Base):
    def __init__(self, alpha=1.0):
        self.alpha = f(alpha)
    def learn(self, X, W, n):
        self.feature_count_ = W @ X
        self.p = (self.feature_count_ + self.alpha) / (n + 2 * self.alpha)
    def likelihood(self, X):
        return X @ np.log(self.p).T + (1 - X) @ np.log(1 - self.p).T

class GaussianNB(Base):
    def learn(self, X, W, n):
        self.theta_ = W @ X / n
        self.var_ = (W @ X**2 / n - self.theta_**2) * (n / (n - 1))
    def likelihood(self, X):
        squares = (X[:, None] - self.theta_) ** 2 / self.var_
        return -(np.log(2 * f(np.pi) * self.var_) + squares).sum(axis=2) / 2
"""
DECLARED = "--convention", "variance=N-1", "--convention", "epsilon=0"


def test_textbook_code_meets_the_maths_under_its_conventions_and_no_more(judge):
    judged = judge(
        TEXTBOOK, *DECLARED, "--quick", "-k", "test_agrees", status=1, precision="float32"
    )
    profiles = judged.subject["profiles"]
    assert [profiles[p]["failed"] > 0 for p in ("maths", "documented", "full")] == [
        False,
        True,
        True,
    ]
    assert judged.counts("GAUSS-2", "maths")["passed"] > 30
    assert "GaussianNB: partial_fit" in judged.subject["lacks"]
    assert set(judged.counts("IN-2", "maths")) == {"unsupported"}
    assert judged.counts("TRAIN-2", "documented")["failed"] == 1  # once, and not in every case
    assert any("variance=N-1" in row["message"] for row in judged.result["failures"])
    # Float32 counts break our addition, and not the documented clauses on counting.
    assert judged.counts("TRAIN-7")["failed"]
    assert "failed" not in judged.counts("TRAIN-1") | judged.counts("BERN-1")


@pytest.mark.parametrize(
    ("source", "status"),
    [(TEXTBOOK, 0), (TEXTBOOK.replace(" * (n / (n - 1))", ""), 1)],
    ids=["N-1", "N"],
)
def test_declared_convention_is_held_to(judge, source, status):
    options = *DECLARED, "--profile", "maths", "--quick"
    judged = judge(source, *options, status=status, precision="float32")
    assert judged.result["complete"]
    failed = [cause["clause"] for cause in judged.result["causes"] if cause["outcome"] == "failed"]
    assert failed == ["GAUSS-2"] * status


def test_documented_profile_holds_only_documented_clauses_of_the_documented_model(judge):
    options = "--implementation", "mojolearn", "--precision", "float32", "--in-process"
    result = judge(None, *options, "--profile", "documented", "--quick", status=0).result
    measured = {row["id"] for row in result["clauses"] if row["tests"]}
    assert measured == {clause.id for clause in CLAUSES.values() if clause.origin == "documented"}
    assert {row["model"] for row in result["quantities"]} == {"BernoulliNB"}


def test_case_that_fails_in_training_credits_no_formula(judge):
    refuses = "def partial_fit(*_, **__): raise ValueError('not today')"
    judged = judge(module_with(refuses), "-k", "digits and alpha:one and batching:even", status=1)
    assert set(judged.counts("TRAIN-2")) == {"failed"}
    assert not judged.counts("MULT-1")
    assert not judged.counts("IN-2").get("passed")


def test_large_error_within_a_wide_bound_is_inconclusive():
    case = find_case("GaussianNB-offset")
    expected = expectation(Subject("", "float32", strict=False), case)
    proba, bound = expected.quantities["predict_proba"]
    assert bound.max() > 0.6

    def outcome(error):
        return compare({"predict_proba": proba + np.minimum(error, bound / 2)}, expected)[0].outcome

    assert [outcome(1e-4), outcome(0.3)] == ["passed", "inconclusive"]


def test_areas_are_scikit_learns_with_ties_too():
    rng = np.random.default_rng(0)
    proba, codes = rng.integers(5, size=(60, 4)) / 4, rng.integers(3, size=60)
    theirs = [roc_auc_score(codes == c, proba[:, c]) for c in range(3)]
    assert areas(proba, codes) == pytest.approx([*theirs, 0.5], abs=1e-15)
