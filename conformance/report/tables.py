"""The report's tables, built once for both Markdown and HTML."""

from conformance.report.formatting import Cell, Table, number
from conformance.report.wording import OUTCOMES, count, identity
from conformance.results.formats import ORDINARY
from conformance.results.records import ByQuantity, Counts, Faults, MutatedFile, Result, Subject
from conformance.specification import DOCUMENTED, FULL, MATHS

SKLEARN = "scikit-learn"
PROFILE_TITLES = {
    MATHS: "The maths",
    DOCUMENTED: "The documented interface",
    FULL: "With our additions",
}


def verdict_style(verdict: str) -> str:
    if verdict in ("conforms", "agrees"):
        return "good"
    return "bad" if verdict.startswith(("fails", "departs")) else "warn"


def _count(n: int) -> Cell:
    return Cell(f"{n:,}" if n else "", "number")


def _number(value: float | None) -> Cell:
    return Cell("" if value is None else number(value), "number")


def _labels(rows: list[ByQuantity]) -> str:
    total = sum(row["labels"] for row in rows)
    return f"{sum(row['same_labels'] for row in rows):,} of {total:,}" if total else ""


def _rows(result: Result, subject: str, against: str, model: str = "") -> list[ByQuantity]:
    return [
        row
        for row in result["quantities"]
        if (row["subject"], row["against"]) == (subject, against) and model in ("", row["model"])
    ]


def _largest(rows: list[ByQuantity], quantity: str) -> Cell:
    errors = (row["largest_error"] for row in rows if row["quantity"] == quantity and row["cases"])
    return _number(max(errors, default=None))


def distances(result: Result) -> Table:
    """How far each numeric mode is from scikit-learn, by model. Without modes, each subject."""
    compared = [s for s in result["subjects"] if _rows(result, s["name"], SKLEARN)]
    shown = [subject for subject in compared if subject["mode"]] or compared
    rows = []
    for model in sorted(
        {row["model"] for row in result["quantities"] if row["against"] == SKLEARN}
    ):
        for i, name in enumerate(subject["name"] for subject in shown):
            own = _rows(result, name, SKLEARN, model)
            ours = _rows(result, name, "reference", model)
            cases = sum(row["cases"] for row in own if row["quantity"] == "predict_proba")
            rows.append(
                [
                    *(Cell(model * (i == 0)), Cell(name, "code"), _count(cases)),
                    *(_largest(own, ORDINARY), _largest(own, "predict_proba")),
                    *(Cell(_labels(own), "number"), _largest(ours, "ranking")),
                ]
            )
    headers = ["Model", "Implementation", "Cases", "Probabilities, ordinary data"]
    return Table([*headers, "Probabilities, all data", "Same label", "AUC moved by rounding"], rows)


def _in_brief(result: Result, subject: str, profile: str) -> str:
    found = [own for c in result["clauses"] if (own := c["profiles"].get(profile, {}).get(subject))]
    measured = sum(set(own) != {"unsupported"} for own in found)
    if failed := sum("failed" in own for own in found):
        return f"{failed} of {count(measured, 'clause')} broken"
    used = {
        c["deviation"]
        for c in result["causes"]
        if subject in c["subjects"] and profile in c["profiles"]
    }
    listed = [count(len(used - {""}), "deviation")] * bool(used - {""})
    return ", ".join([count(measured, "clause"), *listed]) if measured else ""


def verdicts(result: Result) -> Table:
    """One column a profile, so that declining an addition does not read as wrong maths."""
    profiles = [p for p in PROFILE_TITLES if any(p in s["profiles"] for s in result["subjects"])]

    def cell(subject: Subject, profile: str) -> Cell:
        verdict = subject["profiles"][profile]["verdict"]
        return Cell(verdict, verdict_style(verdict), _in_brief(result, subject["name"], profile))

    rows = [
        [
            Cell(subject["name"], "code", identity(subject)),
            *(
                [cell(subject, p) for p in profiles]
                or [Cell(subject["verdict"], verdict_style(subject["verdict"]))]
            ),
            _largest(_rows(result, subject["name"], "reference"), "predict_proba"),
        ]
        for subject in result["subjects"]
    ]
    titles = [PROFILE_TITLES[profile] for profile in profiles] or ["Verdict"]
    return Table(["Implementation", *titles, "Worst probability error"], rows)


def outcomes(result: Result) -> Table:
    rows = [
        [Cell(subject["name"], "code"), Cell(profile), *(_count(counts[o]) for o in OUTCOMES)]
        for subject in result["subjects"]
        for profile, counts in subject["profiles"].items()
    ]
    return Table(["Implementation", "Profile", *map(str.capitalize, OUTCOMES)], rows)


