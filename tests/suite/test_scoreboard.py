"""The scoreboard, made from real runs of small adapters. None of the peers is needed."""

import copy
import json
import os
import re
import shlex
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt

import conformance
import mojolearn
from conformance.judging.deviations import read_deviations
from conformance.peers import __main__ as refreshing
from conformance.peers.roster import PEERS, Need, Peer, roster
from conformance.scoreboard import grids
from conformance.scoreboard.__main__ import main
from conformance.scoreboard.entrants import read_entrants
from tests.conftest import ROOT

ADAPTER = """
import sys
import numpy as np
import reference
from conformance.peers.serving import serve

name = sys.argv[1]

def answer(request):
    X, y, alpha = np.array(request["X"]), request["y"], request["parameters"].get("alpha", 1)
    model = getattr(reference, request["estimator"])(alpha=alpha).fit(X, y)
    if name == "smoothed":
        counts = model.class_count_ + 1
        model.class_log_prior_ = np.log(counts / counts.sum())
    proba = model.predict_proba(request["queries"])
    if name == "smoothed" and alpha < 1e-9:
        proba *= np.nan
    if name == "faulty":
        proba *= {"MultinomialNB": 0.5, "CategoricalNB": 1 - 1e-7}.get(request["estimator"], 1)
    return {"predict_proba": proba, "class_log_prior_": model.class_log_prior_}

models = ["MultinomialNB", *["CategoricalNB", "ComplementNB"] * (name == "faulty")]
conventions = {"prior": "add-one"} if name == "smoothed" else {}
serve(answer, name=name, version="3.1", conventions=conventions,
      models=dict.fromkeys(models, ["alpha"]))
"""
HALVES = '[[deviation]]\ncase = "MultinomialNB-*"\nreason = "It halves them. See `scale`."\n'
HOSTILE = "<img src=x onerror=alert(1)> **a** | [b](http://c) `d` {{ e }}\n# f </td> &amp;"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    (folder / "adapter.py").write_text(ADAPTER)
    (folder / "known.toml").write_text(HALVES)
    runs = {
        "faulty": ["--profile", "maths", "--deviations", folder / "known.toml"],
        "smoothed": [],
        "right": ["--profile", "maths"],
    }
    for name, options in runs.items():
        command = shlex.join([sys.executable, str(folder / "adapter.py"), name])
        options = [*options, "--command", command, "--quick", "--report-dir", folder / name]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}  # the adapter imports the reference
        subprocess.run(
            [sys.executable, "-m", "conformance", "-n", "0", *options], env=environment, cwd=ROOT
        )
    return {name: folder / name / "agreement.json" for name in runs}


