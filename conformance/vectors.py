"""Export test vectors as JSON, for implementers in other languages.

python -m conformance.vectors vectors.json --precision float32
"""

import argparse
import json
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from conformance.adapters.command import plain
from conformance.adapters.subjects import Subject
from conformance.judging.attribution import expectation
from conformance.judging.candidates import OPT_IN
from conformance.matrix import subsets
from conformance.matrix.cases import Case, cases
from conformance.models import MODELS
from conformance.specification import FULL, PROFILES

FORMAT = 1


def vector(case: Case, precision: str, profile: str) -> dict[str, Any]:
    expected = expectation(Subject("", precision, strict=profile == FULL), case)
    quantities = {
        name: {
            "clause": MODELS[case.model].quantities[name].clause,
            "value": value,
            "bound": np.broadcast_to(bound, np.shape(value)),
        }
        for name, (value, bound) in expected.quantities.items()
    }
    proba = expected.quantities["predict_proba"].value
    allowed = proba.max(axis=1, keepdims=True) - proba <= expected.label_slack
    labels = [expected.classes[row] for row in allowed]
    content: dict[str, Any] = plain(
        case.inputs() | {"expected": quantities, "allowed_labels": labels}
    )
    return content


def _usual(model: str, profile: str) -> list[Case]:
    return [*subsets.plain(model), *subsets.representative(model, profile)]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m conformance.vectors", description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--precision", choices=["float32", "float64"], default="float32")
    parser.add_argument(
        "--cases", metavar="GLOB", help="by default, plain ones and a few that cover every axis"
    )
    parser.add_argument("--profile", choices=PROFILES, default=FULL, help="its cases and bounds")
    options = parser.parse_args(arguments)
    chosen = [
        case
        for model in MODELS
        for case in (cases(model) if options.cases else _usual(model, options.profile))
        if fnmatchcase(case.id, options.cases or "*") and options.profile in case.profiles
        if case.id == options.cases or case.needs({}).isdisjoint(OPT_IN)
    ]
    if not chosen:
        parser.error(f"no case matches {options.cases!r}")
    vectors = [vector(case, options.precision, options.profile) for case in chosen]
    content = {"format": FORMAT, "precision": options.precision, "vectors": vectors}
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps(content, allow_nan=False), encoding="utf-8")
    print(f"Wrote {len(vectors)} vectors to {options.output}")


if __name__ == "__main__":
    main()
