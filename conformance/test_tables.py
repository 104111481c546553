"""Tables of words, numbers, times and missing cells: `MixedNB` and `WeightedNB`."""

import datetime
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from conformance.judging.comparison import require_agreement, require_within
from conformance.judging.expectations import tolerances_for
from conformance.matrix.subsets import representative

mixed = pytest.mark.models("MixedNB")
estimator = pytest.mark.estimator
both = pytest.mark.parametrize("name", ["MixedNB", "WeightedNB"])

WEATHER = """
sunny hot high calm no, sunny hot high windy no, overcast hot high calm yes,
rainy mild high calm yes, rainy cool normal calm yes, rainy cool normal windy no,
overcast cool normal windy yes, sunny mild high calm no, sunny cool normal calm yes,
rainy mild normal calm yes, sunny mild normal windy yes, overcast mild high windy yes,
overcast hot normal calm yes, rainy mild high windy no
"""  # I. Witten and E. Frank, Data Mining


def make(subject, name):
    if not subject.has(name):
        pytest.skip(name)
    return subject.make(name)


def visitors(n=150):
    """Columns as lists, with None for a missing cell, and the labels."""
    rng = np.random.default_rng(n)
    y = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    height = rng.normal(size=n) + y
    columns = {
        "town": np.array(["Ayr", "Bude", "Cork", "Deal"])[y + rng.integers(0, 2, n)],
        "height": height,
        "member": rng.random(n) < 0.3 + 0.2 * y,
        "visits": rng.poisson(1 + y),
        "reach": height + rng.normal(size=n) / 2,
    }
    gaps = rng.random((len(columns), n)) < 0.1
    cells = zip(columns.items(), gaps, strict=True)
    return {name: np.where(gap, None, c.astype(object)).tolist() for (name, c), gap in cells}, y


def as_rows(columns):
    return [list(row) for row in zip(*columns.values(), strict=True)]


def require_alike(got, expected):
    """Two runs of one implementation, each of which keeps ACC-1's promise."""
    require_within("predict_proba", got, expected, 2e-4)


# Input

FORMS = {
    "objects": lambda columns: np.array(as_rows(columns), object),
    "pandas": pd.DataFrame,
    "pandas_nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas_arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
}


@both
@estimator
@pytest.mark.clause("TABLE-3")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_table_gives_one_model(subject, name, form):
    columns, y = visitors()
    expected = make(subject, name).fit(as_rows(columns), y).predict_proba(as_rows(columns))
    X = FORMS[form](columns)
    fitted = make(subject, name).fit(X, y)
    require_alike(fitted.predict_proba(X), expected)
    require_alike(np.vstack([fitted.predict_proba(X[i : i + 1]) for i in range(20)]), expected[:20])


@both
@estimator
@pytest.mark.clause("TABLE-1")
def test_categories_go_by_value(subject, name):
    postcodes, y = [80331, 10115, 20095, 80331] * 15, [0, 1, 1, 0, 0, 0] * 10
    declared = pd.CategoricalDtype([99999, 80331, 20095, 10115])
    X = pd.DataFrame({"postcode": pd.Series(postcodes, dtype=declared), "n": postcodes})
    fitted = make(subject, name).fit(X, y)
    assert [each.tolist() for each in fitted.categories_] == [[10115, 20095, 80331], []]
    recoded = X.assign(postcode=pd.Categorical(postcodes, [10115, 80331, 20095]))
    as_text = X.astype({"postcode": str})
    expected = make(subject, name).fit(as_text, y).predict_proba(as_text)
    for queries in (X, recoded):
        require_alike(fitted.predict_proba(queries), expected)
    unweighed = make(subject, name).fit(X, y, np.not_equal(postcodes, 20095))
    assert unweighed.categories_[0].tolist() == [10115, 80331]


@both
@pytest.mark.clause("TABLE-2")
def test_a_missing_or_unknown_cell_is_left_out(subject, name):
    columns, y = visitors()
    fitted, nan = make(subject, name).fit(as_rows(columns), y), np.nan
    empty = [[None] * 5, [nan] * 5, ["Oz", nan, None, nan, None]]
    require_alike(fitted.predict_proba(empty), np.tile(np.bincount(y) / len(y), (3, 1)))
    known, unknown, missing = fitted.predict_proba(
        [[t, 1, True, 2, 1] for t in ("Ayr", "Oz", None)]
    )
    require_alike(unknown, missing)
    assert known[0] > missing[0] + 0.01


