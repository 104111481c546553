"""The table of targets as a picture."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from conformance.report.plots import INK, STYLE


def draw(rows: list[dict[str, Any]], path: Path) -> None:
    ratios, targets = (
        [float(row[k].partition("x")[0]) for row in rows] for k in ("Ratio", "Target")
    )
    names = [
        f"{row['Model, data']}: {row['Call']}" + (", against ORT" if "ORT" in row["Ratio"] else "")
        for row in rows
    ]
    colours = ["#e0822c" if "short" in row["Verdict"] else "#2f81f7" for row in rows]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(9, 0.24 * len(rows) + 1), layout="constrained")
        axes = figure.subplots()
        axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color=colours, height=0.65)
        axes.plot(targets, names, "|", color=INK, markersize=13, markeredgewidth=2)
        for name, ratio, target in zip(names, ratios, targets, strict=True):
            axes.text(1.1 * max(ratio, target), name, f"{ratio:g}x", va="center")  # type: ignore[arg-type]
        axes.set(xscale="log", xlabel="times faster (a tick is the target; orange falls short)")
        axes.set(xlim=(1, 3 * max(ratios)), ylim=(len(rows) - 0.4, -0.6))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
