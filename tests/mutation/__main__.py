"""Judge every mutant by a quick run. Exit 1 if one survives with no reason in survivors.toml."""

import argparse
import contextlib
import io
import json
import re
import sys
import tempfile
import tomllib
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from conformance.__main__ import main as run_suite
from tests.mutation.hunting import Hunt
from tests.mutation.mutants import mutants_of

HERE = Path(__file__).parent
REFERENCE = HERE.parents[1] / "reference"
MODELS = "BernoulliNB", "CategoricalNB", "ComplementNB", "GaussianNB", "MultinomialNB"
COPY = "mutated"  # the name under which the suite meets the code
# Some tests give sparse rows to any implementation but the reference itself.
TAKES_SPARSE = f"""
from {COPY} import checks
strict = checks.matrix
checks.matrix = lambda X, width: strict(X.toarray() if hasattr(X, "toarray") else X, width)
"""


def copy_of_reference(folder):
    """The five classic models, and the files that they import."""
    (package := folder / COPY).mkdir()
    files = {model.removesuffix("NB").lower(): model for model in MODELS}
    imports = [f"from {COPY}.{file} import {model}\n" for file, model in files.items()]
    (package / "__init__.py").write_text("".join(imports) + TAKES_SPARSE)
    wanted = list(files)
    for name in wanted:
        text = (REFERENCE / f"{name}.py").read_text()
        (package / f"{name}.py").write_text(re.sub(r"(?m)^from reference", f"from {COPY}", text))
        found = re.findall(r"(?m)^from reference(?:\.| import )(\w+)", text)
        wanted += sorted(set(found) - set(wanted))
    return {f"reference/{name}.py": package / f"{name}.py" for name in sorted(wanted)}


def copy_of_textbook(folder):
    (copy := folder / f"{COPY}.py").write_text((HERE / "textbook.py").read_text())
    return {"textbook.py": copy}


SUBJECTS = {
    "textbook": (copy_of_textbook, ["--profile", "maths"]),
    "reference": (copy_of_reference, ["--unsupported", "sparse"]),
}


def hunt(subject, only):
    """A row for each file: its number of mutants, and each survivor's line before and after."""
    copy, options = SUBJECTS[subject]
    with tempfile.TemporaryDirectory() as folder:
        files = {
            name: path for name, path in copy(Path(folder)).items() if name in (only or [name])
        }
        if not (mutants := [mutant for path in files.values() for mutant in mutants_of(path)]):
            return []
        sys.path.insert(0, folder)
        judged = ["--implementation", COPY, "--precision", "float64", "--in-process", "--quick"]
        plugin = Hunt(COPY, folder, mutants)
        with contextlib.redirect_stdout(io.StringIO()) as output:
            status = run_suite([*judged, *options, "--no-report", "-n0"], (plugin,))
        if status > 1:
            raise RuntimeError(f"The suite could not judge {subject}:\n{output.getvalue()}")
        return [
            {
                "file": name,
                "mutants": sum(mutant.file == path for mutant in mutants),
                "survivors": sorted(m.lines() for m in plugin.survivors if m.file == path),
            }
            for name, path in files.items()
        ]


def unexplained(row, reasons):
    """A reason covers so many mutants of its line and no more, and so goes stale both ways."""
    found, listed = {}, reasons.get(row["file"], {})
    for line, mutated in row["survivors"]:
        found.setdefault(line, []).append(mutated)
    for line in sorted(found.keys() | listed.keys()):
        survivors, (explained, _) = found.get(line, []), listed.get(line, (0, ""))
        if len(survivors) != explained:
            told = f"{row['file']}: {len(survivors)} survive, {explained} explained: {line}"
            yield "\n    ".join([told, *survivors])


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("files", nargs="*", help="such as reference/bayes.py; by default, all")
    parser.add_argument("--output", type=Path, help="write the score here, for --mutants")
    options = parser.parse_args()
    reasons, rows = tomllib.loads((HERE / "survivors.toml").read_text()), []
    for subject in SUBJECTS:
        with ProcessPoolExecutor(1, get_context("fork")) as process:  # pytest can run once in each
            rows += process.submit(hunt, subject, options.files).result()
    if not rows:
        parser.error("none of those files is mutated")
    for row in rows:
        problems = list(unexplained(row, reasons))
        row |= {"survivors": len(row["survivors"]), "explained": not problems}
        killed = row["mutants"] - row["survivors"]
        print(f"{row['file']}: {killed} of {row['mutants']} killed", *problems, sep="\n")
    if options.output:
        options.output.write_text(json.dumps(rows, indent=1) + "\n")
    return int(not all(row["explained"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