@both
@estimator
@pytest.mark.clause("TABLE-2")
def test_every_mark_of_a_missing_cell_is_understood(subject, name):
    columns, y = visitors()
    cells = np.array(as_rows(columns), object)
    gaps, expected = np.equal(cells, None), make(subject, name).fit(cells, y).predict_proba(cells)
    marked = [np.ma.array(np.where(gaps, 1, cells), mask=gaps)]
    for mark in (np.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s")):
        marked.append(cells.copy())
        marked[-1][gaps] = [mark] * gaps.sum()
    for X in marked:
        require_alike(make(subject, name).fit(X, y).predict_proba(X), expected)


@both
@estimator
@pytest.mark.clause("TABLE-4")
def test_no_unit_matters(subject, name):
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    days = rng.integers(0, 20, 90) + 5 * y
    expected = make(subject, name).fit(days[:, None], y).predict_proba(days[:, None])
    spans = pd.DataFrame({"t": pd.to_timedelta(days, "D")})
    dates = spans + pd.Timestamp("2024-02-01")
    require_alike(
        make(subject, name).fit(1e-9 * days[:, None], y).predict_proba(1e-9 * days[:, None]),
        expected,
    )
    for times, kind in [(spans, "m8"), (dates, "M8")]:
        fitted = make(subject, name).fit(times.astype(f"{kind}[s]"), y)
        objects = [[cell] for cell in times["t"].to_numpy(f"{kind}[us]").tolist()]
        for X in (times.astype(f"{kind}[ns]"), pl.from_pandas(times), objects):
            require_alike(fitted.predict_proba(X), expected)
    in_utc = dates["t"].dt.tz_localize("UTC")
    in_kiribati = in_utc.dt.tz_convert(datetime.timezone(datetime.timedelta(hours=14)))
    zoned = make(subject, name).fit(in_utc.to_frame(), y)
    require_alike(zoned.predict_proba(in_kiribati.to_frame()), expected)
    for model, X in [(zoned, dates), (fitted, in_utc.to_frame())]:
        with pytest.raises(ValueError, match="zone"):
            model.predict(X)


@both
@estimator
@pytest.mark.clause("TABLE-5")
@pytest.mark.parametrize("bad", ["tall", np.inf, -np.inf])
def test_a_bad_cell_is_named_and_changes_nothing(subject, name, bad):
    columns, y = visitors()
    X = pd.DataFrame(columns)
    fitted = make(subject, name).fit(X, y)
    before = fitted.predict_proba(X)
    columns["reach"][77] = bad
    for call in (lambda X: fitted.fit(X, y), fitted.predict_proba):
        with pytest.raises(ValueError, match="reach") as refusal:
            call(pd.DataFrame(columns))
        assert re.search(r"\b77\b", str(refusal.value))
        assert str(bad) in str(refusal.value)
    with pytest.raises(ValueError, match=r"(?=.*outcome)(?=.*\b77\b)(?=.*nan)"):
        fitted.fit(X, pd.Series(np.where(np.arange(len(y)) == 77, np.nan, y), name="outcome"))
    np.testing.assert_array_equal(fitted.predict_proba(X), before)


@both
@estimator
@pytest.mark.clause("TABLE-7")
def test_named_columns_go_by_name(subject, name):
    columns, y = visitors()
    X = pd.DataFrame(columns)
    fitted = make(subject, name).fit(X, y)
    for queries in (X[X.columns[::-1]], X.assign(id=range(len(X))), X.to_dict("records")):
        require_alike(fitted.predict_proba(queries), fitted.predict_proba(X))
    with pytest.raises(ValueError, match="reach"):
        fitted.predict(X.drop(columns="reach"))


@both
@estimator
@pytest.mark.clause("TABLE-6")
def test_explanation_speaks_the_users_words(subject, name):
    columns, y = visitors()
    fitted = make(subject, name).fit(pd.DataFrame(columns), y)
    for town, left_out in [("Ayr", ["height"]), ("Oz", ["town", "height"])]:
        row = pd.DataFrame([[town, None, True, 2, 0.5]], columns=list(columns))
        why = fitted.explain(row, classes=(0, 1))
        assert list(why.left_out) == left_out
        assert f"town = {town}" in str(why)
        assert np.count_nonzero(why.contributions[:5]) == 5 - len(left_out)
        require_alike(
            1 / (1 + np.exp(-why.log_odds)),
            1 / (1 + np.divide(*fitted.predict_proba(row)[0, 1::-1])),
        )


# MixedNB


def require_estimates(subject, family):
    for case in representative("MixedNB"):
        X, y, _, _ = case.data
        fitted = case.train(subject.make("MixedNB", **case.parameters))
        bounds = tolerances_for(subject, "MixedNB", X, y, case.weights, **case.parameters)
        for j, estimates in bounds.estimates.items():
            for name, (value, bound) in (
                estimates.items() if fitted.distributions_[j] == family else ()
            ):
                got = getattr(fitted, name)
                require_within(name, got[j] if family == "categorical" else got[:, j], value, bound)
            assert fitted.distributions_[j] == bounds.model.distributions_[j]
            assert list(fitted.categories_[j]) == bounds.model.categories_[j]


@mixed
@pytest.mark.clause("MIX-2")
def test_categorical_columns(subject, model):
    require_estimates(subject, "categorical")


@mixed
@pytest.mark.clause("MIX-3")
def test_gaussian_columns(subject, model):
    require_estimates(subject, "gaussian")
    X, y = [[0.1, 1], [0.1, 3], [0.1, None], [0.1, 8]], [0, 0, 1, 2]
    fitted = subject.make(model).fit(X, y)  # the second column has mean 4 and variance 26 / 3
    require_within("theta_", fitted.theta_[:, 1], [2, 4, 8], 1e-6)
    require_within("var_", fitted.var_[:, 1], [(2 + 26 / 3) / 3, 26 / 3, 13 / 3], 1e-6)
    require_alike(fitted.predict_proba([[-9999, None]]), [[0.5, 0.25, 0.25]])


@mixed
@pytest.mark.clause("MIX-4")
def test_poisson_columns(subject, model):
    require_estimates(subject, "poisson")
    fitted = subject.make(model, distributions="poisson").fit([[0, 1], [0, 2], [0, 9]], [0, 0, 1])
    require_alike(fitted.predict_proba([[5, None]]), [[2 / 3, 1 / 3]])
    for call in (fitted.predict, lambda X: fitted.fit(X, [0])):
        with pytest.raises(ValueError, match=r"(?i)negative"):
            call([[0, -1]])


@mixed
@pytest.mark.clause("TABLE-1", "MIX-5")
def test_words_and_numbers_together(subject, model):
    columns, y = visitors()
    chosen, rows = {"distributions": {3: "poisson"}}, as_rows(columns)
    fitted = subject.make(model, **chosen).fit(rows, y)
    families = ["categorical", "gaussian", "categorical", "poisson", "gaussian"]
    assert list(fitted.distributions_) == families
    coded = np.array(
        [[{"A": 0, "B": 1, "C": 2, "D": 3}.get(str(r[0])[0]), *r[1:]] for r in rows], float
    )
    bounds = tolerances_for(subject, model, coded, y, distributions=dict(enumerate(families)))
    require_agreement(fitted, bounds, coded, rows)


def drifting_chunks():
    """As a CSV reader gives them: each chunk has the dtypes that suit its own cells."""
    columns, y = visitors()
    columns["town"][:60] = [None] * 30 + ["Ayr"] * 30
    columns["reach"][:30] = [None] * 30
    columns["member"][:30], columns["visits"][:30] = [True] * 30, [1, 2] * 15
    parts = [slice(first, first + 30) for first in range(0, len(y), 30)]
    frames = [pd.DataFrame({name: cells[p] for name, cells in columns.items()}) for p in parts]
    frames[0] = frames[0].astype({"town": float, "reach": float})
    return pd.DataFrame(columns), y, list(zip(frames, (y[p] for p in parts), strict=True))


@mixed
@estimator
@pytest.mark.clause("MIX-6")
def test_chunks_may_drift(subject, model):
    (X, y, chunks), chosen = drifting_chunks(), {"distributions": {"visits": "categorical"}}
    expected = subject.make(model, **chosen).fit(X, y).predict_proba(X)
    for order in (chunks, chunks[::-1]):
        fitted = subject.make(model, **chosen)
        for chunk, labels in order:
            fitted.partial_fit(chunk, labels, classes=[0, 1, 2])
        require_alike(fitted.predict_proba(X), expected)


@mixed
@pytest.mark.needs("merge")
@pytest.mark.clause("MIX-6")
def test_shards_may_differ(subject, model):
    X, y, chunks = drifting_chunks()
    merged = subject.module.merge(subject.make(model).fit(*chunk) for chunk in chunks)
    require_alike(merged.predict_proba(X), subject.make(model).fit(X, y).predict_proba(X))


@mixed
@pytest.mark.clause("MIX-7")
def test_a_far_cell_leaves_the_others_to_decide(subject, model):
    X, y = [[0, 1, "a"], [1, 2, "a"], [0, 3, "b"], [1, 5, "a"]], [0, 0, 1, 1]
    fitted = subject.make(model).fit(X, y)
    expected = fitted.predict_proba([[None, 2.5, "b"], [None, None, None]])
    require_alike(fitted.predict_proba([[1e12, 2.5, "b"], [-1e12, None, None]]), expected)


@mixed
@pytest.mark.clause("EX-4")
def test_the_weather_table(subject, model):
    table = np.array([day.split() for day in WEATHER.split(",")])
    fitted = subject.make(model, alpha=1e-9).fit(table[:, :4], table[:, 4])
    days = [["sunny", "cool", "high", "windy"], [None, "cool", "high", "windy"]]
    require_within("P(no)", fitted.predict_proba(days)[:, 0], [0.795, 0.590], 5e-4)
