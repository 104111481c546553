import os
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest

import mojolearn
from conformance.models import having

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def _default_settings():
    mode, threads = mojolearn.set_numeric_mode("fast"), mojolearn.set_num_threads(None)
    yield
    mojolearn.set_numeric_mode(mode)
    mojolearn.set_num_threads(threads)


@pytest.fixture
def identical():
    """For tests that compare bits."""
    with mojolearn.using_numeric_mode("identical"):
        yield


@pytest.fixture(params=having("scikit-learn"))
def kind(request):
    """Each of the five estimator classes."""
    return getattr(mojolearn, request.param)


@pytest.fixture
def python(tmp_path):
    """Run a script, or arguments to Python, in a new process in an empty folder."""

    def run(*arguments, status=0, **environment):
        if "\n" in arguments[0]:
            arguments = ("-c", textwrap.dedent(arguments[0]), *arguments[1:])
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("MOJOLEARN_", "OMP_", "PYTEST_"))
        }
        environment = inherited | {"PYTHONPATH": str(ROOT)} | environment
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + (done.stderr if status else "")

    return run


@pytest.fixture
def own_training_lock(monkeypatch):
    """A tracer can raise where no signal can, and leave the lock held for every later test."""
    monkeypatch.setattr("mojolearn.core.fitted_model._in_place", threading.RLock())
