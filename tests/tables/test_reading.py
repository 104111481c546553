"""A table as `read_csv` loads it gives the clean table's model, or an error with the cause."""

import io
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mojolearn
import reference
from mojolearn import MixedNB
from tests.tables.orders import assert_alike, orders

rng = np.random.default_rng(0)
y = rng.integers(2, size=300)
amounts = (rng.normal(1500 + 600 * y, 400)).round(2)
times = pd.Timestamp("2024-01-05") + pd.to_timedelta(amounts.round() * 7, "h")
plans = np.where(rng.random(300) < 0.2 + 0.6 * y, "Caf\xe9", "Tea")
readers = pytest.mark.parametrize("library", [pd, pl])


def read(cells, library=pd):
    lines = (f'{i},"{cell}"' for i, cell in enumerate(cells))
    return library.read_csv(io.StringIO("\n".join(["row,cell", *lines])))[["cell"]]


def require_same_answers(kind, untidy, clean):
    """Whichever of the two it is trained on, in bulk and a row at a time."""
    expected = kind().fit(clean, y).predict_proba(clean)
    for training, queries in [(untidy, untidy), (untidy, clean), (clean, untidy)]:
        model = kind().fit(training, y)
        np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-6)
        np.testing.assert_allclose(model.predict_proba(queries[:2]), expected[:2], atol=1e-6)


