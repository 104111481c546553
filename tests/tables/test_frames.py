"""Each library's frames and dtypes."""

import datetime
import io
import tracemalloc
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import mojolearn
import mojolearn.dask
import reference
from mojolearn import MixedNB
from tests.tables.orders import assert_alike, orders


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
    with pytest.raises(ValueError, match=r"'old' at row 2, column 'age'.*na_values"):
        model.predict(pd.read_csv(io.StringIO("age\n31\n44.5\nold\n")))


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


@pytest.mark.parametrize("decimal", [pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256])
def test_arrows_decimals_are_numbers(kind, decimal):
    X, y = orders()
    prices = [None if p != p else Decimal(f"{p:.2f}") for p in X["price"]]
    table = pa.table({"price": pa.array(prices, decimal(9, 2))})
    expected = kind().fit(X[["price"]], y).predict_proba(X[["price"]])
    for form in (
        table,
        table.to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame({"price": prices}),
    ):
        np.testing.assert_allclose(kind().fit(form, y).predict_proba(form), expected, atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrap", [pa.table, nw.from_native, lambda X: nw.from_native(pa.table(X))])
def test_what_polars_hands_to_other_libraries(kind, wrap):
    X, y = orders()
    X["at"] = pd.date_range("2024", periods=len(y), tz="Asia/Tokyo")
    other = wrap(pl.from_pandas(X).with_columns(coded=pl.col("shop").cast(pl.Categorical)))
    X["coded"] = X["shop"]
    expected = kind().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(kind().fit(other, y).predict_proba(other), expected, atol=1e-6)


def test_polars_shared_categories_do_not_grow(kind):
    shared = pl.Series(["a"], dtype=pl.Categorical).dtype.categories
    X, before = pl.DataFrame({"id": [f"user-{i}" for i in range(20_000)]}), len(shared.to_series())
    kind().fit(X, X["id"].str.tail(1)).predict(X)
    assert len(shared.to_series()) == before


@pytest.mark.parametrize("dtype", [float, bool])
def test_sparse_queries_take_little_memory_and_give_the_dense_bits(kind, dtype, identical):
    X = sparse.random_array((3000, 4000), density=0.003, format="csr", rng=0).astype(dtype)
    model = kind().fit(X[:300], np.arange(300) % 2)
    expected = model.predict_proba(X[:500].toarray())
    model.predict_proba(X[:500])  # compiling takes memory too
    tracemalloc.start()
    try:
        found = model.predict_proba(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 3000 * 4000 / 4
    np.testing.assert_array_equal(found[:500], expected)
