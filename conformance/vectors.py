"""Export test vectors as JSON, for implementers in other languages.

python -m conformance.vectors vectors.json --precision float32
"""

import argparse
import json
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from conformance.harness.cases import Case, cases
from conformance.harness.judging import expectation
from conformance.harness.spec import MODELS, QUANTITIES
from conformance.harness.subjects import Subject

FORMAT = 1


def plain(value: Any) -> Any:
    """Nested lists, with minus infinity as a string since JSON has no such number."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    array = np.asarray(value)
    if array.dtype.kind == "f" and np.isneginf(array).any():
        return np.where(np.isneginf(array), "-Infinity", array.astype(object)).tolist()
    return array.tolist()


def vector(case: Case, precision: str) -> dict[str, Any]:
    X, y, queries, labels = case.data
    expected = expectation(Subject("", precision), case)
    quantities = {
        name: {
            "clause": QUANTITIES[case.model][name],
            "value": value,
            "bound": np.broadcast_to(bound, np.shape(value)),
        }
        for name, (value, bound) in expected.quantities.items()
    }
    proba = expected.quantities["predict_proba"].value
    allowed = proba.max(axis=1, keepdims=True) - proba <= expected.label_slack
    inputs = {"X": X, "y": y, "sample_weight": case.weights, "parameters": case.parameters}
    return {
        "id": case.id,
        "estimator": case.model,
        **plain(inputs | {"queries": queries, "query_labels": labels, "expected": quantities}),
        "batches": case.batches and [rows.tolist() for rows in case.batches],
        "allowed_labels": [np.flatnonzero(row).tolist() for row in allowed],
    }


def representative(model: str) -> list[Case]:
    """A few cases in which every data set and every value of every axis occurs."""
    remaining, covered = [case for case in cases(model) if case.choices], set[Any]()
    chosen: list[Case] = []
    while True:
        best = max(remaining, key=lambda case: len({case.dataset, *case.choices} - covered))
        if {best.dataset, *best.choices} <= covered:
            return chosen
        chosen.append(best)
        covered |= {best.dataset, *best.choices}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m conformance.vectors", description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--precision", choices=["float32", "float64"], default="float32")
    parser.add_argument("--cases", metavar="GLOB", help="by default, a few that cover every axis")
    options = parser.parse_args(arguments)
    chosen = [
        case
        for model in MODELS
        for case in (cases(model) if options.cases else representative(model))
        if fnmatchcase(case.id, options.cases or "*")
    ]
    if not chosen:
        parser.error(f"no case matches {options.cases!r}")
    vectors = [vector(case, options.precision) for case in chosen]
    content = {"format": FORMAT, "precision": options.precision, "vectors": vectors}
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps(content, allow_nan=False), encoding="utf-8")
    print(f"Wrote {len(vectors)} vectors to {options.output}")


if __name__ == "__main__":
    main()
