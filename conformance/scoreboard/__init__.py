"""Many JSON results -> one page that compares their implementations, in HTML and Markdown."""

import re
from collections.abc import Iterable
from pathlib import Path

import jinja2

from conformance.report import formatting, tables
from conformance.scoreboard import findings, grids
from conformance.scoreboard.entrants import read_entrants


def write(results: Iterable[Path], page: Path) -> list[Path]:
    """Write the page and its twin, whichever of the two `page` names. Return their paths."""
    if page.suffix not in (".html", ".md"):
        raise ValueError(f"A scoreboard is saved as .html and .md, not as {page.name!r}.")
    entrants = read_entrants(results)
    texts = {
        page.with_suffix(suffix): _template(f"scoreboard{suffix}.jinja").render(
            entrants=entrants, grids=grids, kinds=findings.KINDS, titles=tables.PROFILE_TITLES
        )
        for suffix in (".html", ".md")
    }
    page.parent.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
    return list(texts)


def _markdown_prose(text: str) -> str:
    """A reason, whose only markup is code. The spaces around a code span are kept."""
    return "".join(
        formatting.markdown_code(part)
        if i % 2
        else re.sub(r"\S(.*\S)?", lambda words: formatting.markdown_text(words[0]), part)
        for i, part in enumerate(re.split("`(.+?)`", " ".join(text.split())))
    )


def _template(name: str) -> jinja2.Template:
    packages = __name__, "conformance.report"  # the report lends its style sheet
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages]),
        autoescape=".html" in name,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(formatting.FILTERS, prose=_markdown_prose)
    return environment.get_template(name)
