"""Put one planted fault through the suite, in this process."""

import contextlib
import io
import os

from conformance.harness.spec import SUITE

from conformance.__main__ import main as run_suite
from tests.faults import maths, plumbing  # noqa: F401
from tests.faults.planting import CONTROL, FAULTS, VARIABLE

OPTIONS = [
    *("--implementation", "tests.faults.module", "--precision", "float32"),
    *("--hashes", str(SUITE / "hashes.json")),
    *("-x", "-n0", "--no-report", "--tb=no", "-p", "no:cacheprovider"),
]


class FirstFailure:
    record = None

    def pytest_runtest_logreport(self, report):
        if report.failed and not self.record:
            self.record = report.conformance


def first_failure(name):
    """The record of the first test that fails, or None.

    Hashes would catch nearly anything. So a fault that is not about the modes must be caught by
    the tests that every implementation gets, with or without modes, `merge` or `explain`.
    """
    os.environ[VARIABLE], first = name, FirstFailure()
    about_modes = name == CONTROL or FAULTS[name][1].about_modes
    selection = [] if about_modes else ["-k", "not test_modes and not test_extensions"]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = run_suite([*OPTIONS, *selection], (first,))
    if status not in (0, 1):
        raise RuntimeError(f"The suite could not judge {name}:\n{output.getvalue()}")
    return first.record
