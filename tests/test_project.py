"""The project's shape: who imports whom, what is documented, and what a wheel holds."""

import ast
import inspect
import json
import sys
import zipfile

import pytest

import conformance
import mojolearn
import mojolearn.dask
from tests.conftest import ROOT


def imports_in(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def importers(package, prefix):
    paths = (ROOT / package).rglob("*.py")
    return {path.name for path in paths if any(n.startswith(prefix) for n in imports_in(path))}


def test_layers_stay_independent():
    used = {name for path in (ROOT / "reference").glob("*.py") for name in imports_in(path)}
    assert {name.split(".")[0] for name in used} - sys.stdlib_module_names == {"numpy", "reference"}
    assert not importers("mojolearn", ("reference", "conformance"))
    assert importers("mojolearn", "sklearn.naive_bayes") == {"exchange.py"}
    assert not importers("conformance", "mojolearn")


@pytest.mark.parametrize("module", [mojolearn, mojolearn.dask, conformance])
def test_help_covers_every_public_name_and_parameter(module):
    for name in module.__all__:
        public = getattr(module, name)
        members = [public, *(getattr(public, m) for m in dir(public) if not m.startswith("_"))]
        assert all(inspect.getdoc(member) for member in members), name
        if name != "find_case":
            parameters = inspect.signature(public).parameters
            assert [p for p in parameters if p not in inspect.getdoc(public)] == [], name


def test_wheel_runs_the_suite_outside_the_checkout(python, tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("mojolearn_nb-*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    assert (site / "mojolearn" / "py.typed").exists()
    where = python("import mojolearn\nprint(mojolearn.__file__)", PYTHONPATH=str(site))
    assert where.startswith(str(site))
    python("-m", "conformance", "-k", "three_dice or name_each_other", PYTHONPATH=str(site))
    result = json.loads((tmp_path / "reports/latest/agreement.json").read_text())
    assert [subject["passed"] for subject in result["subjects"]] == [1, 1, 1, 1]
