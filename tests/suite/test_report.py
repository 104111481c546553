"""A report leads to the cause, and a maintainer's CI can act on it."""

import json
import shutil
import tomllib

import pytest

from conformance import Report
from conformance.matrix.cases import cases
from conformance.results.causes import group
from conformance.results.formats import new_failure, new_result
from conformance.specification import CLAUSES
from tests.conftest import ROOT
from tests.suite.conftest import SCALED, SMALL_CASES, module_with

FORMAT_1 = ROOT / "tests/suite/result-format-1.json"  # of probabilities scaled by 0.999
WRONG_DENOMINATOR = """
def _estimate(self):
    super()._estimate()
    self.feature_log_prob_ -= 0.01
"""
WRONG_WHEN_SPARSE = """
def fit(self, X, y, sample_weight=None):
    return super().fit(X.toarray() * 2 if hasattr(X, "toarray") else X, y, sample_weight)
def predict_joint_log_proba(self, X):
    return super().predict_joint_log_proba(X.toarray() if hasattr(X, "toarray") else X)
"""


def test_one_wrong_formula_is_the_first_cause_and_a_draft_excuses_the_run(judge, tmp_path):
    source = module_with(WRONG_DENOMINATOR)
    judged = judge(source, "--quick", "--write-deviations", "draft.toml", status=1)
    first = judged.result["causes"][0]
    assert (first["stage"], first["clause"], first["conditions"]) == ("tables", "MULT-2", [])
    assert first["cases"] == first["of"] > 40
    assert first["other_tests"] > 20
    assert len({row["test"] for row in judged.result["failures"]}) == judged.subject["failed"]
    assert len(judged.output.splitlines()) <= 80
    for page in ("agreement.md", "agreement.html", "summary.md"):
        text = (tmp_path / "reports/latest" / page).read_text()
        start = text.partition("Failures")[2][:900]
        assert all(part in start for part in ("MULT-2", "is the log of p_cj", "expected", "within"))
    assert "![" not in text
    assert len(text.splitlines()) < 60

    entries = tomllib.loads((tmp_path / "draft.toml").read_text())["deviation"]
    assert len(entries) == sum(cause["outcome"] == "failed" for cause in judged.result["causes"])
    assert entries[0]["max_error"]["MULT-2"] == 0.02
    judge(source, "--quick", "--deviations", "draft.toml", status=0)
    worse = source.replace("0.01", "0.03")
    judge(worse, "-k", SMALL_CASES, "--deviations", "draft.toml", status=1)


def test_snippet_reproduces_the_entry_in_its_layout(judge, python):
    judged = judge(module_with(WRONG_WHEN_SPARSE), "-k", SMALL_CASES, status=1)
    (cause,) = judged.result["causes"]
    assert (cause["stage"], cause["conditions"]) == ("counts", ["only sparse"])
    example = cause["example"]
    assert example["case"] == "MultinomialNB-4x9x2"
    assert float(python(example["reproduction"])) == example["entry"]["got"]
    assert example["entry"]["got"] == 2 * example["entry"]["expected"]


@pytest.mark.parametrize(
    ("fails", "conditions"),
    [
        (lambda case: True, []),
        (lambda case: case.chosen["weights"] != "none", ["only with weights"]),
        (lambda case: case.chosen["alpha"] == "tiny", ["only alpha tiny"]),
        (
            lambda case: case.batches and case.chosen["norm"] == "on",
            ["only norm on", "only in batches"],
        ),
        (lambda case: case.data.X.shape[1] > 64, ["only with 65 features or more"]),
        (lambda case: case.dataset == "digits", ["only on digits data"]),
    ],
)
def test_cause_says_what_its_cases_share(fails, conditions):
    ran = cases("ComplementNB")
    where = {"model": "ComplementNB", "stage": "tables", "clause": "COMP-2"}
    rows = [new_failure("it", case.id) | where | {"case": case.id} for case in ran if fails(case)]
    (cause,) = group(rows, {("it", "ComplementNB"): [case.id for case in ran]})
    assert cause["conditions"] == conditions


def test_terminal_stays_short_however_many_causes_there_are():
    rows = [new_failure("it", "test") | {"clause": c, "message": "long " * 99} for c in CLAUSES]
    result = new_result("") | {"failed": True, "failures": rows, "causes": group(rows, {})}
    lines = str(Report(result)).splitlines()
    assert len(lines) <= 70
    assert lines[-1].endswith("more causes.")


def test_baseline_fails_on_a_regression_and_on_nothing_else(judge, tmp_path):
    def against_baseline(scale, status):
        options = "-k", SMALL_CASES, "--baseline", "baseline.json"
        judged = judge(module_with(SCALED.format(scale)), *options, status=status)
        found = judged.result["baseline"]
        regressions = [row for row in found["grown"] if row["is_regression"]]
        return len(found["new"]), len(found["mended"]), len(regressions)

    shutil.copy(FORMAT_1, tmp_path / "baseline.json")
    assert against_baseline("(0.999 if len(X) < 60 else 1)", status=0) == (0, 4, 0)
    shutil.copy(tmp_path / "reports/latest/agreement.json", tmp_path / "baseline.json")
    assert against_baseline("{4: 0.999, 5: 0.99, 63: 0.999}.get(len(X), 1)", status=1) == (1, 1, 1)


def test_result_of_format_1_still_shows(tmp_path):
    report = Report(json.loads(FORMAT_1.read_text()))
    assert not report.passed
    for text in [
        str(report),
        *(report.save(tmp_path / f"r.{k}").read_text() for k in ("md", "html")),
    ]:
        assert "PRED-1" in text
    assert Report(json.loads(report.save(tmp_path / "r.json").read_text())) == report
