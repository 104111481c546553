"""The suite's command-line options and markers."""

from pathlib import Path

import pytest

from conformance.harness.spec import SUITE
from conformance.harness.subjects import Subject, load

MARKERS = [
    "clause(*ids): the clauses of spec.md that a test holds",
    "models(*names): the classes that it runs on; by default all five",
    "needs(*names): optional functions, methods or a mode; without them it is unsupported",
    "estimator: it tests the estimator interface, which the reference does not claim",
    "once: the numeric mode does not matter, so it runs in the first only",
    "slow: it runs after the others",
]


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("conformance").addoption
    add("--implementation", metavar="MODULE", help="judge this module and not the built-in ones")
    add("--precision", choices=["float32", "float64"], help="the precision that it computes in")
    add("--deviations", metavar="FILE", type=Path, help="its known deviations, in TOML")
    add("--hashes", metavar="FILE", type=Path, help="its output of python -m conformance.hashes")
    add("--onnx", action="store_true", help="also judge scikit-learn's models in ONNX Runtime")
    add("--faults", metavar="FILE", type=Path, help="a planted-fault score to show in the report")
    add("--report-dir", metavar="DIR", type=Path, default=Path("reports/latest"))
    add("--no-report", action="store_true", help="write no report")


def is_whole_suite(config: pytest.Config) -> bool:
    """Whether every test file is collected."""
    here, chosen = config.invocation_params.dir, config.option
    ignored = [(here / path).resolve() for path in chosen.ignore or []]
    skips_files = any(path.is_relative_to(SUITE) for path in ignored) or chosen.ignore_glob
    if skips_files or getattr(chosen, "lf", False):
        return False
    return any(SUITE.is_relative_to((here / path).resolve()) for path in config.args)


def subjects(config: pytest.Config) -> list[Subject]:
    chosen = config.option
    try:
        if chosen.implementation:
            if not chosen.precision:
                raise ValueError("--implementation needs --precision float32 or float64.")
            found = load(chosen.implementation, chosen.precision, chosen.deviations, chosen.hashes)
        elif chosen.precision or chosen.deviations or chosen.hashes:
            raise ValueError("--precision, --deviations and --hashes go with --implementation.")
        else:
            found = [
                *load("reference", "float64"),
                *load("mojolearn", "float32", hashes=SUITE / "hashes.json"),
                *load("sklearn.naive_bayes", "float64", SUITE / "peers/scikit-learn.toml"),
            ]
        if chosen.onnx:
            found += load("conformance.peers.onnx", "float32", SUITE / "peers/onnx.toml")
    except (ImportError, OSError, ValueError) as error:
        raise pytest.UsageError(str(error)) from error
    return found
