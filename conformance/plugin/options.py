"""The suite's command-line options and markers."""

import argparse
import math
from pathlib import Path

import pytest

from conformance.judging.attribution import scikit_learn
from conformance.judging.candidates import DEFAULT_TIMEOUT, Candidate, Source, load
from conformance.specification import CLAUSES, FULL, PROFILES, SUITE

MARKERS = [
    "clause(*ids): the clauses of spec.md that a test holds",
    "models(*names): the classes that it runs on; by default all",
    "needs(*names): optional functions, methods or a mode; without them it is unsupported",
    "estimator: it tests the estimator interface, which the reference does not claim",
    "mode(name): it is about this numeric mode, and runs in no other",
    "once: the numeric mode does not matter, so it runs in the first only",
    "slow: it runs after the others, and not in a quick run",
    "isolated: it invites a crash, so it runs in a child process with capped memory",
]
DESCRIPTIONS = ("python", "name", "precision", "convention", "unsupported", "deviations", "hashes")


def _seconds(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError("it must be a positive number of seconds")
    return value


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("conformance: what to judge").addoption
    add("--implementation", metavar="MODULE", help="judge this module and not the built-in ones")
    add("--python", metavar="PATH", help="import that module in this other Python")
    add("--command", metavar="COMMAND", help="judge the adapter that this command starts")
    add("--in-process", action="store_true", help="import the module here, as for a debugger")
    add("--name", help="what the report calls it")
    add("--precision", choices=["float32", "float64"], help="the precision that it computes in")
    add("--convention", metavar="NAME=VALUE", action="append", help="a convention that it follows")
    add("--unsupported", metavar="NAME", action="append", help="something that it does not offer")
    add("--deviations", metavar="FILE", type=Path, help="its known deviations, in TOML")
    add("--hashes", metavar="FILE", type=Path, help="its output of python -m conformance.hashes")

    add = parser.getgroup("conformance: what to run").addoption
    add("--profile", choices=PROFILES, default=FULL, help="what it is held to; by default full")
    add("--quick", action="store_true", help="a subset with every value of every axis")
    add("--clause", metavar="ID", action="append", help="judge this clause alone")
    add("--timeout", metavar="SECONDS", type=_seconds, default=DEFAULT_TIMEOUT, help="for one test")

    add = parser.getgroup("conformance: what to write").addoption
    add("--baseline", metavar="FILE", type=Path, help="fail only on a regression from this result")
    add("--write-deviations", metavar="FILE", type=Path, help="list what fails, ready for reasons")
    add("--faults", metavar="FILE", type=Path, help="a planted-fault score to show in the report")
    add("--mutants", metavar="FILE", type=Path, help="a mutation score to show in the report")
    add("--report-dir", metavar="DIR", type=Path, default=Path("reports/latest"))
    add("--no-report", action="store_true", help="write no report")


def is_built_in(config: pytest.Config) -> bool:
    return config.option.implementation is None and config.option.command is None


def is_whole_suite(config: pytest.Config) -> bool:
    """Whether every test file is collected."""
    here, chosen = config.invocation_params.dir, config.option
    ignored = [(here / path).resolve() for path in chosen.ignore or []]
    skips_files = any(path.is_relative_to(SUITE) for path in ignored) or chosen.ignore_glob
    if skips_files or getattr(chosen, "lf", False):
        return False
    return any(SUITE.is_relative_to((here / path).resolve()) for path in config.args)


def candidates(config: pytest.Config) -> list[Candidate]:
    """Raises ImportError, OSError or ValueError if the options make no sense."""
    chosen, strict = config.option, config.option.profile == FULL
    if unknown := [clause for clause in chosen.clause or [] if clause not in CLAUSES]:
        raise ValueError(f"{unknown[0]!r} is not a clause of the specification.")
    if not is_built_in(config):
        return load(_source(chosen), strict)
    if given := [name for name in DESCRIPTIONS if getattr(chosen, name)]:
        raise ValueError(f"--{given[0]} goes with --implementation or --command.")
    here = Source(in_process=True, timeout=chosen.timeout)
    ours = here._replace(module_name="mojolearn", precision="float32")
    return [
        *load(here._replace(module_name="reference", precision="float64"), strict),
        *load(ours._replace(hashes=SUITE / "hashes.json"), strict),
        scikit_learn(strict),
    ]


def _source(chosen: argparse.Namespace) -> Source:
    if chosen.command is not None and (chosen.implementation or chosen.python or chosen.in_process):
        raise ValueError("--command goes without --implementation, --python and --in-process.")
    if not (chosen.command or chosen.implementation):
        raise ValueError("--implementation needs a module, and --command a command.")
    if chosen.python and chosen.in_process:
        raise ValueError("--in-process goes without --python.")
    pairs = [text.partition("=") for text in chosen.convention or []]
    return Source(
        module_name=chosen.implementation or "",
        command=chosen.command or "",
        python=chosen.python or "",
        in_process=chosen.in_process,
        timeout=chosen.timeout,
        name=chosen.name or "",
        precision=chosen.precision or "",
        conventions={name.strip(): value.strip() for name, _, value in pairs},
        unsupported=tuple(chosen.unsupported or ()),
        hashes=chosen.hashes,
        deviations=chosen.deviations,
    )
