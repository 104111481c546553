"""MixedNB and WeightedNB beyond the specification: files, odd columns, views, storage, Dask."""

import copy
import datetime
import io
import json
import pickle
import tracemalloc
import warnings
from decimal import Decimal
from pathlib import Path

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import skops.io
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import mojolearn
import mojolearn.dask
import reference
from mojolearn import MixedNB, WeightedNB

STORED = Path(__file__).parent / "stored" / "format-1"


@pytest.fixture(params=[MixedNB, WeightedNB])
def kind(request):
    return request.param


def orders(n=200, n_classes=3):
    rng = np.random.default_rng(n)
    y = rng.integers(0, n_classes, n)
    X = pd.DataFrame(
        {
            "shop": np.array(["east", "north", "south", "west"])[(y + rng.integers(0, 2, n)) % 4],
            "price": np.exp(rng.normal(size=n) + y % 3).round(2),
            "items": rng.poisson(2 + y % 3),
            "gift": rng.random(n) < 0.2 + 0.2 * (y % 3),
        }
    )
    X.loc[rng.random(n) < 0.1, "shop"] = X.loc[rng.random(n) < 0.1, "price"] = None
    return X, y


def assert_alike(first, second, X):
    np.testing.assert_allclose(first.predict_proba(X), second.predict_proba(X), atol=1e-6)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass(kind):
    results = check_estimator(kind(), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 45


def test_search_over_a_pipeline(kind):
    X, y = orders()
    steps = make_pipeline(FunctionTransformer(), kind())
    functions = [lambda X: X[["gift"]], lambda X: X]
    search = GridSearchCV(steps, {"functiontransformer__func": functions}, cv=3).fit(X, y)
    assert search.best_index_ == 1


# Reading


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_csv_file_gives_the_frames_model(kind, read):
    X, y = orders()
    assert_alike(kind().fit(read(io.StringIO(X.to_csv(index=False))), y), kind().fit(X, y), X)


@pytest.mark.parametrize("n_classes", [2, 9])
def test_chunks_of_rows_give_the_bits_of_single_rows(kind, identical, n_classes):
    few, y = orders(300, n_classes)
    model = (kind(distributions={"items": "poisson"}) if kind is MixedNB else kind()).fit(few, y)
    expected = np.vstack([model.predict_proba(few[i : i + 1]) for i in range(300)])
    many = pd.concat([few] * 1400)
    for X in (many, pl.from_pandas(many), pa.Table.from_pandas(many, preserve_index=False)):
        np.testing.assert_array_equal(model.predict_proba(X), np.tile(expected, (1400, 1)))
    many.iloc[400_123, 1] = 1e999
    with pytest.raises(ValueError, match="inf at row 400123, column 'price'"):
        model.predict(many)


@pytest.mark.parametrize("n_classes", [2, 9])
def test_many_rows_agree_with_the_reference(kind, n_classes):
    X, y = orders(1100, n_classes)
    expected = getattr(reference, kind.__name__)().fit(X, y).predict_proba(X[:200])
    np.testing.assert_allclose(kind().fit(X, y).predict_proba(X[:200]), expected, atol=1e-3)


ODD_COLUMNS = {
    "decimals": lambda x: pd.DataFrame({"x": [Decimal(int(v)) for v in x]}),
    "arrow_decimals": lambda x: pa.table({"x": [Decimal(int(v)) for v in x]}),
    "polars_decimals": lambda x: pl.DataFrame({"x": [Decimal(int(v)) for v in x]}),
    "pandas_sparse": lambda x: pd.DataFrame({"x": pd.arrays.SparseArray(x)}),
    "float16": lambda x: pd.DataFrame({"x": x.astype(np.float16)}),
    "dates": lambda x: pl.DataFrame({"x": [datetime.date(2024, 1, 1 + v) for v in x]}),
    "arrow_dates": lambda x: pa.table({"x": [datetime.date(2024, 1, 1 + v) for v in x]}),
    "pandas_dates": lambda x: pd.DataFrame({"x": [datetime.date(2024, 1, 1 + v) for v in x]}),
    "arrow_durations": lambda x: pa.table({"x": x.astype("m8[ms]")}),
    "intervals": lambda x: pd.DataFrame({"x": pd.cut(x, np.arange(-1, 9))}),
    "periods": lambda x: pd.DataFrame({"x": pd.PeriodIndex.from_ordinals(x, freq="M")}),
    "polars_enum": lambda x: pl.DataFrame({"x": x.astype(str)}, {"x": pl.Enum(list("876543210"))}),
    "polars_categorical": lambda x: pl.DataFrame({"x": x.astype(str)}, {"x": pl.Categorical}),
    "arrow_dictionary": lambda x: pa.table(
        {"x": pa.chunked_array([pa.array(part).dictionary_encode() for part in np.split(x, 2)])}
    ),
    "huge_ids": lambda x: pd.DataFrame({"x": pd.Categorical(2**62 + x)}),
    "bytes": lambda x: x.astype("S1")[:, None],
}


@pytest.mark.parametrize("column", ODD_COLUMNS)
def test_odd_dtypes_give_the_plain_model(kind, column):
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    x = rng.integers(0, 5, 120) + 2 * y
    X, is_numeric = ODD_COLUMNS[column](x), list(ODD_COLUMNS).index(column) < 9
    plain = (x if is_numeric else x.astype(str))[:, None]
    model, expected = kind().fit(X, y), kind().fit(plain, y).predict_proba(plain)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-4)
    np.testing.assert_allclose(model.predict_proba(X[:3]), expected[:3], atol=1e-4)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_missing_time_is_left_out(kind, table):
    days = [None if i % 5 == 0 else i % 7 + 3 * (i % 2) for i in range(60)]
    dates = [day if day is None else datetime.datetime(2024, 1, 1 + day) for day in days]
    spans = [day if day is None else datetime.timedelta(day) for day in days]
    X, plain, y = (
        table({"date": dates, "span": spans}),
        list(zip(days, days, strict=True)),
        [0, 1] * 30,
    )
    expected = kind().fit(plain, y).predict_proba(plain)
    np.testing.assert_allclose(kind().fit(X, y).predict_proba(X), expected, atol=1e-6)