@readers
@pytest.mark.parametrize(
    "mark", ["", "  ", "?", " - ", ".", "na", "N/A", "n.a.", "NAN", "Null", "None"]
)
@pytest.mark.parametrize(
    "values", [amounts, amounts.astype(int) // 500], ids=["fractions", "whole"]
)
def test_numerals_and_marks_are_numbers(kind, library, mark, values):
    gaps = np.arange(300) % 7 == 0
    untidy = read(np.where(gaps, mark, values.astype(str)), library)
    require_same_answers(kind, untidy, pd.DataFrame({"cell": np.where(gaps, np.nan, values)}))


@pytest.mark.parametrize(
    ("cells", "is_numeric"),
    [
        (["1", "2", "30"], False),
        (["02134", "00501", None], False),
        ([" 1", " 2", " 30"], True),
        (["1.5", "2", "3e1"], True),
        (["?", 1.5, 2], True),
        (["NA", "ZA", "7"], False),
        (["36 months", "60 months", "36 months"], False),
    ],
)
def test_the_kind_of_a_column_of_text(kind, cells, is_numeric):
    rows, labels = [[cell] for cell in cells] * 2, [0, 1, 0] * 2
    model, oracle = (each().fit(rows, labels) for each in (kind, getattr(reference, kind.__name__)))
    assert (model.distributions_ != ["categorical"]) == is_numeric
    np.testing.assert_allclose(model.predict_proba(rows), oracle.predict_proba(rows), atol=1e-3)


@readers
@pytest.mark.parametrize(
    ("spelling", "clean"),
    [
        (" %Y-%m-%d", times.normalize()),
        ("%Y-%m", times.to_period("M").to_timestamp()),
        ("%Y-%m-%d %H:%M", times),
        ("%Y-%m-%dT%H:%M:%S.000Z", times.tz_localize("UTC")),
        ("%Y-%m-%d %H:%M:%S+09:00", times.tz_localize("Asia/Tokyo")),
        ("%H:%M:%S", times - times.normalize()),
    ],
)
def test_iso_8601_text_is_time(kind, library, spelling, clean):
    untidy = read(["?", *times.strftime(spelling)[1:]], library)
    require_same_answers(kind, untidy, pd.DataFrame({"cell": clean.where(np.arange(300) > 0)}))


UNCLEAR = {
    **{
        spelling: [spelling.format(x) for x in amounts]
        for spelling in (
            *("{} kg", "{:.0f}mm", "{:.0f} m2", "{:.1f}%", "${:,.2f}", "US$ {:.0f}", "{:,.0f}"),
            *("EUR {:.2f}", "{:.0f}\xa0€", "({:.2f})", "\N{MINUS SIGN}{}", "<{:.0f}"),
        )
    },
    "decimal comma": [f"{x:,.2f}".translate(str.maketrans(",.", ".,")) for x in amounts],
    "spaces": [f"{x:,.2f}".replace(",", "\u202f") for x in amounts],
    "a second header": ["kg", *amounts[1:]],
    "a word for missing": np.where(y, "unknown", amounts.astype(str)),
    "a stray among dates": ["soon", *times[1:]],
    "times with and without a zone": ["2024-01-01T00:00Z", *times[1:]],
    **{
        spelling: times.strftime(spelling)
        for spelling in (
            *("%d/%m/%Y", "%m/%d/%y %I:%M %p", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y"),
            *("%a, %d %b %Y %H:%M", "%d%b%Y"),
        )
    },
}


@readers
@pytest.mark.parametrize("name", UNCLEAR)
def test_an_unclear_column_is_refused_until_the_user_settles_it(kind, library, name):
    X = read(UNCLEAR[name], library)
    with pytest.raises(ValueError, match=r"X has .+ at row \d+, column 'cell', but"):
        kind().fit(X, y)
    assert kind(distributions="categorical").fit(X, y).distributions_ == ["categorical"]
    declared = pd.DataFrame({"cell": pd.Categorical(UNCLEAR[name])})
    assert kind().fit(declared, y).distributions_ == ["categorical"]


@pytest.mark.parametrize("spelling", ["room {}", "c{}", "#{}", "{0}-{0}", "10.0.{0}.1", "SKU {}"])
def test_names_with_digits_are_categories(kind, spelling):
    X = read(spelling.format(i % 100) for i in range(300))
    assert kind().fit(X, y).distributions_ == ["categorical"]


@pytest.mark.parametrize("words", [["1.5", "2.5"], ["Some", "Many"]])
def test_chunks_of_marks_alone_wait_for_the_column_to_show_its_kind(words):
    X = pl.DataFrame({"cell": ["None"] * 100 + np.array(words)[y[100:]].tolist()})
    X[150, "cell"] = "None"
    chunks = [(X[i : i + 100], y[i : i + 100]) for i in (0, 100, 200)]
    streamed = MixedNB().partial_fit(*chunks[0], classes=[0, 1])
    assert streamed.distributions_ == [None]
    for chunk in chunks[1:]:
        streamed.partial_fit(*chunk)
    for model in (streamed, mojolearn.merge(MixedNB().fit(*chunk) for chunk in chunks)):
        assert_alike(model, MixedNB().fit(X, y), X)


# Categories


@readers
@pytest.mark.parametrize(
    "respell", [" {}".format, "{}\t".format, lambda s: s.replace("\xe9", "e\u0301"), str.upper]
)
def test_a_respelt_category_is_the_same(kind, library, respell):
    require_same_answers(kind, read(map(respell, plans), library), read(plans))


def test_a_blank_among_words_is_missing(kind):
    require_same_answers(kind, read([" "] * 30 + [*plans[30:]]), read([""] * 30 + [*plans[30:]]))


@pytest.mark.parametrize("n_lower", [1, 100])
def test_cases_that_training_saw_stay_apart_with_a_warning(kind, n_lower):
    cells = np.where(np.arange(300) < n_lower, "aa", np.where(y, "Aa", "Bb"))
    with pytest.warns(UserWarning, match="'cell' has both 'Aa' and 'aa'"):
        model = kind().fit(read(cells), y)
    unclear, missing = model.predict_proba([{"cell": "AA"}, {"cell": None}])
    assert model.categories_[0].tolist() == ["Aa", "Bb", "aa"]
    np.testing.assert_array_equal(unclear, missing)


def test_a_code_is_known_without_its_leading_zero(kind):
    codes = ["K1A 0B1", *np.where(y, "02134", "00501")[1:]]
    model = kind().fit(read(codes), y)
    expected = model.predict_proba(read(codes))[1:]
    for X in (read(codes[1:]), read(codes[1:]).astype(float), read(codes[1:]).astype(str)):
        np.testing.assert_array_equal(model.predict_proba(X), expected)


@pytest.mark.parametrize("code", [np.float64(2**53), np.float32(2**24)])
def test_a_float_that_has_lost_digits_is_no_category(kind, code):
    X = pd.DataFrame({"cell": np.full(300, code)})
    with pytest.raises(ValueError, match=r"column 'cell'.*lost"):
        kind(distributions="categorical").fit(X, y)
    assert kind(distributions="categorical").fit(X / 2, y).distributions_ == ["categorical"]


def test_a_column_of_nothing_but_strangers_is_pointed_out(kind):
    X = pd.DataFrame({"plan": plans, "id": [f"c{i // 2}" for i in range(300)]})
    model = kind().fit(X, y)
    with pytest.warns(UserWarning, match="'plan'.*'P1'.*Tea"):
        model.predict(X.assign(plan="P1"))
    with warnings.catch_warnings(action="error"):
        for usual in (X.assign(id="new"), X.assign(plan=None), X.assign(plan="P1")[:9]):
            model.predict(usual)


# Columns, rows and labels


@pytest.mark.parametrize("names", [list("abcd"), [2021, 2022, 2023, 2024], [0, 1, 2, 3]])
def test_columns_go_by_name(kind, names):
    X, labels = orders()
    X.columns = names
    model = kind().fit(X, labels)
    expected, shuffled = model.predict_proba(X), X[names[::-1]].assign(more=[[1]] * len(X))
    spaced = shuffled.rename(columns=" {}".format)
    for form in (shuffled, shuffled.to_dict("records"), spaced, pl.from_pandas(spaced)):
        np.testing.assert_allclose(model.predict_proba(form), expected, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(dict(X.iloc[0])), expected[:1], atol=1e-6)
    with pytest.raises(ValueError, match=f"lacks the columns .'{names[1]}'"):
        model.predict(shuffled.drop(columns=names[1]))
    with pytest.raises(ValueError, match="more than one"):
        model.predict(X[[*names, names[0]]])


def test_a_list_of_dicts_is_a_table_whose_absent_keys_are_missing(kind):
    X, labels = orders()
    rows = [dict(row.dropna()) for _, row in X.iterrows()]
    assert_alike(kind().fit(rows, labels), kind().fit(X, labels), X)
    with pytest.raises(ValueError, match="no column names"):
        kind().fit(X.to_numpy(), labels).predict(rows)


@readers
@pytest.mark.parametrize("row", [",,,,", " , , , , "])
@pytest.mark.parametrize("names", [["no", "yes", "maybe"], [0, 1, 2]])
def test_training_skips_a_row_with_no_label_and_no_value(kind, library, row, names):
    X, codes = orders()
    text = X.assign(y=np.array(names)[codes]).to_csv(index=False)
    if isinstance(names[0], int):
        row = row.rstrip(" ")
    padded = library.read_csv(io.StringIO(text.replace("\n", f"\n{row}\n", 2) + row))
    model = kind().fit(padded[list(X)], padded["y"])
    assert model.classes_.tolist() == sorted(names)
    assert_alike(model, kind().fit(X, np.array(names)[codes]), X)
    unlabelled = library.read_csv(io.StringIO(f"{text}east,,,,\n"))
    with pytest.raises(ValueError, match="row 200"):
        kind().fit(unlabelled[list(X)], unlabelled["y"])


def test_labels_that_differ_only_by_spaces_are_refused(kind):
    X, labels = read(plans), np.where(y, "ill", "well")
    with pytest.raises(ValueError, match="'ill' and 'ill '"):
        kind().fit(X, ["ill ", *labels[1:]])
    with pytest.raises(ValueError, match="differ only in spaces"):
        kind().fit(X, labels).score(X, [f" {label}" for label in labels])
    with pytest.raises(ValueError, match="differ only in spaces"):
        kind().fit(X, ["very ill", "very  ill", *labels[2:]])
