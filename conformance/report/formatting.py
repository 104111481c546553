"""Cells and templates, for the report and the scoreboard. Whatever a user wrote stays text."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape
from tabulate import tabulate


class Cell(NamedTuple):
    text: str
    style: str = ""  # a class in the page's style sheet, such as "code", "number" or "bad"
    detail: str = ""  # in small print
    anchor: str = ""  # where it leads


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


def markdown_prose(text: str) -> str:
    """A reason, whose only markup is code. The spaces around a code span are kept."""
    return "".join(
        markdown_code(part)
        if i % 2
        else re.sub(r"\S(.*\S)?", lambda words: markdown_text(words[0]), part)
        for i, part in enumerate(re.split("`(.+?)`", " ".join(text.split())))
    )


def markdown_block(text: str) -> str:
    return f"{_fence(text, 3)}\n{text}\n{_fence(text, 3)}"


def markdown_table(table: Table) -> str:
    def cell(text: str, style: str, detail: str) -> str:
        shown = f"**{markdown_text(text)}**" if style == "bad" else markdown_text(text)
        if style == "code" and "|" not in text:  # in a table, a pipe ends even a code span
            shown = markdown_code(text)
        return f"{shown} ({markdown_text(detail)})" if detail else shown

    rows = [[cell(each.text, each.style, each.detail) for each in row] for row in table.rows]
    text = tabulate(
        rows, [markdown_text(h) for h in table.headers], "github", disable_numparse=True
    )
    return re.sub("-{4,}", "---", re.sub(" {2,}", " ", text))  # padding would triple the file


def html_code_spans(text: str) -> Markup:
    """A clause's text, whose only Markdown is code."""
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))


def render(package: str, template: str, /, **context: object) -> str:
    """One of this package's templates, which may include the report's."""
    packages = package, "conformance.report"
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in packages]),
        autoescape=".html" in template,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        number=number,
        text=markdown_text,
        code=markdown_code,
        prose=markdown_prose,
        block=markdown_block,
        table=markdown_table,
        url=quote,
        code_spans=html_code_spans,
    )
    return environment.get_template(template).render(context)


def write(path: Path, text: str) -> Path:
    """A lone surrogate in a user's text must not cost the page."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")
    return path
