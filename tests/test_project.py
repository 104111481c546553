"""The project's shape: what it needs, what is documented, and what a wheel holds."""

import inspect
import json
import zipfile

import pytest

import conformance
import mojolearn
import mojolearn.dask
from tests.conftest import ROOT


def test_reference_runs_with_numpy_alone(python):
    script = """
    import sys, numpy
    before = set(sys.modules)
    import reference
    print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    """
    assert set(python(script).split()) <= {"numpy", "reference"}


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
