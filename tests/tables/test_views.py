"""Explanations, the notebook view and the plot."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

from mojolearn import MixedNB
from tests.tables.orders import orders


def test_a_row_is_explained_in_any_form(kind):
    X, y = orders()
    model, row = kind().fit(X, y), X.iloc[7]
    forms = row, row[::-1], dict(row), row.tolist(), pl.from_pandas(X)[7]
    assert {str(model.explain(form)) for form in forms} == {str(model.explain(X[7:8]))}
    with pytest.raises(ValueError, match="price"):
        model.explain(row.drop("price"))


def test_users_text_stays_text(kind):
    name, word = "<b>$x^$", "<script>$\\bad$"
    X = pd.DataFrame({name: [word, word, "b", "b"], "day": pd.date_range("2024", periods=4)})
    model = kind().fit(X, [word, word, "no", "no"])
    for page in (model._repr_mimebundle_()["text/html"], model.explain(X[:1])._repr_html_()):
        assert "&lt;script&gt;" in page
        assert "<script>" not in page
        assert "<b>" not in page
    model.plot().savefig(io.BytesIO())  # Matplotlib would fail to read it as a formula
    plt.close("all")


def test_plot_draws_each_class_in_each_column():
    X, y = orders()
    model = MixedNB(distributions={"items": "poisson"}).fit(X.assign(same=1), y)
    shop, price, items, _ = model.plot().axes
    heights = [bar.get_height() for bar in shop.patches]
    np.testing.assert_allclose(heights, np.exp(model.feature_log_prob_[0]).ravel())
    peaks = [line.get_xdata()[line.get_ydata().argmax()] for line in price.lines]
    np.testing.assert_allclose(peaks, model.theta_[:, 1], atol=1e-9)
    np.testing.assert_allclose([line.get_ydata().sum() for line in items.lines], 1, atol=1e-3)
    assert [axes.get_title() for axes in model.plot(["same", 0]).axes] == [
        "same (left out)",
        "shop",
    ]
    plt.close("all")
