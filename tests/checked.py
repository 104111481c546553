"""Run the kernels' tests and a quick conformance run in the checked build.

    python -m tests.checked

The build is chosen when `mojolearn` is imported, so each run is a process of its own.
"""

import os
import subprocess
import sys

RUNS = (
    ["tests/kernels", "tests/engine", "tests/tables", "--dist", "worksteal"],
    ["conformance", "--quick", "--no-report", "-k", "mojolearn"],
)

if __name__ == "__main__":
    environment = os.environ | {"MOJOLEARN_CHECKED_KERNELS": "1"}
    pytest = [sys.executable, "-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4"]
    sys.exit(any(subprocess.run([*pytest, *run], env=environment).returncode for run in RUNS))
