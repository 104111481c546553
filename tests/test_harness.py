"""The conformance command as an implementer uses it."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from conformance.judging.deviations import read_deviations
from conformance.plugin.options import is_whole_suite

import reference
from conformance import find_case, vectors
from conformance.specification import SUITE

WRONG = """
from reference import multinomial
__version__ = "2.1"
class MultinomialNB(multinomial.MultinomialNB):
    def predict_proba(self, X):
        return super().predict_proba(X) * 0.999
"""
ONE_CASE = "test_agrees and 5x9x2 and (MultinomialNB or GaussianNB)"


@pytest.fixture
def judge(python, tmp_path):
    """Judge a module whose probabilities are a little off; return the output and the result."""
    (tmp_path / "wrong.py").write_text(WRONG)

    def run(selection, *options, status, deviations=None):
        if deviations:
            (tmp_path / "known.toml").write_text(deviations)
            options = (*options, "--deviations", "known.toml")
        command = "-m", "conformance", "--implementation", "wrong", "--precision", "float64"
        output = python(*command, "-k", selection, *options, status=status)
        return output, json.loads((tmp_path / "reports/latest/agreement.json").read_text())

    return run


def test_failure_is_reported_first_and_can_be_reproduced(judge, python, tmp_path):
    output, result = judge(f"({ONE_CASE}) or test_three_dice", status=1)
    assert (result["failed"], result["complete"]) == (True, False)
    for page in ("md", "html"):
        text = (tmp_path / f"reports/latest/agreement.{page}").read_text()
        assert text.index("FAILED, in a partial run") < text.index("wrong")
    example = result["causes"][0]["example"]
    assert example["reproduction"].splitlines()[-1] in output
    assert float(python(example["reproduction"])) == example["entry"]["got"]


def test_what_is_missing_is_unsupported_and_not_passed(judge):
    _, result = judge("GaussianNB or test_default_mode", status=1)
    (subject,) = result["subjects"]
    assert (subject["passed"], subject["verdict"]) == (0, "not measured")
    assert {"GaussianNB", "set_numeric_mode"} <= set(subject["lacks"])


@pytest.mark.parametrize("workers", ["0", "2"])
def test_listed_deviation_is_excused_and_a_stale_one_fails(judge, workers):
    listed = '[[deviation]]\nclause = "EX-1"\nversions = ">=2"\nreason = "rounds down"\n'
    stale = '[[deviation]]\ncase = "test_only_bernoulli_transforms"\nreason = "long mended"\n'
    selection = "test_three_dice or test_only_bernoulli_transforms"
    output, result = judge(selection, "-n", workers, status=1, deviations=listed + stale)
    assert [(entry["tests"], entry["stale"]) for entry in result["deviations"]] == [
        (1, False),
        (0, True),
    ]
    assert "Stale deviation known.toml #2" in output
    if workers == "0":  # an entry whose tests did not run is not judged
        judge("test_three_dice", status=0, deviations=listed + stale)


def test_deviation_excuses_only_its_own_clause(judge):
    listed = '[[deviation]]\nclause = "IN-2"\nreason = "dense only"\n'
    _, result = judge(ONE_CASE, status=1, deviations=listed)
    assert "PRED-1" in result["failures"][0]["at_stake"]


def test_deviation_may_name_a_test_as_pytest_prints_it(judge):
    name = "test_agrees[wrong-MultinomialNB-5x9x2]"
    judge(name, status=0, deviations=f'[[deviation]]\ncase = "{name}"\nreason = "rounds down"\n')


def test_module_that_cannot_be_imported_is_a_usage_error(python, tmp_path):
    (tmp_path / "broken.py").write_text("class")
    options = "--implementation", "broken", "--precision", "float64"
    assert "Importing broken raised SyntaxError" in python("-m", "conformance", *options, status=4)


def test_only_files_ignored_within_the_suite_make_a_run_partial():
    def is_whole(ignored):
        option = SimpleNamespace(ignore=[ignored], ignore_glob=None)
        here = SimpleNamespace(dir=SUITE.parent)
        return is_whole_suite(
            SimpleNamespace(invocation_params=here, option=option, args=["conformance"])
        )

    assert is_whole("tests/faults")
    assert not is_whole("conformance/test_input.py")


def test_onnx_runtime_can_be_judged(python, tmp_path):
    python("-m", "conformance", "--onnx", "-k", "peers.onnx and (5x9x2 or three_dice)")
    result = json.loads((tmp_path / "reports/latest/agreement.json").read_text())
    errors = [r["largest_error"] for r in result["quantities"] if r["quantity"] == "predict_proba"]
    assert 1e-9 < max(errors) < 1e-4  # float32 really ran


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[deviation]\n", "not TOML"),
        ("[deviation]\nclause = 'EX-1'", r"only \[\[deviation\]\]"),
        ("[[deviation]]\nclause = 'EX-1'", "deviation 1: it needs a reason"),
        ("[[deviation]]\nreason = 'x'", "a clause or a case"),
        ("[[deviation]]\nclause = 'EX-9'\nreason = 'x'", "'EX-9' is not a clause"),
        ("[[deviation]]\nclauses = 'EX-1'\nreason = 'x'", "unknown key 'clauses'"),
        ("[[deviation]]\nclause = 'EX-1'\nreason = 'x'\nversions = 1.9", "versions must be"),
        ("[[deviation]]\nclause = 'EX-1'\nreason = 'x'\nversions = 'old'", "Invalid specifier"),
    ],
)
def test_bad_deviation_file_names_the_cause(tmp_path, text, message):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_deviations(tmp_path / "known.toml", "2.0")


def test_deviation_applies_to_its_versions_only(tmp_path):
    text = "\ufeff[[deviation]]\r\nclause = 'EX-1'\r\nreason = 'é'\r\nversions = '>=1,<2'\r\n"
    (tmp_path / "known.toml").write_bytes(text.encode())
    assert [len(read_deviations(tmp_path / "known.toml", v)) for v in ("1.5.dev0", "2.0")] == [1, 0]


def test_vectors_can_be_replayed_from_the_json_alone(tmp_path):
    vectors.main([str(tmp_path / "vectors.json"), "--precision", "float64"])
    exported = json.loads((tmp_path / "vectors.json").read_text())["vectors"]
    assert len({vector["estimator"] for vector in exported}) == 5
    for vector in exported:
        model = getattr(reference, vector["estimator"])(**vector["parameters"])
        X, y = np.array(vector["X"]), np.array(vector["y"])
        weights = np.array(vector["sample_weight"] or [1] * len(y))
        for rows in vector["batches"] or [slice(None)]:
            model.partial_fit(X[rows], y[rows], np.unique(y), weights[rows])
        expected = vector["expected"]["predict_proba"]
        error = abs(model.predict_proba(vector["queries"]) - expected["value"])
        assert np.all(error <= expected["bound"])
        labels = zip(model.predict(vector["queries"]), vector["allowed_labels"], strict=True)
        assert all(label in allowed for label, allowed in labels)
        assert find_case(vector["id"]).model == vector["estimator"]