@pytest.fixture(scope="module")
def entrants(results):
    return {entrant.name: entrant for entrant in read_entrants(results.values())}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.text = [], [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.ids += [value for name, value in attributes if name == "id"]
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def as_pages(html):
    markdown = html.with_suffix(".md").read_text(encoding="utf-8")
    rendered = MarkdownIt().enable("table").render(markdown)
    return Page(html.read_text(encoding="utf-8")), Page(rendered)


@pytest.fixture
def pages(tmp_path):
    """Both twins, from results or their files."""

    def make(*given):
        paths = list(given)
        for i, result in enumerate(given):
            if isinstance(result, dict):
                paths[i] = tmp_path / f"{i}.json"
                paths[i].write_text(json.dumps(result))
        main([*map(str, paths), "--output", str(tmp_path / "new" / "board.html")])
        return as_pages(tmp_path / "new" / "board.html")

    return make


def marks(entrant, profile, clause):
    (links,) = next(cells for c, cells in grids.by_clause([entrant], profile) if c.id == clause)
    return [link.style for link in links]


def test_first_screen_says_who_is_right_and_how_wrong_the_rest_are(entrants):
    measured, existing = entrants["right"].coverage["MultinomialNB"]
    assert 0 < measured < existing / 2  # it has alpha, and no other feature
    assert f"{measured} of {existing}" in grids.standing(entrants["right"], "MultinomialNB").detail
    assert [names for _, names in grids.headline(list(entrants.values()))] == [
        [f"{name} (1 model, {measured} settings)" for name in ("right", "smoothed")],
        ["faulty (Categorical, Multinomial)"],
    ]
    cells = {m: grids.standing(entrants["faulty"], m) for m in conformance.models.MODELS}
    assert {model: (cell.text, cell.style) for model, cell in cells.items() if cell} == {
        "CategoricalNB": ("off by 1e-07", "slight"),
        "ComplementNB": ("✓ right", "right"),
        "MultinomialNB": ("✗ off by 0.5", "wrong"),
    }
    assert grids.caveat(entrants["faulty"]).text == "It halves them."


def test_listed_or_not_wrong_maths_is_wrong_and_each_cell_leads_to_its_cause(entrants):
    listed, unlisted = entrants["faulty"].findings
    assert (listed.is_explained, unlisted.is_explained) == (True, False)
    assert "no reason is listed" in grids.particulars(unlisted)
    assert marks(entrants["faulty"], "maths", "PRED-1") == ["wrong", "wrong"]
    for finding, model in (listed, "MultinomialNB"), (unlisted, "CategoricalNB"):
        assert finding.example.startswith(model)
        assert grids.standing(entrants["faulty"], model).anchor == f"finding-{finding.number}"


def test_convention_lack_and_declined_addition_are_not_wrong_maths(entrants):
    smoothed = entrants["smoothed"]
    assert marks(smoothed, "maths", "PRED-1") == ["right"]
    assert marks(smoothed, "full", "PRED-1") == ["addition"]
    assert marks(smoothed, "maths", "PRIOR-1") == ["right", "convention"]
    assert marks(smoothed, "full", "PRIOR-1") == ["convention"]
    assert marks(smoothed, "maths", "MULT-2") == ["unsupported"]
    assert grids.caveat(smoothed).text == "By convention, priors smoothed by 1."
    assert grids.clauses_met(entrants["right"], "full") == "not run"


def test_twins_hold_the_same_causes_work_offline_and_name_no_path(results, pages):
    html, markdown = pages(*results.values())
    for page in html, markdown:
        assert len(page.ids) == len(set(page.ids))
        assert {link.removeprefix("#") for link in page.links} <= {*page.ids, "causes"}
        assert "script" not in page.tags
        assert str(results["right"].parents[1]) not in page.text
        assert all(words in page.text for words in ("It halves them.", "quick run", "3.1"))
    assert set(markdown.ids) <= set(html.ids)
    assert set(markdown.links) == set(html.links)
    assert "<code>" not in html.text


def test_users_text_stays_text(results, pages):
    def with_text(text):
        content = results["faulty"].read_text()
        for harmless in ("faulty", "3.1", "It halves them. See `scale`."):
            content = content.replace(f'"{harmless}"', json.dumps(text))
        result = json.loads(content)
        result |= {"notes": [text], "created": text}
        result["subjects"][0] |= {"lacks": [text], "precision": text, "mode": text}
        for cause in result["causes"]:
            cause["example"] |= {"message": text, "case": text}
        return result

    for page, harmless in zip(pages(with_text(HOSTILE)), pages(with_text("plain")), strict=True):
        assert [t for t in page.tags if t != "code"] == [t for t in harmless.tags if t != "code"]
        assert page.links == harmless.links
        assert " ".join(HOSTILE.split()) in " ".join(page.text.split())


def test_partial_or_empty_run_earns_no_place_among_the_right(results, pages):
    partial = json.loads(results["right"].read_text()) | {"complete": False}
    empty = copy.deepcopy(partial) | {"complete": True}
    empty["subjects"][0]["models"]["MultinomialNB"]["maths"]["passed"] = 0
    for result, words in (partial, "right so far"), (empty, "not measured"):
        for page in pages(result):
            assert words in page.text
            assert "✓ right" not in page.text
            assert "Right in every" not in page.text


def test_result_of_format_1_claims_nothing_about_the_maths(results, pages):
    for page in pages(ROOT / "tests/suite/result-format-1.json"):
        assert "not run" in page.text
        assert "! Departure" in page.text
        assert "Right in every" not in page.text


def test_run_of_one_profile_is_named_as_such(entrants):
    assert (entrants["right"].run, entrants["smoothed"].run) == ("quick maths run", "quick run")


def test_two_results_of_one_implementation_stay_apart(results):
    assert [e.name for e in read_entrants([results["right"]] * 2)] == ["right", "right (2)"]


def own_data_result(_):
    X, y = np.arange(12).reshape(6, 2), [0, 1] * 3
    return json.dumps(conformance.agreement(mojolearn.MultinomialNB(), X, y).result)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: "", "is not the JSON result"),
        (lambda text: text[: len(text) // 2], "is not the JSON result"),
        (lambda text: "[1, 2]", "is not the JSON result"),
        (lambda text: '{"name": "a package"}', "format None"),
        (lambda text: '{"format": 1, "vectors": []}', "is not the JSON result"),
        (lambda text: '{"format": 2}', "it lacks 'subjects'"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "format 3"),
        (lambda text: re.sub(r'"passed": \d+', '"passed": "many"', text), "'many'"),
        (lambda text: text.replace('"at_stake": [', '"at_stake": [7, '), "is not the JSON result"),
        (own_data_result, "judges no clause"),
        (lambda text: None, "No such file"),
    ],
)
def test_bad_file_is_named_and_the_old_page_kept(spoil, words, results, tmp_path, capsys):
    bad, page = tmp_path / "bad.json", tmp_path / "board.html"
    page.write_text("old")
    if (content := spoil(results["faulty"].read_text())) is not None:
        bad.write_text(content)
    with pytest.raises(SystemExit, match="2"):
        main([str(results["right"]), str(bad), "--output", str(page)])
    error = capsys.readouterr().err
    assert words in error
    assert "bad.json" in error
    assert page.read_text() == "old"


def test_output_cannot_overwrite_a_result(results, python):
    result = results["right"]
    assert ".html and .md" in python(
        "-m", "conformance.scoreboard", result, "--output", result, status=2
    )


def test_refresh_installs_what_it_can_and_names_what_it_needs(
    results, tmp_path, monkeypatch, capsys
):
    adapter, installed = results["right"].parents[1] / "adapter.py", tmp_path / "adapter.py"
    copying = [
        sys.executable,
        "-c",
        f"import shutil; shutil.copy({str(adapter)!r}, {str(installed)!r})",
    ]
    need = Need("a copy", [sys.executable, "-m", "py_compile", installed], [copying])
    command = shlex.join([sys.executable, str(installed), "right"])
    peers = {
        "here": Peer(["--command", command, "--profile", "maths", "--quick", "-n", "0"], [need]),
        "away": Peer([], [Need("the program fortran", [tmp_path / "fortran"])]),
    }
    monkeypatch.setattr(refreshing, "roster", lambda home: peers)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    page = tmp_path / "board.html"
    assert refreshing.main(["--home", str(tmp_path / "home"), "--output", str(page)]) == 1
    assert capsys.readouterr().out.endswith("page: away.\naway needs the program fortran.\n")
    assert "✓ right" in page.read_text(encoding="utf-8")


def test_every_list_of_deviations_is_valid_and_belongs_to_the_roster(tmp_path):
    for path in PEERS.glob("*.toml"):
        assert path.stem in roster(tmp_path)
        read_deviations(path, "0")
