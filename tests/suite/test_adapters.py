"""Someone else's code: in a child process, in another environment, or behind a command."""

import re
import shlex
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest

from conformance import find_case
from conformance.adapters import channel
from conformance.adapters.channel import GaveUpError
from conformance.judging.candidates import Source, load
from tests.conftest import ROOT
from tests.suite.conftest import SMALL_CASES, module_with

TEMPLATE = re.search(r"```py\n(.*?)```", (ROOT / "docs/adapters.md").read_text(), re.DOTALL)[1]
PLAIN = find_case("MultinomialNB-plain")

BREAKS_DOWN = """
def fit(self, X, y, sample_weight=None):
    print("fitting", len(X), "rows")
    {4: os.abort, 7: sys.exit, 63: lambda: time.sleep(600)}.get(len(X), int)()
    return super().fit(X, y, sample_weight)
"""


def test_crash_exit_and_hang_are_each_one_named_result(judge, tmp_path):
    options = "-k", SMALL_CASES, "--timeout", "4"
    listed = (
        '[[deviation]]\nclause = "TRAIN-4"\ncase = "*-7x9x2"\nkind = "crash"\nreason = "exits"\n'
    )
    unnamed = '[[deviation]]\nclause = "TRAIN-4"\nreason = "no kind, so no crash"\n'
    judged = judge(module_with(BREAKS_DOWN), *options, status=1, deviations=listed + unnamed)
    assert (judged.subject["passed"], judged.subject["deviating"]) == (4, 1)
    found = {row["case"].partition("-")[2]: row for row in judged.result["failures"]}
    assert {case: row["kind"] for case, row in found.items()} == {
        "4x9x2": "crash",
        "63x9x2": "timeout",
    }
    assert "SIGABRT" in found["4x9x2"]["message"]
    assert "exited with status 0" in judged.result["causes"][-1]["example"]["message"]
    for text in (judged.output, (tmp_path / "reports/latest/agreement.md").read_text()):
        assert "fitting 4 rows" in text
        assert "fitting 63 rows" in text


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    """The candidates of a module or a command, with this source, in the current folder."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.chdir(tmp_path)
    found = []

    def run(source, as_command=False, **options):
        (tmp_path / "theirs.py").write_text(source)
        where = {"module_name": "theirs", "precision": "float64"}
        if as_command:
            where = {"command": shlex.join([sys.executable, "theirs.py"])}
        found.extend(load(Source(**where, **options)))
        return found

    yield run
    for candidate in found:
        candidate.adapter.close()


def test_endless_crashes_are_given_up_on(loaded, monkeypatch):
    monkeypatch.setattr(channel, "LEAST_PATIENCE", 0)
    (candidate,) = loaded(module_with("def fit(*_): time.sleep(600)"), timeout=0.2)
    with pytest.raises(GaveUpError, match="MultinomialNB"):
        [candidate.run(PLAIN) for _ in range(7)]


MODES = """
mode = "identical"
def numeric_mode(): return mode
def set_numeric_mode(chosen): {}
"""


@pytest.mark.parametrize("refusal", ["raise ImportError('no GPU')", "os.abort()"])
def test_mode_that_cannot_start_is_unsupported(loaded, refusal):
    (candidate,) = loaded(module_with() + MODES.format(refusal))
    assert (candidate.name, list(candidate.absent_modes)) == ("theirs:identical", ["fast"])
    assert "predict_proba" in candidate.run(PLAIN)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class", "Importing theirs raised SyntaxError"),
        ("import os; print('no licence'); os._exit(3)", r"(?s)exited with status 3.*no licence"),
        ("BayesNB = 1", "has none of the classes"),
        (module_with() + "CONFORMANCE = {'conventions': {'variance': 'N+1'}}", "N or N-1"),
        (module_with() + "CONFORMANCE = {'unsupported': ['weights']}", "feature 'weights'"),
    ],
    ids=lambda text: text[-20:],
)
def test_unusable_module_names_the_cause(loaded, source, message):
    with pytest.raises((ImportError, ValueError), match=message):
        loaded(source)


@pytest.mark.parametrize("is_another_python", [False, True])
def test_module_is_judged_in_an_environment_with_only_numpy(judge, tmp_path, is_another_python):
    """It has our import name there, and must see neither our package nor a stand-in for SciPy."""
    venv.create(home := tmp_path / "theirs", symlinks=sys.platform != "win32")
    places = sysconfig.get_paths(vars={"base": home, "platbase": home})
    site, python = Path(places["purelib"]), Path(places["scripts"]) / "python"
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (site / folder.name).symlink_to(folder)
    if is_another_python:  # which cannot import the compiled part of our Hypothesis
        (site / "other.pth").write_text("import sys; sys.modules['hypothesis._native'] = None\n")
    (site / "mojolearn.py").write_text(
        "from conformance.oracle import reference\n"
        "import importlib.util\n"
        "class BernoulliNB(reference.BernoulliNB):\n"
        "    def fit(self, X, y, sample_weight=None):\n"
        "        assert not importlib.util.find_spec('scipy')\n"
        "        return super().fit(X, y, sample_weight)\n"
    )
    options = "--python", python, "--implementation", "mojolearn", "--precision", "float64"
    selection = "plain] or alpha_must or batching_does_not or sparse_input or can_be_read"
    (suite := tmp_path / "suite").mkdir()  # on the path without our mojolearn
    (suite / "conformance").symlink_to(ROOT / "conformance")
    judged = judge(None, *options, "--quick", "-k", selection, status=1, PYTHONPATH=str(suite))
    assert judged.subject["path"].endswith("site-packages/mojolearn.py")
    assert {row["clause"] for row in judged.result["failures"]} == {"API-2"}  # no get_params
    assert judged.counts("ALPHA-1")["passed"] == 3
    assert judged.counts("TRAIN-2").get("passed", 0) == 1 - is_another_python
    lacks = judged.subject["lacks"]
    assert ("hypothesis, which is built for another Python" in lacks) == is_another_python
    assert not any("cannot load" in lack for lack in lacks)
    assert judged.counts("BERN-2")["passed"] == 1
    assert set(judged.counts("IN-2")) == {"unsupported"}


@pytest.mark.parametrize(("fault", "status"), [("", 0), ("[:, ::-1]", 1)], ids=["right", "wrong"])
def test_adapter_of_the_manual_is_judged(judge, tmp_path, fault, status):
    (tmp_path / "adapter.py").write_text(TEMPLATE.replace('["X"])', f'["X"]){fault}'))
    command = shlex.join([sys.executable, "adapter.py"])
    judged = judge(None, "--command", command, "--profile", "maths", "--quick", status=status)
    assert (judged.subject["name"], judged.subject["version"]) == ("mine", "1.0")
    assert judged.subject["verdict"] == ["conforms", "fails"][status]
    assert set(judged.counts("MULT-2")) == set(judged.counts("TRAIN-2")) - {"passed"} | {
        "unsupported"
    }
    assert [cause["clause"] for cause in judged.result["causes"]] == ["MULT-1"] * status


REPLY = 'print(json.dumps({"id": request["id"]} | reply), flush=True)'


@pytest.mark.parametrize(
    ("instead", "kind", "message"),
    [
        ('print("Loading...", flush=True)', "error", "b'Loading....n' is not JSON"),
        ('print("[1]", flush=True)', "error", "not a JSON object"),
        ("print(json.dumps(reply), flush=True)", "error", '"id" must be'),
        (f"reply['proba'] = 1; {REPLY}", "error", "unknown key 'proba'"),
        (f"reply = {{}}; {REPLY}", "error", "holds none of predict"),
        (
            f"reply['predict_proba'][0].pop(); {REPLY}",
            "error",
            "predict_proba is not a rectangular",
        ),
        (f"reply = {{'error': 'singular'}}; {REPLY}", "error", "singular"),
        (f"reply = {{'unsupported': 'too wide'}}; {REPLY}", "unsupported", "too wide"),
        (
            "sys.stdout.write('{}'); break",
            "crash",
            "status 0 before a reply; its last line had no end",
        ),
        ("pass", "timeout", "timed out after 1 s without a reply"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_reply_names_the_cause(loaded, instead, kind, message):
    timeout = 1 if kind == "timeout" else 60
    (candidate,) = loaded(TEMPLATE.replace(REPLY, instead), as_command=True, timeout=timeout)
    observed = candidate.run(PLAIN)
    problem = observed.get("training") or observed["predict_proba"]
    assert problem.kind == kind
    assert re.search(message, problem.message)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"protocol": 1', '"protocol": 2', '"protocol" must be 1, not 2'),
        ('"float64"', '"double"', "needs --precision float32 or float64"),
        ('{"MultinomialNB"', '{"Multinomial"', "unknown model 'Multinomial'"),
        ('"sample_weight"]}', '"weights"]}', "unknown option of MultinomialNB 'weights'"),
        ('{"models": models}', "{}", '"models" must map'),
        ("import sys", "import rjson", "(?s)before its greeting.*No module named 'rjson'"),
    ],
)
def test_bad_greeting_names_the_cause(loaded, old, new, message):
    with pytest.raises(ValueError, match=message):
        loaded(TEMPLATE.replace(old, new), as_command=True)


def test_command_that_cannot_start_is_a_usage_error(python):
    assert "cannot start" in python("-m", "conformance", "--command", "./absent a.R", status=4)
