"""The report's tables, built once for both Markdown and HTML."""

from typing import Any

from conformance.report.formatting import Cell, Table, number

Result = dict[str, Any]
OUTCOMES = ("passed", "failed", "deviating", "unsupported")


def headline(result: Result) -> str:
    if result["failed"]:
        return "FAILED" + ("." if result["complete"] else ", in a partial run.")
    if not result["complete"]:
        return "PARTIAL RUN: nothing failed, but not every test ran."
    return "PASSED: a complete run in which nothing failed."


def verdict_style(verdict: str) -> str:
    if verdict in ("conforms", "agrees"):
        return "good"
    return "bad" if verdict.startswith(("fails", "departs")) else "warn"


def _count(n: int) -> Cell:
    return Cell(f"{n:,}", "number")


def _labels(rows: list[Result]) -> str:
    total = sum(row["labels"] for row in rows)
    return f"{sum(row['same_labels'] for row in rows):,} of {total:,}" if total else ""


def key_figures(result: Result, subject: str) -> tuple[str, str]:
    """A subject's worst probability error and its label agreement, against the reference."""
    rows = [
        r for r in result["quantities"] if (r["subject"], r["against"]) == (subject, "reference")
    ]
    errors = [row["largest_error"] for row in rows if row["quantity"] == "predict_proba"]
    return number(max(errors)) if errors else "", _labels(rows)


def verdicts(result: Result) -> Table:
    headers = ["Implementation", "Precision", "Verdict", *map(str.capitalize, OUTCOMES)]
    rows = [
        [
            Cell(f"{subject['name']} {subject['version'] or ''}", "code"),
            Cell(subject["precision"]),
            Cell(subject["verdict"], verdict_style(subject["verdict"])),
            *(_count(subject[outcome]) for outcome in OUTCOMES),
            *(Cell(figure, "number") for figure in key_figures(result, subject["name"])),
        ]
        for subject in result["subjects"]
    ]
    return Table([*headers, "Worst probability error", "Same label"], rows)


def comparisons(result: Result) -> list[tuple[str, str, Table]]:
    """(subject, what it is compared with, its table), in the order of the verdicts."""
    headers = ["Model", "Quantity", "Cases", "Deviating", "Worst error", "Worst ULPs"]
    headers += ["Error", "Bound", "Ratio", "Same label", "Case with the worst ratio"]
    found = []
    for subject in result["subjects"]:
        for against in ("reference", "scikit-learn"):
            rows = [
                [
                    Cell(row["model"].removesuffix("NB")),
                    Cell(row["quantity"], "code"),
                    _count(row["cases"]),
                    Cell(f"{row['deviating']:,}" if row["deviating"] else "", "number"),
                    *(
                        Cell(number(row[key]) if row["cases"] else "", "number")
                        for key in ("largest_error", "largest_ulps", "error", "bound")
                    ),
                    Cell(number(row["ratio"]), "number" if row["ratio"] <= 1 else "bad"),
                    Cell(_labels([row]), "number"),
                    Cell(row["case"].removeprefix(row["model"] + "-") * bool(row["ratio"]), "code"),
                ]
                for row in result["quantities"]
                if (row["subject"], row["against"]) == (subject["name"], against)
            ]
            if rows:
                found.append((subject["name"], against, Table(headers, rows)))
    return found


def coverage(result: Result) -> Table:
    def cell(counts: dict[str, int]) -> Cell:
        text = ", ".join(f"{n:,} {outcome}" for outcome, n in counts.items())
        if "failed" in counts or "deviating" in counts:
            return Cell(text, "bad" if "failed" in counts else "warn")
        return Cell(text, "good" if "passed" in counts else "")

    names = [subject["name"] for subject in result["subjects"]]
    rows = [
        [
            Cell(clause["id"], "code"),
            Cell(clause["origin"]),
            *(cell(clause["tests"].get(name, {})) for name in [*names, ""]),
        ]
        for clause in result["clauses"]
    ]
    return Table(["Clause", "Origin", *names, "The suite itself"], rows)


def clauses_tested(result: Result) -> int:
    return sum(
        any(set(counts) - {"unsupported"} for counts in clause["tests"].values())
        for clause in result["clauses"]
    )


def deviations(result: Result) -> list[tuple[str, Table]]:
    """(implementation, its table)."""
    tables: dict[str, Table] = {}
    for entry in result["deviations"]:
        table = tables.setdefault(
            entry["implementation"], Table(["Clauses", "Tests", "Reason"], [])
        )
        tests = Cell("stale", "bad") if entry["stale"] else _count(entry["tests"])
        scope = Cell(", ".join(entry["clauses"] or entry["cases"]))
        table.rows.append([scope, tests, Cell(entry["reason"])])
    return list(tables.items())


def faults(result: Result) -> Table:
    rows = [
        [
            Cell(fault["model"].removesuffix("NB")),
            Cell(fault["description"]),
            Cell(", ".join(fault["clauses"])) if fault["test"] else Cell("missed", "bad"),
            Cell(fault["test"].partition("[")[0], "code"),
        ]
        for fault in result["faults"]["faults"]
    ]
    return Table(["Model", "Fault", "Clauses broken", "First caught by"], rows)


def fault_score(result: Result) -> str:
    planted = result["faults"]["faults"]
    caught = sum(bool(fault["test"]) for fault in planted)
    control = "passed" if result["faults"]["control_passed"] else "FAILED"
    return f"{caught} of {len(planted)} planted faults caught; the correct control {control}."
