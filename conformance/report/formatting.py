"""Cells and text for the templates. Whatever a user wrote stays text."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from markupsafe import Markup, escape
from tabulate import tabulate


class Cell(NamedTuple):
    text: str
    style: str = ""  # "code", "number", or a verdict: "good", "warn", "bad"
    detail: str = ""  # in small print


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[Cell]]


def number(value: float) -> str:
    if value >= 1e308:
        return "inf"
    return f"{value:.0f}" if 10 <= value < 1e4 else f"{value:.2g}"


def markdown_text(text: object) -> str:
    """Backslashes before anything that could start markup, a link, an emoji or a formula."""
    special = r"[\\`*\[\]<>|&~$@#]|(?<!\w)_|_(?!\w)|:(?=\S)|(?<=www)\.|^[-+=]|(?<=^\d)\.(?= )"
    return re.sub(special, r"\\\g<0>", " ".join(str(text).split()))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def markdown_code(text: object) -> str:
    line = " ".join(str(text).split())
    fence, space = _fence(line, 1), " " if "`" in line else ""
    return f"{fence}{space}{line}{space}{fence}" if line else ""


def markdown_block(text: str) -> str:
    return f"{_fence(text, 3)}\n{text}\n{_fence(text, 3)}"


def markdown_table(table: Table) -> str:
    def cell(text: str, style: str, detail: str) -> str:
        shown = f"**{markdown_text(text)}**" if style == "bad" else markdown_text(text)
        if style == "code" and "|" not in text:  # in a table, a pipe ends even a code span
            shown = markdown_code(text)
        return f"{shown} ({markdown_text(detail)})" if detail else shown

    rows = [[cell(*each) for each in row] for row in table.rows]
    text = tabulate(
        rows, [markdown_text(h) for h in table.headers], "github", disable_numparse=True
    )
    return re.sub("-{4,}", "---", re.sub(" {2,}", " ", text))  # padding would triple the file


def html_code_spans(text: str) -> Markup:
    """A clause's text, whose only Markdown is code."""
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))


FILTERS: dict[str, Callable[..., Any]] = {
    "number": number,
    "text": markdown_text,
    "code": markdown_code,
    "block": markdown_block,
    "table": markdown_table,
    "url": quote,
    "code_spans": html_code_spans,
}