def test_a_category_is_known_in_each_spelling_that_csv_chunks_give():
    text = (
        "doors,sold,y\n" + "2,True,a\n4,False,b\n" * 2 + "2,True,a\n4,,b\n5+,maybe,b\n4,False,a\n"
    )
    whole = pd.read_csv(io.StringIO(text))
    expected = MixedNB().fit(whole[["doors", "sold"]], whole["y"])
    chunks = list(pd.read_csv(io.StringIO(text), chunksize=4))
    for order in (chunks, chunks[::-1]):
        model = MixedNB(distributions="categorical")
        for chunk in order:
            model.partial_fit(chunk[["doors", "sold"]], chunk["y"], classes=["a", "b"])
        assert [len(categories) for categories in model.categories_] == [3, 3]
        for chunk in chunks:
            assert_alike(model, expected, chunk[["doors", "sold"]])


def test_only_the_stray_word_of_a_text_column_is_blamed(kind):
    model = kind().fit(pd.DataFrame({"age": [20, 30, 40, 50]}), [0, 0, 1, 1])
    with pytest.raises(ValueError, match=r"'\?' at row 2, column 'age'.*na_values"):
        model.predict(pd.read_csv(io.StringIO("age\n31\n44.5\n?\n")))


@pytest.mark.parametrize(
    ("spelling", "warns"), [("{}.5", "?"), ("{},5", "0,5"), ("0{}", None), ("no. {}", None)]
)
def test_numbers_read_as_text_are_pointed_out(kind, spelling, warns):
    cells = [spelling.format(i) for i in range(40)] + ["?"] * (warns == "?")
    with warnings.catch_warnings(record=True, action="always") as caught:
        kind().fit(pd.DataFrame({"x": cells}), np.arange(len(cells)) % 2)
    assert [f"such as '{warns}'" in str(each.message) for each in caught] == [True] * bool(warns)


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (pd.DataFrame({"tags": [["a"], ["b"]]}), TypeError, "row 0, column 'tags'"),
        (pl.DataFrame({"tags": [["a"], ["b"]]}), TypeError, "row 0, column 'tags'"),
        (pd.DataFrame({"z": [1j, 2j]}), TypeError, "row 0, column 'z'"),
        (pl.LazyFrame({"x": [1, 2]}), TypeError, "Collect"),
        (pd.DataFrame({"x": [1, 1e200]}), ValueError, r"1e\+200 at row 1, column 'x'.*too large"),
        ([[1], [10**400]], ValueError, "row 1, column 0"),
        ([[1], [datetime.date(2024, 1, 1)]], ValueError, "row 1, column 0.*holds numbers"),
        ([[1, 2], [3]], ValueError, "2D"),
    ],
)
def test_what_is_no_table_is_refused(kind, X, error, message):
    with pytest.raises(error, match=message):
        kind().fit(X, [0, 1])


