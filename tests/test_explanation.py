"""How an explanation is asked for and shown. Its numbers are held by the conformance suite."""

import numpy as np
import pandas as pd
import pytest

import mojolearn

HOSTILE = "<script>alert(1)</script>"
FRAME = pd.DataFrame({HOSTILE: [1, 1, 0, 0], "two\nlines": [1, 0, 1, 1], "same": [1, 0, 1, 0]})
MODEL = mojolearn.BernoulliNB().fit(FRAME, ["<b>", "<b>", "ham", "ham"])


def test_names_stay_text():
    why = MODEL.explain(FRAME.iloc[1])
    page = why._repr_html_()
    assert "<script>" not in page
    assert "<b>" not in page
    assert "&lt;script&gt;" in page
    assert str(why).splitlines() == [
        "<b> against ham: log-odds +1.792",
        f"    +1.099  {HOSTILE} = 1",
        "    +0.693  two\\nlines = 0",
        "    +0.000  (baseline)",
    ]


def test_absent_feature_is_evidence():
    why = MODEL.explain(FRAME.iloc[[3]], classes=["<b>", "ham"], feature_names=["a", "b", "c"])
    assert why.strongest(1) == [("a", pytest.approx(-np.log(3)))]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"row": FRAME}, "one row"),
        ({"row": FRAME.iloc[0][::-1]}, "same order"),
        ({"row": FRAME.iloc[0] * np.nan}, "NaN"),
        ({"row": FRAME.iloc[0], "classes": ["ham", "eggs"]}, "two different labels"),
        ({"row": FRAME.iloc[0], "feature_names": ["a"]}, "feature_names"),
    ],
)
def test_bad_request_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        MODEL.explain(**arguments)


def test_impossible_rival_has_infinite_log_odds():
    why = mojolearn.MultinomialNB(class_prior=[0, 1]).fit(np.eye(2), [0, 1]).explain([5, 0])
    assert (why.classes, why.log_odds) == ((1, 0), np.inf)
    assert "inf" in why._repr_html_()