def comparisons(result: Result) -> list[tuple[str, str, Table]]:
    """(subject, what it is compared with, its table), in the order of the verdicts."""
    headers = ["Model", "Quantity", "Cases", "Worst error", "In ULPs", "Its bound", "Worst ratio"]
    headers += [
        "Inconclusive",
        "Excused",
        "Worst excused",
        "Same label",
        "Case with the worst error",
    ]
    found = []
    for subject in result["subjects"]:
        for against in ("reference", SKLEARN):
            rows = [
                [
                    Cell(row["model"].removesuffix("NB")),
                    Cell(row["quantity"], "code"),
                    _count(row["cases"]),
                    _number(row["largest_error"] if row["cases"] else None),
                    _number(row["ulps"]),
                    _number(row["bound"]),
                    Cell(number(row["ratio"]), "number" if row["ratio"] <= 1 else "bad"),
                    _count(row["inconclusive"]),
                    _count(row["deviating"]),
                    _number(row["excused_error"]),
                    Cell(_labels([row]), "number"),
                    Cell(row["case"].removeprefix(row["model"] + "-"), "code"),
                ]
                for row in _rows(result, subject["name"], against)
            ]
            if rows:
                found.append((subject["name"], against, Table(headers, rows)))
    return found


def coverage(result: Result) -> Table:
    def cell(counts: Counts) -> Cell:
        text = ", ".join(
            f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES if outcome in counts
        )
        if counts.keys() & {"failed", "deviating", "inconclusive"}:
            return Cell(text, "bad" if "failed" in counts else "warn")
        return Cell(text, "good" if "passed" in counts else "")

    names = [subject["name"] for subject in result["subjects"]]
    names += [""] * any("" in clause["tests"] for clause in result["clauses"])
    rows = [
        [
            Cell(clause["id"], "code"),
            Cell(clause["origin"]),
            *(cell(clause["tests"].get(name, {})) for name in names),
        ]
        for clause in result["clauses"]
        if clause["tests"]
    ]
    return Table(["Clause", "Origin", *(name or "The suite itself" for name in names)], rows)


def clauses_tested(result: Result) -> int:
    return sum(
        any(set(counts) - {"unsupported"} for counts in clause["tests"].values())
        for clause in result["clauses"]
    )


def deviations(result: Result) -> list[tuple[str, Table]]:
    """(implementation, its table)."""
    tables: dict[str, Table] = {}
    for entry in result["deviations"]:
        headers = ["Clauses", "Departs from", "Tests", "Worst excused error", "Reason"]
        table = tables.setdefault(entry["implementation"], Table(headers, []))
        used = [cause for cause in result["causes"] if cause["deviation"] == entry["id"]]
        least = next((p for p in PROFILE_TITLES if any(p in c["profiles"] for c in used)), "")
        errors = ", ".join(f"{number(error)} in {c}" for c, error in entry["errors"].items())
        table.rows.append(
            [
                Cell(", ".join(entry["clauses"] or entry["cases"])),
                Cell(
                    {FULL: "an addition", DOCUMENTED: "the interface", MATHS: "the maths", "": ""}[
                        least
                    ]
                ),
                Cell("stale", "bad") if entry["stale"] else _count(entry["tests"]),
                Cell(errors),
                Cell(entry["reason"]),
            ]
        )
    return list(tables.items())


def faults(score: Faults) -> Table:
    rows = [
        [
            Cell(fault["model"].removesuffix("NB")),
            Cell(fault["description"]),
            Cell(", ".join(fault["clauses"])) if fault["test"] else Cell("missed", "bad"),
            Cell(fault["test"].partition("[")[0], "code"),
        ]
        for fault in score["faults"]
    ]
    return Table(["Model", "Fault", "Caught by its clause", "In"], rows)


def fault_score(score: Faults) -> str:
    planted = score["faults"]
    caught = sum(bool(fault["test"]) for fault in planted)
    control = "passed" if score["control_passed"] else "FAILED"
    return f"{caught} of {len(planted)} planted faults caught; the correct controls {control}."


def mutants(files: list[MutatedFile]) -> Table:
    rows = [
        [
            Cell(row["file"], "code"),
            Cell(f"{row['mutants'] - row['survivors']} of {row['mutants']}"),
            Cell("yes") if row["explained"] else Cell("no", "bad"),
        ]
        for row in files
    ]
    return Table(["File", "Killed", "Every survivor has a reason"], rows)


def mutation_score(files: list[MutatedFile]) -> str:
    total, left = (sum(row[key] for row in files) for key in ("mutants", "survivors"))
    return f"A quick run kills {total - left:,} of {total:,} mutants ({1 - left / total:.1%})."
