"""What a reader can run to see a failure again."""

import re
import shlex
from pathlib import Path

from conformance.judging.candidates import Candidate
from conformance.matrix.cases import Case
from conformance.models import MODELS
from conformance.specification import FULL


def shown(path: str | Path) -> str:
    """From the current folder if it lies within, so that a report does not name the machine."""
    path = Path(path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def command(candidate: Candidate | None, test: str, profile: str) -> str:
    words = ["python", "-m", "conformance"]
    if candidate:
        source = candidate.source
        options = [
            ("implementation", source.module_name),
            ("python", source.python and shown(source.python)),
            ("command", source.command),
            ("name", source.name),
            ("precision", source.precision),
            ("hashes", source.hashes and shown(source.hashes)),
            *(("convention", f"{name}={value}") for name, value in source.conventions.items()),
            *(("unsupported", name) for name in source.unsupported),
            ("profile", profile != FULL and profile),
        ]
        words += [word for name, value in options if value for word in (f"--{name}", str(value))]
    keywords = re.findall(r"[\w:+.\[\]-]+", test)  # -k reads spaces and parentheses as syntax
    return shlex.join([*words, "-v", "-k", " and ".join(keywords)])


def snippet(
    candidate: Candidate, case: Case, layout: str, quantity: str, position: tuple[int, ...]
) -> str:
    """Python that prints the entry, or a command that exports the case where Python cannot."""
    subject, source = candidate.subject, candidate.source
    if quantity == "inputs":  # no entry shows it
        return ""
    if source.command or source.python:
        note = "  # given as a sparse matrix" * (layout == "sparse")
        return f"python -m conformance.vectors case.json --cases {case.id}{note}"
    parameters, lacks = "case.parameters", candidate.lacks(case.model)
    if lacking := sorted(case.parameters.keys() & lacks.keys()):
        parameters = f"{{k: v for k, v in case.parameters.items() if k not in {lacking}}}"
    value = (
        f"model.{quantity}" if quantity.endswith("_") else f"model.{quantity}(form(case.queries))"
    )
    if quantity in ("training", "ranking"):
        value, position = "model.predict_proba(form(case.queries))", ()
    elif quantity == "score":
        value = "model.score(form(case.queries), case.data.query_labels)"
    if position:  # a list of tables is compared side by side
        is_tables = (
            "codes" in MODELS[case.model].traits and quantity.endswith("_") and len(position) > 1
        )
        value = f"numpy.{'hstack' if is_tables else 'asarray'}({value}){list(position)}"
    lines = [
        f"import conformance, numpy, {subject.module_name} as tested",
        *[f"tested.set_numeric_mode({subject.mode!r})"] * (len(subject.modes) > 1),
        f"case = conformance.find_case({case.id!r})",
        f"form = case.form({layout or 'dense'!r}, {subject.precision!r})",
        f"model = case.train(tested.{case.model}(**{parameters}), form)",
        f"print({value})",
    ]
    return "\n".join(lines)
