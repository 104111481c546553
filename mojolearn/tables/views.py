"""Show a table model's columns: as a table in a notebook, and as a chart."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mojolearn.core.explanation import names_for
from mojolearn.inputs.arrays import FloatArray
from mojolearn.tables.family import Family, Profile
from mojolearn.tables.model import TableModel
from mojolearn.tables.reading.cells import Kind
from mojolearn.tables.text.column import Text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS, MOST_PANELS, MOST_PAIRS, MOST_BARS = 200, 24, 6, 12


def columns_as_html(model: TableModel[Any], title: str, more: Mapping[str, Sequence[str]]) -> str:
    """`more` adds a heading and one text for each column and then each pair."""
    names = names_for(model, None)
    rows = [_row("th", ["column", "distribution", "learned", *more])]
    for j, (family, i) in zip(range(MOST_ROWS), model.columns(), strict=False):
        about = [family.name, family.summary(i)] if _has_shape(family, i) else ["", _why(family, i)]
        rows.append(_row("td", [str(names[j]), *about, *(texts[j] for texts in more.values())]))
    if model.n_features > MOST_ROWS:
        rows.append(_row("td", [f"({model.n_features - MOST_ROWS} more)"]))
    if pairs := model.pairs:
        for i, name in enumerate(pairs.names(names)):
            size = "{1} by {2} cells".format(*pairs.grid(i)[0].shape)
            texts = [each[model.n_features + i] for each in more.values()]
            rows.append(_row("td", [name, pairs.name, size, *texts]))
    classes = ", ".join(map(str, model.classes[:8])) + ", ..." * (len(model.classes) > 8)
    caption = html.escape(f"{title}: {len(model.classes)} classes ({classes})")
    # The classes keep a notebook from typesetting a name that holds dollar signs.
    start = f'<table class="tex2jax_ignore mathjax_ignore"><caption>{caption}</caption>'
    return f"{start}{''.join(rows)}</table>"


def _has_shape(family: Family | Text, i: int) -> bool:
    """A column without bins may still count, by whether its cell is missing."""
    return family.is_used(i) and (isinstance(family, Text) or family.has_shape(i))


def _why(family: Family | Text, i: int) -> str:
    return "only whether it is missing" if family.is_used(i) else "left out"


def _row(tag: str, texts: list[str]) -> str:
    cells = (f'<{tag} style="text-align:left">{html.escape(text)}</{tag}>' for text in texts)
    return f"<tr>{''.join(cells)}</tr>"


def plot_columns(model: TableModel[Any], wanted: Sequence[str | int] | None) -> Figure:
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError('plot needs Matplotlib: pip install "mojolearn-nb[plot]".') from error

    names, columns = names_for(model, None).tolist(), list(model.columns())
    names += model.pairs.names(np.array(names, object)) if model.pairs else []
    if wanted is None:
        paired = list(range(len(columns), len(names)))[:MOST_PAIRS]
        chosen = [j for j, column in enumerate(columns) if _has_shape(*column)]
        chosen = chosen[: MOST_PANELS - len(paired)] + paired
    else:
        wanted = [wanted] if isinstance(wanted, str | int) else wanted
        chosen = [
            position_of(each, names)
            if isinstance(each, str)
            else position_of(each, names[: len(columns)])
            for each in wanted
        ]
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
            axes = figure.add_subplot(down, across, panel)
            axes.set_title(_short(names[j] if j >= 0 else names[j + len(columns)], 36))
            if model.pairs and j >= len(columns):
                sides = [_short(names[k], 24) for k in model.pairs.columns[j - len(columns)]]
                _draw_pair(axes, *model.pairs.grid(j - len(columns)), sides, colours)
                continue
            family, i = columns[j]
            if not _has_shape(family, i):
                axes.set_title(f"{axes.get_title()} ({_why(family, i)})")
            else:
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


def _draw_pair(
    axes: Axes,
    terms: FloatArray,
    down: list[str],
    across: list[str],
    sides: list[str],
    colours: FloatArray,
) -> None:
    """A cell has the colour of the class that it favours, as deep as its lead over the next."""
    ordered = np.sort(terms, axis=0)
    lead, picture = ordered[-1] - ordered[-2], colours[terms.argmax(axis=0)]
    picture[..., 3] = lead / (lead.max() or 1)
    axes.imshow(picture, origin="lower", aspect="auto")
    for labels, set_ticks, slant in [(down, axes.set_yticks, 0), (across, axes.set_xticks, 40)]:
        places = range(0, len(labels), math.ceil(len(labels) / 8))
        texts = [_short(labels[k], 12) for k in places]
        set_ticks(places, texts, rotation=slant, ha="right", fontsize="small")
    axes.set(ylabel=sides[0], xlabel=f"{sides[1]}\ndeepest colour: log-odds +{lead.max():.2g}")
