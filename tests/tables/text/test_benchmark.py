"""The text benchmark runs, and notices a wrong result. Nothing here asserts a time."""

import gzip
from functools import partial

import pytest

from benchmarks import text, timing
from tests.tables.text.corpus import corpus


@pytest.fixture
def corpora(tmp_path, monkeypatch):
    monkeypatch.setattr(timing, "SETTLE", 0)
    monkeypatch.setattr(text, "timed", partial(timing.timed, budget=0))
    lines = "".join(f"class {label}\t{each}\n" for each, label in zip(*corpus(150), strict=True))
    (file := tmp_path / "drawn.tsv.gz").write_bytes(gzip.compress(lines.encode()))
    return [text.Corpus.read(file)]


@pytest.mark.parametrize("section", text.SECTIONS)
def test_each_section_has_a_row_for_the_corpus(corpora, section):
    assert next(text.SECTIONS[section](corpora))["Corpus"] == "drawn"


def test_a_wrong_result_is_noticed(corpora, monkeypatch):
    monkeypatch.setattr(text, "MixedNB", partial(text.MixedNB, alpha=2))
    with pytest.raises(AssertionError):
        list(text.mixed(corpora))
