"""Put one planted fault, or one control, through the suite's ordinary tests."""

import contextlib
import io
import os

from conformance.__main__ import main as run_suite
from conformance.specification import SUITE
from tests.faults.catalogue import CONTROLS
from tests.faults.planting import FAULTS, VARIABLE, OnReference

OPTIONS = [
    *("--implementation", "tests.faults.module", "--hashes", str(SUITE / "hashes.json")),
    *("-x", "-n0", "--no-report", "-p", "no:cacheprovider"),
]
# The reference is no estimator, and would fail those tests without any fault.
ON_REFERENCE = ["-m", "not estimator"]


class Listener:
    def pytest_unconfigure(self, config):
        self.session = config.pluginmanager.get_plugin("conformance-session")


def failures(*options):
    listener = Listener()
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = run_suite([*OPTIONS, *options], (listener,))
    if status not in (0, 1) or listener.session.result["notes"]:
        raise RuntimeError(
            f"The suite could not judge {os.environ[VARIABLE]}:\n{output.getvalue()}"
        )
    return listener.session.result["failures"]


def first_failure(name):
    """The first failure among the tests of the fault's own clause, or None."""
    os.environ[VARIABLE] = name
    if name in CONTROLS:
        on_it = {f.clause for f in FAULTS.values() if issubclass(f.overrides, OnReference)}
        only = [*ON_REFERENCE, *(f"--clause={clause}" for clause in on_it)]
        options = only if CONTROLS[name] is OnReference else []
        return next(iter(failures("--in-process", "--quick", *options)), None)

    fault = FAULTS[name]
    where = {"crash": [], "timeout": ["--timeout=5"]}.get(fault.kind, ["--in-process"])
    options = [*where, f"--clause={fault.clause}"]
    options += ON_REFERENCE if issubclass(fault.overrides, OnReference) else []
    return next(iter(failures(*options, "--quick") or failures(*options)), None)
