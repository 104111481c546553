"""Run the conformance command as an implementer does: in their own folder, on their own module."""

import json
import textwrap
from typing import NamedTuple

import pytest

SMALL_CASES = " or ".join(f"MultinomialNB-{rows}x9x2" for rows in (4, 5, 7, 63, 64, 65, 129))

# A correct module, until a test adds methods to its class.
MODULE = """
import os, sys, time
import numpy as np
from conformance.oracle import reference

__version__ = "2.1"

class MultinomialNB(reference.MultinomialNB):
    pass
"""
SCALED = "def predict_proba(self, X): return super().predict_proba(X) * {}"


def module_with(*methods):
    return MODULE + "".join(textwrap.indent(textwrap.dedent(m), "    ") + "\n" for m in methods)


class Judged(NamedTuple):
    output: str
    result: dict

    @property
    def subject(self):
        (only,) = self.result["subjects"]
        return only

    def counts(self, clause, profile=None):
        (row,) = (row for row in self.result["clauses"] if row["id"] == clause)
        return row["profiles"][profile or self.result["profile"]].get(self.subject["name"], {})


@pytest.fixture
def judge(python, tmp_path):
    def run(source, *options, status, name="wrong", precision="float64", deviations=None, **env):
        """With no source, the options say what to judge."""
        if source:
            (tmp_path / f"{name}.py").write_text(source)
            options = ("--implementation", name, "--precision", precision, *options)
        if deviations:
            (tmp_path / "known.toml").write_text(deviations)
            options = (*options, "--deviations", "known.toml")
        # A module may be rewritten within the second that its compiled form is stamped with.
        env["PYTHONDONTWRITEBYTECODE"] = "1"
        output = python("-m", "conformance", *options, status=status, **env)
        return Judged(output, json.loads((tmp_path / "reports/latest/agreement.json").read_text()))

    return run
