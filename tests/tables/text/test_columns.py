"""Text as a kind of column, through both estimators."""

import copy
import hashlib
import pickle
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import mojolearn
import reference
from conformance.hashes import scrambled
from mojolearn import MixedNB, words_of
from tests.tables.text.corpus import corpus

TEXTS, LABELS = corpus(240)
QUERIES = [*corpus(60, n_words=600, seed=1)[0], "", None, "unknown words only"]


def tickets(texts):
    n = len(texts)
    colours = [["red", "blue", None][len(text or "") % 3] for text in texts]
    columns = {"body": texts, "colour": colours, "size": np.arange(n) % 7.0, "title": texts[::-1]}
    return pd.DataFrame(columns)


def rows(frame):
    return frame.to_numpy(object, na_value=None)


@pytest.mark.parametrize("weights", [None, np.arange(240) % 3 * 0.7])
@pytest.mark.parametrize("form", [list, lambda texts: rows(tickets(texts))], ids=["list", "table"])
def test_it_answers_as_the_reference(kind, form, weights):
    ours, theirs = kind(), getattr(reference, kind.__name__)()
    for model in (ours, theirs):
        model.fit(form(TEXTS), LABELS, weights)
    tolerance = 1e-10 if kind is MixedNB else 2e-3  # two optimisers stop near one minimum
    expected = theirs.predict_proba(form(QUERIES))
    np.testing.assert_allclose(ours.predict_proba(form(QUERIES)), expected, atol=tolerance)
    assert ours.categories_[0].tolist() == theirs.categories_[0]


def test_mixed_is_count_vectorizer_with_multinomial():
    ours = MixedNB(alpha=0.3).fit(TEXTS, LABELS)
    steps = CountVectorizer(analyzer=words_of), naive_bayes.MultinomialNB(alpha=0.3)
    counts = make_pipeline(*steps).fit(TEXTS, LABELS)[0].transform(QUERIES[:-2])
    expected = steps[1].predict_joint_log_proba(counts)
    np.testing.assert_allclose(ours.predict_joint_log_proba(QUERIES[:-2]), expected)
    np.testing.assert_allclose(ours.feature_log_prob_[0], steps[1].feature_log_prob_)
    matrices = mojolearn.MultinomialNB(alpha=0.3).fit(steps[0].transform(TEXTS), LABELS)
    top = matrices.top_features(5, steps[0].get_feature_names_out())
    for label, words in ours.top_features(5).items():
        assert dict(words) == pytest.approx(dict(top[label]))


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        pd.Series,
        pl.Series,
        pa.array,
        lambda texts: pa.chunked_array([texts]),
        lambda texts: np.array(texts, object),
        lambda texts: np.array([text or "" for text in texts]),
        lambda texts: pd.Series(texts, dtype="string"),
        lambda texts: [[text] for text in texts],
        lambda texts: [{"body": text} for text in texts],
        lambda texts: pd.DataFrame({"body": texts}),
        lambda texts: pl.DataFrame({"body": texts}),
        lambda texts: pa.table({"body": texts}),
    ],
)
def test_every_container_gives_the_same_model(kind, form):
    texts = [None, *TEXTS[1:]]
    expected, model = kind().fit(texts, LABELS), kind().fit(form(texts), LABELS)
    for queries in (QUERIES, QUERIES[:3]):
        for given in (form(queries), queries):
            np.testing.assert_array_equal(
                model.predict_proba(given), expected.predict_proba(queries)
            )


def test_a_message_that_was_read_as_a_number_is_its_digits(kind):
    model = kind().fit(["42 a", "7 b"], [0, 1])
    expected = model.predict_proba(["42", "7", "a"])
    np.testing.assert_array_equal(model.predict_proba([42, 7.0, "a"]), expected)


