"""Show a table model's columns: as a table in a notebook, and as a chart."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mojolearn.core.explanation import names_for
from mojolearn.tables.family import Profile
from mojolearn.tables.model import TableModel
from mojolearn.tables.reading.cells import Kind

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS, MOST_PANELS, MOST_BARS = 200, 24, 12


def columns_as_html(model: TableModel[Any], title: str, more: Mapping[str, Sequence[str]]) -> str:
    """`more` adds a heading and one text for each column."""
    names = names_for(model, None)
    rows = [_row("th", ["column", "distribution", "learned", *more])]
    for j, (family, i) in zip(range(MOST_ROWS), model.columns(), strict=False):
        about = [family.name, family.summary(i)] if family.is_used(i) else ["", "left out"]
        rows.append(_row("td", [str(names[j]), *about, *(texts[j] for texts in more.values())]))
    if model.n_features > MOST_ROWS:
        rows.append(_row("td", [f"({model.n_features - MOST_ROWS} more)"]))
    classes = ", ".join(map(str, model.classes[:8])) + ", ..." * (len(model.classes) > 8)
    caption = html.escape(f"{title}: {len(model.classes)} classes ({classes})")
    # The classes keep a notebook from typesetting a name that holds dollar signs.
    start = f'<table class="tex2jax_ignore mathjax_ignore"><caption>{caption}</caption>'
    return f"{start}{''.join(rows)}</table>"


def _row(tag: str, texts: list[str]) -> str:
    cells = (f'<{tag} style="text-align:left">{html.escape(text)}</{tag}>' for text in texts)
    return f"<tr>{''.join(cells)}</tr>"


def plot_columns(model: TableModel[Any], wanted: Sequence[str | int] | None) -> Figure:
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError('plot needs Matplotlib: pip install "mojolearn-nb[plot]".') from error

    names, columns = names_for(model, None).tolist(), list(model.columns())
    if wanted is None:
        chosen = [j for j, (family, i) in enumerate(columns) if family.is_used(i)][:MOST_PANELS]
    else:
        wanted = [wanted] if isinstance(wanted, str | int) else wanted
        chosen = [position_of(column, names) for column in wanted]
    if not chosen:
        raise ValueError("There is no column to draw.")
    across = min(len(chosen), 3 if len(chosen) <= 9 else 4)
    down, n_classes = math.ceil(len(chosen) / across), len(model.classes)
    shades = plt.get_cmap("tab10" if n_classes <= 10 else "turbo")
    colours = shades(np.arange(n_classes) if n_classes <= 10 else np.linspace(0, 1, n_classes))
    with plt.rc_context({"text.parse_math": False}):  # users' dollar signs stay text
        size = 3.4 * across + 1.2, 2.5 * down
        figure = plt.figure(figsize=size, layout="constrained")
        for panel, j in enumerate(chosen, 1):
            axes, (family, i) = figure.add_subplot(down, across, panel), columns[j]
            axes.set_title(_short(names[j], 36) + " (left out)" * (not family.is_used(i)))
            if family.is_used(i):
                axes.set_prop_cycle(color=colours)
                _draw(axes, family.profile(i), family.kinds[i])
        keys = [plt.Rectangle((0, 0), 1, 1, color=colour) for colour in colours]  # type: ignore[attr-defined]
        labels = [_short(label, 24) for label in model.classes]
        n_lists = math.ceil(n_classes / (10 * down))
        figure.legend(keys, labels, loc="outside right upper", ncols=n_lists, frameon=False)
    return figure


def position_of(column: str | int, names: list[str]) -> int:
    if column in names:
        return names.index(str(column))
    if isinstance(column, str) or not -len(names) <= column < len(names):
        raise ValueError(f"There is no column {column!r} among {names!r:.300}.")
    return column


def _short(value: object, length: int) -> str:
    text = str(value)
    return text if len(text) <= length else text[: length - 3] + "..."


def _draw(axes: Axes, profile: Profile, kind: Kind) -> None:
    places, heights, measure = profile
    axes.set_ylabel(measure)
    if kind in (Kind.WORDS, Kind.TEXT):
        shown = np.sort(np.argsort(-heights.sum(axis=0), kind="stable")[:MOST_BARS])
        width = 0.8 / len(heights)
        for c, row in enumerate(heights):
            axes.bar(np.arange(len(shown)) - 0.4 + (c + 0.5) * width, row[shown], width)
        labels = [_short(place, 14) for place in places[shown]]
        slant = {"rotation": 40, "ha": "right"} if len("".join(labels)) > 24 else {}
        axes.set_xticks(range(len(shown)), labels, **slant)  # type: ignore[arg-type]
        if len(shown) < len(places):
            axes.set_xlabel(f"the {len(shown)} likeliest of {len(places):,}")
        return
    if kind.is_date:
        places = (places * 1e3).astype("datetime64[ms]")
        axes.tick_params("x", labelrotation=40)
    axes.plot(places, heights.T)
    axes.set(xlabel="seconds" * (kind is Kind.DURATIONS), ylim=(0, 1.05 * heights.max()))
