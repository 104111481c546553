"""conformance.agreement, and the reports that it shares with the suite."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from markdown_it import MarkdownIt
from scipy import sparse
from sklearn.datasets import load_digits

import mojolearn
from conformance import Report, agreement, own_data

X, Y = (part[:300] for part in load_digits(return_X_y=True))
HOSTILE = "<img src=x onerror=alert(1)> | `a` **b** [c](http://d.example) $e$\n# f"


@pytest.mark.parametrize("form", [np.float32, sparse.csr_array, pd.DataFrame])
def test_ours_may_be_swapped_in(kind, form, monkeypatch):
    monkeypatch.setattr(own_data, "CELLS_AT_ONCE", 9000)  # several slices
    dense_only = kind in (mojolearn.GaussianNB, mojolearn.CategoricalNB)
    report = agreement(kind(), form(X), Y, X_test=form(X[:200]))
    assert report.passed != (dense_only and form is sparse.csr_array), report.result["failures"]
    assert {row["labels"] for row in report.result["quantities"]} == {0, 200}


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(
    "form",
    [
        np.float32,
        np.asmatrix,
        np.ndarray.tolist,
        lambda X: pl.DataFrame(np.float32(X)),
        lambda X: pd.DataFrame(X, dtype="Float32"),
        lambda X: pd.DataFrame(X).astype("Sparse[float]"),
        lambda X: pd.DataFrame(X).astype(pd.SparseDtype("float32", 0)),
    ],
)
def test_no_conversion_moves_a_value_across_the_threshold(form):
    assert agreement(mojolearn.BernoulliNB(binarize=0.1), form(X / 10), Y)


def test_subclass_may_have_parameters_of_its_own():
    class Scaled(mojolearn.MultinomialNB):
        def __init__(self, alpha=1.0, factor=1.0):
            super().__init__(alpha=alpha)
            self.factor = factor

        def predict_proba(self, X):
            return super().predict_proba(X) * self.factor

    assert agreement(Scaled(alpha=3), X, Y)
    assert not agreement(Scaled(alpha=3, factor=0.99), X, Y)


def test_departure_is_laid_at_the_right_door():
    report = agreement(mojolearn.GaussianNB(), X, Y, np.linspace(0.1, 9, len(Y)))
    assert [subject["verdict"] for subject in report.result["subjects"]] == [
        "differs from scikit-learn, which departs from the reference",
        "departs from the reference",
    ]


def test_too_much_data_is_refused():
    with pytest.raises(ValueError, match="limit is 2,000,000,000 cells"):
        agreement(mojolearn.BernoulliNB(), sparse.eye_array(50_000, format="csr"), [0, 1] * 25_000)


def test_users_text_stays_text(tmp_path):
    always_wrong = {"predict": lambda self, X: np.full(len(X), HOSTILE)}
    estimator = type(HOSTILE, (mojolearn.MultinomialNB,), always_wrong)()
    report = agreement(estimator, X, np.where(Y > 4, HOSTILE, "plain"))
    assert not report.passed
    markdown = report.save(tmp_path / "my report.md").read_text()
    rendered = MarkdownIt("commonmark").enable("table").render(markdown)
    page = report.save(tmp_path / "report.html").read_text()
    for text in (page, rendered, report._repr_html_()):
        assert "onerror" in text
        assert not any(tag in text for tag in ("<img src=x", "<strong>b", "<a href", "<h1>f"))
    assert "<img src=x" not in (tmp_path / "my report-bound.svg").read_text()
    saved = json.loads(report.save(tmp_path / "report.json").read_text())
    assert Report(saved).save(tmp_path / "again.html").read_text() == page


@pytest.mark.parametrize("mode", ["identical", "fast"])
def test_lost_ranking_fails_and_says_why(mode):
    """Every row is all but certainly of the large class, so only tiny probabilities rank them."""
    rng = np.random.default_rng(0)
    y = np.arange(200) < 20
    X = sparse.csr_array(rng.random((200, 4000)) < np.where(y, 0.02, 0.01)[:, None])
    with mojolearn.using_numeric_mode(mode):
        report = agreement(mojolearn.BernoulliNB(alpha=3), X, y)
    assert report.passed == (mode == "fast")
    assert ("moves the AUC of class True" in " ".join(str(report).split())) == (mode == "identical")
    assert ("Fast mode gives" in " ".join(str(report).split())) == (mode == "identical")


def test_queries_may_be_negative():
    assert agreement(mojolearn.MultinomialNB(), X, Y, X_test=X[:50] - 3)


def test_users_own_reference_is_not_the_oracle(python, tmp_path):
    (tmp_path / "reference.py").write_text("name = 'theirs'")
    script = """
        import reference, conformance, mojolearn
        report = conformance.agreement(mojolearn.MultinomialNB(), [[2, 0], [1, 1]], [0, 1])
        print(report.passed, __import__("reference").name)
    """
    assert python(script) == "True theirs\n"
