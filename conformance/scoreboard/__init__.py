"""Many JSON results -> one page that compares their implementations, in HTML and Markdown."""

from collections.abc import Iterable
from pathlib import Path

from conformance.report import formatting, tables
from conformance.scoreboard import grids
from conformance.scoreboard.entrants import read_entrants


def write(results: Iterable[Path], page: Path) -> list[Path]:
    """Write the page and its twin, whichever of the two `page` names. Return their paths."""
    if page.suffix not in (".html", ".md"):
        raise ValueError(f"A scoreboard is saved as .html and .md, not as {page.name!r}.")
    context = {"grids": grids, "titles": tables.PROFILE_TITLES, "entrants": read_entrants(results)}
    texts = {
        page.with_suffix(suffix): formatting.render(
            __name__, f"scoreboard{suffix}.jinja", **context
        )
        for suffix in (".html", ".md")
    }
    return [formatting.write(path, text) for path, text in texts.items()]
