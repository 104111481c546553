"""The documentation runs as written.

A page's ``python`` fences run in order, in one namespace. Each must print exactly what the
``text`` fence directly after it holds, or nothing if there is no such fence. A fence that imports
ONNX Runtime, which some Pythons lack, runs in a test of its own.
"""

import contextlib
import io
import re
import textwrap
from pathlib import Path
from typing import NamedTuple

import jupytext
import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
LESSONS = sorted(ROOT.glob("docs/lessons/[0-9]*.md"))
ONNX_RUNTIME = "import onnxruntime"

FENCE = re.compile(
    r"^ *(?P<ticks>`{3,})(?P<language>\w*)[^\n]*\n(?P<body>.*?)^ *(?P=ticks) *$",
    re.MULTILINE | re.DOTALL,
)


class Example(NamedTuple):
    line: int  # of the opening fence
    code: str
    output: str


def examples(page):
    text = page.read_text(encoding="utf-8")
    fences = list(FENCE.finditer(text))
    for fence, after in zip(fences, [*fences[1:], None], strict=False):
        if fence["language"] != "python":
            continue
        adjacent = after and not text[fence.end() : after.start()].strip()
        output = after["body"] if adjacent and after["language"] == "text" else ""
        line = text.count("\n", 0, fence.start()) + 1
        yield Example(line, textwrap.dedent(fence["body"]), textwrap.dedent(output))


def run(page, with_onnx_runtime=False):
    namespace = {"__name__": "__main__"}
    for line, code, output in examples(page):
        if ONNX_RUNTIME in code and not with_onnx_runtime:
            continue
        # The padding makes a traceback point at the page's own lines.
        program = compile("\n" * line + code, str(page), "exec")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(program, namespace)
        assert printed.getvalue() == output, f"{page}:{line} prints something else"


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working directory and no display, so that examples may save files and plot."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT)
    plt.switch_backend("Agg")
    yield tmp_path
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_examples_print_what_the_page_shows(page, workdir):
    run(page)
    if page in LESSONS:
        shown = set(re.findall(r"!\[.*?\]\((.*?)\)", page.read_text(encoding="utf-8")))
        assert shown == {picture.name for picture in workdir.iterdir()}
        assert all((page.parent / picture).is_file() for picture in shown)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ONNX_RUNTIME in page.read_text(encoding="utf-8")], ids=name
)
def test_examples_that_need_onnx_runtime_do_too(page, workdir):
    pytest.importorskip("onnxruntime")
    run(page, with_onnx_runtime=True)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("lesson", LESSONS, ids=name)
def test_lesson_opens_as_a_notebook_of_its_python_fences(lesson):
    notebook = jupytext.reads(jupytext.writes(jupytext.read(lesson), "ipynb"), "ipynb")
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    assert cells
    assert cells == [example.code.rstrip("\n") for example in examples(lesson)]
    assert notebook.metadata.kernelspec.name == "python3"


@pytest.mark.parametrize(
    "markdown",
    [
        pytest.param("```python\nprint(1)\n```\n\n```text\n2\n```\n", id="wrong output"),
        pytest.param("```python\nprint(1)\n```\n", id="output not shown"),
        pytest.param("```python\npass\n```\n\n```text\n1\n```\n", id="nothing printed"),
        pytest.param("```python\nprint(1)\n```\nProse.\n```text\n1\n```\n", id="not adjacent"),
        pytest.param("- Item\n\n  ```python\n  print(1)\n  ```\n", id="inside a list"),
    ],
)
def test_a_page_that_has_drifted_fails(markdown, workdir):
    page = workdir / "page.md"
    page.write_text(markdown, encoding="utf-8")
    with pytest.raises(AssertionError, match="prints something else"):
        run(page)
