"""One JSON result -> a summary, Markdown and HTML."""

import html
import json
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from conformance.report import formatting, tables, wording
from conformance.results.formats import current
from conformance.results.records import Result


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of a conformance run or of `agreement`.

    It prints as a short summary and shows as a page in a notebook. It is true if it `passed`.

    Attributes
    ----------
    result : dict
        The JSON result, from which every view is made. One of an earlier format is upgraded.
    """

    result: Result

    def __post_init__(self) -> None:
        object.__setattr__(self, "result", current(self.result))

    @property
    def passed(self) -> bool:
        """Whether everything ran and nothing failed."""
        return bool(self.result["complete"] and not self.result["failed"])

    def __bool__(self) -> bool:
        return self.passed

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the report as .html, .json or .md (pictures go beside it); return the path."""
        path = Path(path)
        files = {}
        if path.suffix == ".json":
            files[path] = _json_lines(self.result)
        elif path.suffix == ".html":
            files[path] = self._page()
        elif path.suffix == ".md":
            names = {title: f"{path.stem}-{title.split()[-1]}.svg" for title in self._pictures}
            files = {path.with_name(names[title]): svg for title, svg in self._pictures.items()}
            files[path] = self._render("report.md.jinja", pictures=names)
        else:
            raise ValueError(f"A report is saved as .html, .md or .json, not as {path.name!r}.")
        for file, text in files.items():
            formatting.write(file, text)
        return path

    def summary(self) -> str:
        """Short Markdown without pictures, for the page of a CI job."""
        return self._render("summary.md.jinja")

    def __repr__(self) -> str:
        return "\n".join(wording.terminal(self.result))

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles apart from the notebook's.
        page = html.escape(self._page())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:40em;border:0"></iframe>'

    def _page(self) -> str:
        return self._render("report.html.jinja", pictures=self._pictures)

    @cached_property
    def _pictures(self) -> dict[str, str]:
        from conformance.report.plots import pictures  # Matplotlib is slow to import

        return pictures(self.result)

    def _render(self, template: str, **context: Any) -> str:
        context |= {"result": self.result, "tables": tables, "wording": wording}
        return formatting.render(__name__, template, **context)


def _json_lines(result: Result) -> str:
    """JSON with one row a line, so that a committed report has readable diffs."""

    def dump(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(json.dumps(row, allow_nan=False) for row in value) + "\n]"
        return json.dumps(value, allow_nan=False)

    return "{\n" + ",\n".join(f'"{key}": {dump(value)}' for key, value in result.items()) + "\n}\n"