def test_unknown_words_change_nothing(kind):
    model = kind().fit(TEXTS, LABELS)
    priors = np.tile(np.bincount(LABELS) / len(LABELS), (4, 1))
    np.testing.assert_allclose(model.predict_proba([None, "", "?!", "qqq babaq zzz."]), priors)
    padded = [f"qqq {text.replace(' ', ' zzz ')} xxx" for text in TEXTS]
    np.testing.assert_array_equal(model.predict_proba(padded), model.predict_proba(TEXTS))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (TEXTS, "text"),
        (TEXTS[:4], "text"),
        ([f"{text} and so on" for text in TEXTS[:30]] * 9, "text"),
        ([f"这家餐厅的菜非常好吃{chr(0x4E00 + k)}" for k in range(50)], "text"),
        (["Some college but no degree", "Less than high school", "A degree"] * 9, "categorical"),
        ([f"Home and garden {text}" for text in "abcdefghijklmnopqrstuvwxyz"] * 9, "categorical"),
        ([str(uuid.UUID(int=7**40 * k % 2**128)) for k in range(50)], "categorical"),
        ([f"DE89 3704 {k:04} 0532 AB{k}" for k in range(50)], "categorical"),
        ([f"https://example.org/a/long/path-to/{chr(97 + k)}" for k in range(26)], "categorical"),
        ([f"Ann {chr(65 + k)}ee" for k in range(26)], "categorical"),
        (["北京市", "上海市", "广州市", "深圳市"], "categorical"),
    ],
)
def test_text_is_told_from_categories_and_identifiers(kind, values, expected):
    X, y = [[value] for value in values], np.arange(len(values)) % 2
    assert kind().fit(X, y).distributions_ == [expected]
    assert reference.MixedNB().fit(X, y).distributions_ == [expected]
    other = {"text": "categorical", "categorical": "text"}[expected]
    assert kind(distributions=other).fit(X, y).distributions_ == [other]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("one text", "in a list"),
        (["a", b"b"], "row 1.*Decode"),
        ([b"a", b"b"], "row 0.*Decode"),
        (["a", ["b"]], "row 1"),
        (["a", "b" * 50_000_001], "row 1.*50,000,001 characters"),
    ],
    ids=["bare", "bytes", "all bytes", "list", "long"],
)
def test_bad_text_is_refused_with_its_cause(kind, X, message):
    for call in (lambda X: kind().fit(X, [0, 1]), kind().fit(["a", "b"], [0, 1]).predict):
        with pytest.raises((TypeError, ValueError), match=message):
            call(X)


@pytest.mark.parametrize("form", [list, tickets])
def test_explanations_name_words_that_add_up(kind, form):
    model, X = kind().fit(form(TEXTS), LABELS), form(QUERIES)
    found = model.contributions(X, classes=[2, 0])
    logs = model.predict_log_proba(X)
    np.testing.assert_allclose(found.log_odds, logs[:, 2] - logs[:, 0], atol=1e-9)
    np.testing.assert_allclose(found.words.sum(axis=1), found.terms @ found.is_text, atol=1e-12)
    one = model.explain(QUERIES[5] if form is list else X.iloc[5], classes=[2, 0])
    assert one.log_odds == pytest.approx(found.log_odds[5])
    known, prefix = set(model.categories_[0]), "" if form is list else "body: "
    expected = {prefix + word for word in words_of(QUERIES[5]) if word in known}
    assert expected and expected <= {name for name, _ in one.strongest(99)}  # noqa: PT018
    assert next(iter(found[-1].left_out.values())) == "unknown words"
    assert "left out: unknown words" in repr(found[-1])


def test_words_stay_text_in_a_page(kind):
    model = kind().fit(["<b> a", "& b"], [0, 1])
    assert "<td>&lt;</td>" in model.explain("<b>")._repr_html_()
    assert "4 words" in model._repr_html_()


def test_top_features_need_one_text_column(kind):
    model = kind().fit(tickets(TEXTS), LABELS)
    assert model.top_features(3, "title") == model.top_features(3, -1) != model.top_features(3, 0)
    for column in (None, "size"):
        with pytest.raises(ValueError, match=r"\['body', 'title'\]"):
            model.top_features(3, column)


@pytest.mark.parametrize("texts", [["", None], ["one", "two"], ["same", "same"]])
def test_too_little_text_to_weigh_is_no_error(kind, texts):
    model = kind(distributions={0: "text"}).fit([[texts[0], 1.0], [texts[1], 2.0]], [0, 1])
    assert np.isfinite(copy.deepcopy(model).predict_proba([["one same", None]])).all()
    np.testing.assert_allclose(kind().fit(texts, [0, 1]).predict_proba(["other"]), 0.5)


def test_a_stored_model_answers_alike_in_a_new_process(kind, python, tmp_path):
    with mojolearn.using_numeric_mode("identical"):
        model = kind().fit(tickets(TEXTS), LABELS)
    (tmp_path / "stored").write_bytes(pickle.dumps((model, X := tickets(QUERIES))))
    script = f"""
    import pickle
    model, X = pickle.load(open({str(tmp_path / "stored")!r}, "rb"))
    print(model.predict_proba(X).tobytes().hex())
    """
    assert python(script).strip() == model.predict_proba(X).tobytes().hex()


@pytest.mark.parametrize(
    ("name", "expected"), [("MixedNB", "9fc2d68d1bba5079"), ("WeightedNB", "bc10cd04312ba189")]
)
def test_identical_mode_has_the_same_bits_on_every_cpu(name, expected):
    """The texts come from integer arithmetic, which no library's version can change."""
    y, draws = scrambled(900, 1) % 5, scrambled(900 * 12, 2).reshape(900, 12)
    numbers = draws % (20 + draws // 1000 % 300) + 9 * y[:, None] * (draws % 3 == 0)
    X = [" ".join(f"é{k}x" for k in row) for row in numbers.tolist()]
    with mojolearn.using_numeric_mode("identical"):
        model = getattr(mojolearn, name)().fit(X, y, scrambled(900, 3) / 777_777)
    outputs = model.predict_proba(X).tobytes() + model.contributions(X).words.data.tobytes()
    assert hashlib.sha256(outputs).hexdigest()[:16] == expected
