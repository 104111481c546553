"""The report's pictures, as SVG in colours that suit a light and a dark page alike."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from conformance.matrix.axes import axes as axes_of
from conformance.models import MODELS
from conformance.results.formats import NOT_FINITE
from conformance.results.records import ByAxis, ByQuantity, Result

INK = "#7d8590"
MARKS = [("#8b8b8b", "s"), ("#2f81f7", "o"), ("#1fa97a", "^"), ("#e0822c", "D"), ("#c45fd0", "v")]
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "conformance",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], INK),
}
PLOTTED_AXES = ("alpha", "binarize", "priors", "weights", "batching")
FLOOR = 1e-18  # where an error of 0 is drawn


def pictures(result: Result) -> dict[str, str]:
    """Title -> SVG."""
    names = [subject["name"] for subject in result["subjects"]]
    found = {}
    with matplotlib.rc_context(STYLE):
        if result["quantities"]:
            found["Every quantity: error against bound"] = _scatter(result["quantities"], names)
        for axis in PLOTTED_AXES:
            if rows := [row for row in result["axes"] if row["axis"] == axis]:
                found[f"Worst probability error by {axis}"] = _across(axis, rows, names)
    return found


def _is_drawn(row: ByQuantity) -> bool:
    """A change in ranking is no rounding error, and float32 is not held to its bound."""
    return bool(row["largest_error"] and row["bound"] is not None and row["quantity"] != "ranking")


def _shown(value: float) -> float:
    return min(max(value, FLOOR), 1e6) if value < NOT_FINITE else 1e6


def _new_axes() -> Any:
    axes = Figure(figsize=(4.2, 3.3), layout="constrained").subplots()
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:.0e}")
    axes.minorticks_off()
    return axes


def _scatter(rows: list[ByQuantity], names: list[str]) -> str:
    axes = _new_axes()
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:.0e}")
    axes.locator_params(numticks=6)
    for i, name in enumerate(names):
        own = [row for row in rows if row["subject"] == name and _is_drawn(row)]
        colour, marker = MARKS[i % len(MARKS)]
        points = [[_shown(row[key] or 0) for row in own] for key in ("bound", "largest_error")]
        axes.plot(*points, marker, color=colour, markersize=3.5, alpha=0.7, label=name)
    axes.plot([FLOOR, 1e6], [FLOOR, 1e6], "--", color=INK, linewidth=1)
    axes.set(xlabel="bound (below the line passes)", ylabel="error")
    axes.legend(frameon=False, fontsize=8, loc="upper left", handletextpad=0.2)
    return _svg(axes)


def _across(axis: str, rows: list[ByAxis], names: list[str]) -> str:
    values = list(dict.fromkeys(value for m in MODELS for value in axes_of(m).get(axis, ())))
    values = [value for value in values if any(row["value"] == value for row in rows)]
    axes = _new_axes()
    for i, name in enumerate(names):
        own = [row for row in rows if row["subject"] == name and row["cases"]]
        x = [values.index(row["value"]) + (i - (len(names) - 1) / 2) * 0.15 for row in own]
        errors = [_shown(row["largest_error"]) for row in own]
        bounds = [_shown(row["bound"] or row["largest_error"]) for row in own]
        colour, marker = MARKS[i % len(MARKS)]
        axes.vlines(x, errors, bounds, color=colour, linewidth=1, alpha=0.6)
        axes.plot(x, bounds, "_", color=colour, markersize=7)
        axes.plot(x, errors, marker, color=colour, markersize=4)
    axes.set_xticks(range(len(values)), [value.replace("_", "\n") for value in values])
    axes.set(xlabel=axis, ylabel="worst error (mark) and its bound (bar)")
    return _svg(axes)


def _svg(axes: Any) -> str:
    text = io.StringIO()
    nothing = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    axes.figure.savefig(text, format="svg", transparent=True, metadata=nothing)
    return text.getvalue()[text.getvalue().index("<svg") :]
