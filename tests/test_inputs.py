"""Corners of input conversion that the specification leaves to us."""

import datetime

import narwhals
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from benchmarks.timing import peak_bytes
from mojolearn import CategoricalNB, GaussianNB, MultinomialNB, merge, set_num_threads

X = np.eye(3)


@pytest.mark.parametrize("hold", [list, lambda y: np.array(y, dtype=object)])
def test_large_integer_labels_are_never_rounded(hold):
    labels = [1, 2**63 + 1, 2**63 + 2]
    assert MultinomialNB().fit(X, hold(labels)).predict(X).tolist() == labels
    for unfit in ([-1, 2**63 + 1, 2], [0.0, 2**53 + 1, 2**53], [1, 2, 2**70]):
        with pytest.raises(ValueError, match="64-bit"):
            MultinomialNB().fit(X, hold(unfit))


def test_rare_lowest_label_is_not_missed_by_sampling():
    y = np.where(np.arange(5000) == 1, -3, 4)
    for labels in (y, y * 10**6, y.astype(str)):
        assert MultinomialNB().fit(np.ones((5000, 1)), labels).class_count_.tolist() == [1, 4999]


def test_labels_of_many_rows_are_encoded_by_several_threads():
    set_num_threads(3)
    y = np.arange(600_000) % 3
    for last in (7, 10**6):  # inside the direct table, and outside
        y[-1] = last
        counts = MultinomialNB().fit(np.ones((len(y), 1)), y).class_count_
        assert counts.tolist() == [200_000, 200_000, 199_999, 1]


def test_dates_are_equal_in_any_unit():
    days = np.array(["2020-01-01", "2020-01-02", "2020-01-03"], "M8[D]")
    model = MultinomialNB().fit(X, days.astype("M8[ns]")).partial_fit(X, days, classes=days)
    assert model.score(X, days) == 1
    assert str(model.explain(X[0], classes=days[1:])).startswith("2020-01-02")
    assert list(model.top_features(1)) == list(days)
    with pytest.raises(ValueError, match="kinds of label"):
        merge([model, MultinomialNB().fit(X, [0, 1, 2])])
    with pytest.raises(ValueError, match="Mix of label types"):
        model.score(X, [b"a", b"b", b"c"])


def test_narrow_duplicates_do_not_wrap_around():
    ones, zeros = np.ones(300, np.uint8), np.zeros(300, np.int32)
    coo = sparse.coo_array((ones, (zeros, zeros)), shape=(1, 2))
    csr = sparse.csr_array((ones, zeros, [0, 300]), shape=(1, 2))
    for matrix in (coo, csr):
        assert MultinomialNB().fit(matrix, [0]).feature_count_.tolist() == [[300, 0]]


def test_unusual_bad_values_get_a_clear_error():
    lil = sparse.lil_array(X)
    lil.rows[0][0] = 2**40
    with np.errstate(over="ignore"):
        beyond_float64 = np.full((3, 3), 1e300, np.longdouble) ** 2
    with_na = pd.DataFrame(X).astype(pd.SparseDtype(float, 0))
    with_na[1] = pd.arrays.SparseArray([1.0, pd.NA, 2.0], dtype=pd.SparseDtype(float, pd.NA))
    for bad, message in [(lil, "broken"), (beyond_float64, "infinity"), (with_na, "NaN")]:
        with pytest.raises(ValueError, match=message):
            GaussianNB().fit(bad, [0, 1, 2])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("number", [1, 1.5])
@pytest.mark.parametrize("value", ["red", datetime.date(2020, 1, 1), datetime.datetime(2020, 1, 1)])
def test_column_that_is_not_numeric_is_located(frame, number, value):
    with pytest.raises((TypeError, ValueError), match="row 0, column 1, which is not a number"):
        GaussianNB().fit(frame({"a": [number] * 2, "b": [value] * 2}), [0, 1])


@pytest.mark.parametrize("row", [0, 2])
def test_missing_label_or_weight_is_located(row):
    present = np.arange(3) != row
    with pytest.raises(ValueError, match=f"y has nan at row {row}"):
        GaussianNB().fit(X, pd.Series(["a", "b", "c"]).where(present))
    with pytest.raises(ValueError, match=f"has nan at row {row}"):
        GaussianNB().fit(X, [0, 1, 2], pd.Series([True] * 3, dtype="boolean").where(present))


def test_arrow_table_is_not_boxed_to_find_its_names():
    values, y = np.random.default_rng(0).random((20_000, 4)), np.arange(20_000) % 2
    table = pa.table(dict(zip("abcd", values.T, strict=True)))
    model = GaussianNB().fit(table, y)
    np.testing.assert_array_equal(model.predict(table), GaussianNB().fit(values, y).predict(values))
    assert peak_bytes(lambda: model.predict(table)) < 2 * values.nbytes
    with pytest.raises(ValueError, match="same order"):
        model.predict(table.select([*"bacd"]))


@pytest.mark.parametrize("native", [pd.DataFrame, pl.DataFrame, pa.table])
def test_narwhals_frame_is_read_as_the_frame_inside_it(kind, native):
    values, y = np.arange(40).reshape(20, 2) % 3, np.arange(20) % 3
    frame = narwhals.from_native(native({"a": values[:, 0], "b": values[:, 1]}))
    model = kind().fit(frame, y)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    expected = kind().fit(values, y).predict_proba(values)
    np.testing.assert_allclose(model.predict_proba(frame), expected, atol=1e-4)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.select("b", "a"))


@pytest.mark.parametrize("form", [sparse.csc_array, sparse.csr_array, sparse.coo_array])
@pytest.mark.parametrize("dtype", [np.float16, np.longdouble])
def test_sparse_floats_that_no_kernel_reads_give_the_dense_result(kind, form, dtype):
    values, y = np.arange(60.0).reshape(20, 3) % 4, np.arange(20) % 3
    given = form(values)
    given.data = given.data.astype(dtype)
    expected = kind().fit(values, y).predict_proba(values)
    np.testing.assert_allclose(kind().fit(given, y).predict_proba(given), expected, atol=1e-4)


@pytest.mark.parametrize(("width", "code"), [(2**26 + 1, 1), (2**22, 2**26)])
def test_too_many_categories_are_refused_without_visiting_every_zero(width, code):
    """Reading these 100,000 rows in full would take hours."""
    X = sparse.eye_array(100_000, width, format="csr") * code
    with pytest.raises(ValueError, match="limit is 67,108,864"):
        CategoricalNB().fit(X, np.arange(100_000) % 2)


def test_merge_takes_a_step_for_each_label_and_not_for_each_pair(kind):
    class Label(str):
        n_hashes = 0

        def __hash__(self):
            Label.n_hashes += 1
            return super().__hash__()

    labels = np.array([Label(i) for i in range(200)], dtype=object)
    shards = [kind().fit([[i]], labels[i : i + 1]) for i in range(200)]
    Label.n_hashes = 0
    assert len(merge(shards).classes_) == 200
    assert 200 <= Label.n_hashes < 20 * 200
