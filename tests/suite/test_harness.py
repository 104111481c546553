"""The conformance command as an implementer uses it."""

import json
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

import reference
from conformance import find_case, vectors
from conformance.judging.checks import Check
from conformance.judging.comparison import Measurement
from conformance.judging.deviations import Deviation, read_deviations
from conformance.matrix import subsets
from conformance.matrix.axes import axes
from conformance.matrix.cases import cases
from conformance.models import MODELS
from conformance.plugin.options import is_whole_suite
from conformance.specification import PROFILES, SUITE
from tests.suite.conftest import SCALED, SMALL_CASES, module_with

WRONG = module_with(SCALED.format(0.999))


def test_nothing_of_the_users_changes_the_module_the_oracle_or_the_cases(judge, tmp_path):
    """Their working copy shadows an installed package, and their `reference` agrees with it."""
    (tmp_path / "reference.py").write_text("from tabulate import MultinomialNB")
    skip_all = "def pytest_collection_modifyitems(items):\n    items.clear()\n"
    for folder in (tmp_path, tmp_path / "tests"):
        folder.mkdir(exist_ok=True)
        (folder / "conftest.py").write_text(skip_all)
        (folder / "pytest.ini").write_text("[pytest]\naddopts = -m 'not slow'")
    (tmp_path / "tests/known.toml").write_text("")
    options = "-k", SMALL_CASES, "--deviations", "tests/known.toml", "--junitxml", "junit.xml"
    judged = judge(WRONG, *options, status=1, name="tabulate", PYTEST_ADDOPTS="-m 'not slow'")
    assert [judged.subject[key] for key in ("path", "version", "failed")] == [
        "tabulate.py",
        "2.1",
        7,
    ]

    properties = ElementTree.parse(tmp_path / "junit.xml").find(".//testcase").iter("property")
    found = {(each.get("name"), each.get("value")) for each in properties}
    assert {("clause", "MULT-2"), ("broken_clause", "PRED-1")} <= found
    assert ("broken_clause", "MULT-2") not in found


def test_run_that_measured_nothing_does_not_conform(judge):
    judged = judge(WRONG, "-k", "GaussianNB or test_default_mode", status=1)
    assert (judged.subject["passed"], judged.subject["verdict"]) == (0, "not measured")
    assert {"GaussianNB", "identical mode"} <= set(judged.subject["lacks"])
    assert "Nothing was measured of wrong" in judged.output


def test_failing_run_exits_1_when_stopped_early_on_several_workers(judge):
    judged = judge(WRONG, "-x", "-n", "2", "--profile", "maths", "--quick", status=1)
    assert (judged.result["failed"], judged.result["complete"]) == (True, False)


def test_listed_deviation_is_excused_and_a_stale_one_fails(judge):
    listed = '[[deviation]]\nclause = "EX-1"\nversions = ">=2"\nreason = "rounds down"\n'
    stale = '[[deviation]]\ncase = "test_only_bernoulli_transforms"\nreason = "long mended"\n'
    name = "test_agrees[wrong-MultinomialNB-5x9x2]"  # as pytest prints it
    pasted = f'[[deviation]]\ncase = "{name}"\nreason = "rounds down"\n'
    not_run = '[[deviation]]\nclause = "ERR-4"\nreason = "its tests do not run here"\n'
    selection = f"test_three_dice or test_only_bernoulli_transforms or {name}"
    deviations = listed + stale + pasted + not_run
    judged = judge(WRONG, "-k", selection, "-n", "2", status=1, deviations=deviations)
    entries = judged.result["deviations"]
    assert [(e["tests"], e["stale"]) for e in entries] == [
        (1, False),
        (0, True),
        (1, False),
        (0, False),
    ]
    assert "Stale deviation known.toml #2" in judged.output
    assert not judged.result["failures"]
    assert 5e-4 < entries[2]["errors"]["PRED-1"] < 1e-3  # an excused error still shows


@pytest.mark.parametrize(
    ("entry", "excused"),
    [
        ({"clauses": ("PRED-1",)}, ["wrong", "error"]),
        ({"clauses": ("IN-2",)}, []),
        ({"cases": ("Gaussian*",)}, []),
        ({"kinds": ("crash", "timeout")}, ["crash", "timeout"]),
        ({"kinds": ("wrong",), "max_error": 0.02}, ["wrong"]),
        ({"kinds": ("wrong",), "max_error": 0.005}, []),
        ({"kinds": ("wrong",), "max_error": {"PRED-1": 0.005, "PRED-2": 9}}, []),
        ({"kinds": ("wrong",), "max_error": {"PRED-2": 0}}, ["wrong"]),
    ],
)
def test_deviation_excuses_only_its_clause_its_kind_and_up_to_its_cap(entry, excused):
    deviation = Deviation(
        **{"id": "", "clauses": (), "cases": (), "reason": "", "versions": ""} | entry
    )

    def excuses(kind):
        check = Check(("PRED-1",), Measurement("predict_proba", kind, largest_error=0.01), ())
        return deviation.excuses("test_agrees[MultinomialNB-plain]", check)

    assert list(filter(excuses, ["wrong", "error", "crash", "timeout"])) == excused


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("model", MODELS)
def test_quick_subset_has_every_value_of_every_axis(model, profile):
    def values(chosen):
        asked = [case for case in chosen if profile in case.profiles and case.choices]
        return {value for case in asked for value in [case.dataset, *case.chosen.items()]}

    assert values(subsets.quick(model, profile)) == values(cases(model))
    assert len(subsets.quick(model, profile)) < 130
    if profile == "full":
        every = {(a, v) for a, axis in axes(model).items() for v in axis}
        assert {v for _, v in every - values(cases(model))} <= MODELS[model].unsuited