@pytest.mark.parametrize(
    ("distributions", "message"),
    [
        ({"prize": "poisson"}, "'prize'.*named"),
        ({"items": "poisson", 2: "gaussian"}, "both"),
        ({"shop": "gaussian"}, "row 0, column 'shop'"),
    ],
)
def test_distributions_must_fit_the_table(distributions, message):
    with pytest.raises(ValueError, match=message):
        MixedNB(distributions=distributions).fit(*orders())


def test_a_column_too_narrow_for_float64_is_not_dropped_in_silence():
    X = pd.DataFrame({"p": [1e-200, 2e-200, 7e-200, 9e-200]})
    with pytest.raises(ValueError, match="'p' varies too little"):
        MixedNB().fit(X, [0, 0, 1, 1]).predict(X)


def test_a_number_that_is_a_name_and_another_position_is_refused():
    with pytest.raises(ValueError, match="position or the name"):
        MixedNB(distributions={1: "poisson"}).fit(pd.DataFrame({1: [1, 2], 2: [3, 4]}), [0, 1])


def test_distributions_stay_between_batches():
    model = MixedNB().fit(*orders()).set_params(distributions={"items": "poisson"})
    with pytest.raises(ValueError, match="distributions has changed"):
        model.partial_fit(*orders())


@pytest.mark.parametrize("series", [pd.Series, pl.Series, pd.Categorical])
def test_long_text_labels(kind, series):
    X, y = orders(12_000)
    labels = np.array(["c", "a", "b"], object)[y]
    assert_alike(kind().fit(X, series(labels.tolist())), kind().fit(X, labels), X)
    labels[1234] = None
    with pytest.raises(ValueError, match="row 1234"):
        kind().fit(X, series(labels.tolist()))


@pytest.mark.parametrize(
    ("classic", "cell"), [("GaussianNB", "a"), ("BernoulliNB", np.nan), ("CategoricalNB", -1)]
)
def test_the_classic_models_point_here(classic, cell):
    with pytest.raises(ValueError, match="MixedNB"):
        getattr(mojolearn, classic)().fit([[1], [cell]], [0, 1])


def test_memory_stays_a_part_of_the_frame(kind):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(200_000, 20))), rng.integers(0, 3, 200_000)
    kind().fit(X[:99], y[:99]).predict(X[:99])  # compiling is not counted
    tracemalloc.start()
    try:
        kind().fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.memory_usage().sum() * (0.5 if kind is MixedNB else 1)


# What the weights are for


def test_names_and_copies_earn_no_say():
    X, y = orders(2000)
    alone = WeightedNB().fit(X, y)
    crowded = X.assign(name=[f"n{i}" for i in range(2000)], **{f"p{i}": X["price"] for i in "123"})
    model = WeightedNB().fit(crowded, y)
    assert model.feature_weights_[4] == model.feature_importances_[4] == 0
    assert model.feature_importances_.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.predict_proba(crowded), alone.predict_proba(X), atol=0.02)


