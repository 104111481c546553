"""A quick `maths` run catches what goes wrong in ordinary code, and passes that code when right."""

import shlex
import sys

import pytest

from tests.suite.bugs import BUGS, BUGS_OF_A_MODULE, SCORES, textbook

FEATURES = ["sample_weight", "partial_fit", "steps", "labels", "string_labels", "dtype"]
ADAPTER = """
import numpy as np, theirs
from conformance.adapters.driver import train
from conformance.peers.serving import serve

def as_arrays(content):
    arrays = "X", "y", "classes", "sample_weight", "queries"
    return content | {{key: np.array(content[key]) for key in arrays if content.get(key)}}

def answer(request):
    request = as_arrays(request)
    request |= {{"steps": list(map(as_arrays, request["steps"]))}} if "steps" in request else {{}}
    convert = lambda X: X.astype(request.get("dtype", float))
    model = train(getattr(theirs, request["estimator"])(**request["parameters"]), request, convert)
    queries = convert(request["queries"])
    return {{"predict_proba": model.predict_proba(queries), "predict": model.predict(queries)}}

serve(answer, name="theirs", models={models})
"""


@pytest.fixture
def quickly(judge, tmp_path):
    def run(source, *options, status, offers=None, precision="float64"):
        """With `offers`, the greeting's models, it goes through an adapter."""
        options = "--profile", "maths", "--quick", *options
        if not offers:
            return judge(source, *options, status=status, precision=precision)
        (tmp_path / "theirs.py").write_text(source)
        (tmp_path / "adapter.py").write_text(ADAPTER.format(models=offers))
        command = shlex.join([sys.executable, "adapter.py"])
        return judge(None, "--command", command, *options, status=status)

    return run


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_textbook_code_conforms(quickly, precision):
    source = textbook(changes={"REAL = np.float64": f"REAL = np.{precision}"})
    subject = quickly(source, status=0, precision=precision).subject
    assert subject["verdict"] == "conforms"
    assert all(measured == existing for measured, existing in subject["coverage"].values())


@pytest.mark.parametrize("features", [[], FEATURES], ids=["bare", "all"])
def test_textbook_code_conforms_through_an_adapter(quickly, features):
    judged = quickly(textbook(), status=0, offers={"BernoulliNB": features})
    assert judged.subject["verdict"] == "conforms"
    # Without weights, other labels or a second fit, nothing could break these clauses.
    for clause in ("TRAIN-4", "IN-4", "STATE-8"):
        assert ("passed" in judged.counts(clause)) == bool(features)
    assert "passed" not in judged.counts("IN-5")


@pytest.mark.parametrize("bug", BUGS | BUGS_OF_A_MODULE)
def test_bug_is_charged_to_its_clause(quickly, bug):
    model, clause, changes = (BUGS | BUGS_OF_A_MODULE)[bug]
    judged = quickly(textbook(model, changes), "-x", f"--clause={clause}", status=1)
    assert judged.counts(clause)["failed"]


@pytest.mark.parametrize("bug", BUGS)
def test_bug_shows_in_an_adapters_answers_alone(quickly, bug):
    model, _, changes = BUGS[bug]
    own = {"BernoulliNB": ["binarize"], "GaussianNB": ["var_smoothing"]}.get(model, ["alpha"])
    judged = quickly(textbook(model, changes), "-x", status=1, offers={model: own + FEATURES})
    assert judged.result["failures"]
    assert judged.subject["passed"]  # it hides from the plain case


def test_quick_cases_are_those_that_it_supports(quickly):
    source = textbook(changes={"self.class_count_ if self.fit_prior": "self.class_count_ if True"})
    judged = quickly(source, status=1, offers={"BernoulliNB": ["fit_prior"]})
    assert all("priors:uniform" in row["case"] for row in judged.result["failures"])


def test_right_value_credits_only_a_clause_that_its_case_could_break(quickly):
    judged = quickly(textbook("BernoulliNB"), "-k", "BernoulliNB-plain]", status=0)
    assert judged.counts("BERN-2") == {"passed": 1}
    assert not any(judged.counts(clause) for clause in ("BERN-1", "TRAIN-1", "TRAIN-4"))


@pytest.mark.parametrize(
    ("declared", "wrong"),
    [
        (["prior=add-one"], {"MultinomialNB"}),
        (["GaussianNB.prior=add-one"], set()),
        (["prior=add-one", "MultinomialNB.prior=plain"], set()),
        (["prior=add-alpha"], {"GaussianNB", "MultinomialNB"}),
    ],
)
def test_convention_holds_for_the_models_that_it_is_declared_for(quickly, declared, wrong):
    smoothed = "(self.class_count_ + 1) / (total + len(n))"
    source = textbook(changes={"self.class_count_ / total": smoothed})
    options = "-k", "GaussianNB-plain] or MultinomialNB-plain]"
    judged = quickly(source, *options, *(f"--convention={d}" for d in declared), status=bool(wrong))
    assert {row["model"] for row in judged.result["failures"]} == wrong


def test_written_deviation_excuses_its_cause_alone_and_goes_stale(quickly):
    late = {"rows = y == label": "rows = (y == label) & (np.arange(len(y)) < 2**16)"}
    wide = {SCORES: "return self.scores(dense(X) * (np.arange(X.shape[1]) < 2**16))"}
    listed = "--deviations", "known.toml"
    quickly(textbook("MultinomialNB", late), "--write-deviations", "known.toml", status=1)
    both = quickly(textbook("MultinomialNB", late | wide), *listed, status=1)
    assert [row["case"] for row in both.result["failures"]] == ["MultinomialNB-wide"]
    assert "Stale deviation" in quickly(textbook("MultinomialNB"), *listed, status=1).output