@pytest.mark.parametrize("model", MODELS)
def test_built_in_run_has_every_batching_with_every_other_value(model):
    def pairs(chosen):
        return {(c.chosen["batching"], v) for c in chosen for v in [c.dataset, *c.choices]}

    assert pairs(subsets.thinned(model)) == pairs(cases(model))
    assert subsets.thinned(model) >= {case for case in cases(model) if case == case.in_one_fit}


def test_missing_extra_is_named(python):
    script = "import sys\nsys.modules['jinja2'] = None\nimport conformance"
    assert 'pip install "mojolearn-nb[conformance]"' in python(script, status=1)


def test_each_file_name_occurs_once():
    names = [path.name for path in SUITE.rglob("*.py") if not path.name.startswith("__")]
    assert sorted(names) == sorted(set(names))


def test_only_files_ignored_within_the_suite_make_a_run_partial():
    def is_whole(ignored):
        option = SimpleNamespace(ignore=[ignored], ignore_glob=None)
        here = SimpleNamespace(dir=SUITE.parent)
        return is_whole_suite(
            SimpleNamespace(invocation_params=here, option=option, args=["conformance"])
        )

    assert is_whole("tests/faults")
    assert not is_whole("conformance/test_input.py")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[deviation]\n", "not TOML"),
        ("[deviation]\nclause = 'EX-1'", r"only \[\[deviation\]\]"),
        ("[[deviation]]\nclause = 'EX-1'", "deviation 1: it needs a reason"),
        ("[[deviation]]\nreason = 'x'", "a clause or a case"),
        ("[[deviation]]\nclause = 'EX-9'\nreason = 'x'", "'EX-9' is not a clause"),
        ("[[deviation]]\nclauses = 'EX-1'\nreason = 'x'", "unknown key 'clauses'"),
        ("[[deviation]]\nclause = 'EX-1'\nreason = 'x'\nkind = 'odd'", "'odd' is not a kind"),
        ("[[deviation]]\nclause = 'EX-1'\nreason = 'x'\nmax_error = '1'", "max_error must be"),
        ("[[deviation]]\nclause = 'EX-1'\nreason = 'x'\nmax_error = {P = 1}", "'P' is not a"),
        ("[[deviation]]\nclause = 'EX-1'\nreason = 'x'\nprofile = 'math'", "profile must be"),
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

    def with_positions(content):  # JSON's keys are strings, even for the positions of columns
        return {int(key) if key.isdigit() else key: value for key, value in content.items()}

    text = (tmp_path / "vectors.json").read_text()
    exported = json.loads(text, object_hook=with_positions)["vectors"]
    assert {vector["estimator"] for vector in exported} == set(MODELS)
    plain = [v for v in exported if not (v["parameters"] or v["sample_weight"] or v["batches"])]
    assert {vector["estimator"] for vector in plain} == set(MODELS)
    for vector in exported:
        model = getattr(reference, vector["estimator"])(**vector["parameters"])
        X, y = np.array(vector["X"], float), np.array(vector["y"])
        weights = np.array(vector["sample_weight"] or [1] * len(y))
        for rows in vector["batches"] or [slice(None)]:
            model.partial_fit(X[rows], y[rows], np.unique(y), weights[rows])
        queries = np.array(vector["queries"], float)  # null is a missing cell
        expected = vector["expected"]["predict_proba"]
        error = abs(model.predict_proba(queries) - expected["value"])
        assert np.all(error <= expected["bound"])
        labels = zip(model.predict(queries), vector["allowed_labels"], strict=True)
        assert all(label in allowed for label, allowed in labels)
        assert find_case(vector["id"]).model == vector["estimator"]


def test_a_file_that_cannot_be_collected_spoils_the_verdict(judge, tmp_path):
    (tmp_path / "test_broken.py").write_text("import no_such_library")
    options = ("test_broken.py", "--continue-on-collection-errors", "-k", "MultinomialNB-4x9x2")
    judged = judge(module_with(), *options, status=1)
    assert "could not be collected" in " ".join(judged.result["notes"])
    assert "PASSED" not in judged.output


@pytest.mark.parametrize("model", MODELS)
def test_quick_full_run_measures_every_setting_of_the_maths(model):
    measured, existing = subsets.coverage(model, subsets.quick(model, "full"))
    assert measured == existing


@pytest.mark.parametrize(("seen", "least"), [(1e9, None), (1e300, None), (2, 10**9)])
def test_reference_limits_its_categories(seen, least):
    """ERR-8's own test is for estimators, and leaves the reference out."""
    with pytest.raises(ValueError, match="limit"):
        reference.checks.n_categories(np.array([seen], float), least)