def test_the_scale_of_relative_weights_does_not_matter():
    (X, y), weights = orders(), np.linspace(0.1, 3, 200)
    for scale in (1e-200, 1e200):
        assert_alike(WeightedNB().fit(X, y, scale * weights), WeightedNB().fit(X, y, weights), X)


def test_a_table_with_nothing_to_learn_gives_the_priors(kind):
    model = kind().fit([[None, 5, "a"]] * 4, [0, 0, 0, 1])
    np.testing.assert_allclose(model.predict_proba([["x", 9, "b"]]), [[0.75, 0.25]])


# Views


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


# Storage and Dask


def test_format_1_opens_with_the_same_bits(kind):
    model = pickle.loads((STORED / f"{kind.__name__}.pickle").read_bytes())
    record = json.loads((STORED / "tables.json").read_text())
    X = pd.DataFrame(record["X"]).astype({"day": "datetime64[s]"})
    assert model.predict_proba(X).tolist() == record[kind.__name__]
    if kind is MixedNB:
        assert model.partial_fit(X, record["y"]).predict_proba(X).tolist() == record["after"]


def test_skops_round_trip(kind):
    X, y = orders()
    model = kind().fit(X, y)
    stored, trusted = skops.io.dumps(model), [f"{kind.__module__}.{kind.__name__}"]
    assert skops.io.get_untrusted_types(data=stored) == trusted
    assert_alike(skops.io.loads(stored, trusted=trusted), model, X)


def test_damaged_statistics_never_reach_a_kernel(kind):
    state = kind().fit(*orders()).__getstate__()
    for name, value in state["_fitted"]["statistics"].items():
        damaged = copy.deepcopy(state)
        damaged["_fitted"]["statistics"][name] = value[1:]
        with pytest.raises(ValueError, match="do not match"):
            kind().__setstate__(damaged)


def test_dask_on_a_frame_of_words():
    X, y = orders()
    X = X.sort_values("shop")  # so that partitions see different categories, or none
    frame, chosen = dd.from_pandas(X.assign(y=y).reset_index(drop=True), 15), {"items": "poisson"}
    model = mojolearn.dask.fit(MixedNB(distributions=chosen), frame, "y")
    assert_alike(model, MixedNB(distributions=chosen).fit(X, y), X)
    with pytest.raises(TypeError, match="all rows at once"):
        mojolearn.dask.fit(WeightedNB(), frame, "y")
    model = WeightedNB().fit(X, y)
    lazy = mojolearn.dask.predict(model, frame.drop(columns="y"))
    np.testing.assert_array_equal(lazy.compute(), model.predict(X))


def test_shards_that_disagree_on_a_column_are_not_merged():
    shards = [
        MixedNB().fit(pd.DataFrame({"doors": cells}), [0, 1]) for cells in ([2, 4], ["2", "5+"])
    ]
    with pytest.raises(ValueError, match="'doors' holds numbers and words"):
        mojolearn.merge(shards)


@pytest.mark.parametrize("table_kind", [MixedNB, WeightedNB])
def test_numbers_beside_na_give_one_model_whichever_library_reads_them(table_kind):
    rng = np.random.default_rng(0)
    lines = [f"{'NA' if i % 9 == 0 else round(rng.normal(i % 2), 2)},{i % 2}" for i in range(90)]
    text = "\n".join(["mass,label", *lines])
    plain, as_text = pd.read_csv(io.StringIO(text)), pl.read_csv(io.StringIO(text))
    assert as_text["mass"].dtype == pl.String
    expected = table_kind().fit(plain[["mass"]], plain["label"]).predict_proba(plain[["mass"]])
    model = table_kind().fit(as_text[["mass"]], as_text["label"])
    for rows in (slice(0, 90), slice(0, 3)):
        np.testing.assert_allclose(
            model.predict_proba(as_text[["mass"]][rows]), expected[rows], 1e-6
        )
    countries = pl.DataFrame({"country": ["NA", "ZA", "NA", "7"]})
    assert MixedNB().fit(countries, [0, 1, 0, 1]).distributions_ == ["categorical"]
