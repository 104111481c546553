"""Raw text as a kind of column, in `MixedNB` and `WeightedNB`."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

from conformance.judging.comparison import require_within
from conformance.oracle import reference

pytestmark = pytest.mark.needs("words_of", "MixedNB", "WeightedNB")
both = pytest.mark.parametrize("name", ["MixedNB", "WeightedNB"])

# Each script's letters, and what it puts between words.
SCRIPTS = {"latin": ("aÉnßoR£7", ", "), "han": ("东京大学生活人中", ""), "thai": ("กขคงจนมย", "")}
WEIGHTS = {"none": None, "fractions": np.arange(60) % 4 * 0.3}
# Two optimisers stop near one minimum, which WeightedNB's clause holds to the loss.
TOLERANCES = {"MixedNB": 1e-4, "WeightedNB": 2e-3}


def messages(script="latin", n=60):
    """Texts of three classes that favour different letters, with a missing and an empty one."""
    (letters, gap), rng = SCRIPTS[script], np.random.default_rng(n)
    y, chances = np.arange(n) % 3, np.random.default_rng(0).dirichlet([2] * 8, 3)

    def word(c):
        return "".join(rng.choice(list(letters), rng.integers(1, 3), p=chances[c]))

    return [None, "", *(gap.join(word(c) for _ in range(rng.integers(1, 6))) for c in y[2:])], y


def beside_a_number(texts):
    return [[text, i % 7 + i % 3] for i, text in enumerate(texts)]


@pytest.mark.clause("TEXT-1")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't pay £5.50_x, STRASSE Straße!", "don t pay £ 5 50_x strasse strasse"),
        ("caf\u00e9 cafe\u0301 ca\u00adf\u00e9 \uff26\ufb01", "café café café ffi"),
        ("東京のラーメン。हिन्दी ที่นี่ดี", "東 京 のラ ラー ーメ メン हिन्दी ที่นี่ นี่ดี"),
    ],
)
def test_words_follow_unicode(subject, text, expected):
    assert subject.module.words_of(text) == expected.split()


@both
@pytest.mark.clause("TEXT-2")
def test_text_is_told_from_categories_and_identifiers(subject, name):
    texts, y = messages()
    columns = {
        "body": [f"we saw a {text}" for text in texts],
        "answer": ["Neither agree nor disagree", "I do not know"] * 30,
        "id": [f"AB {k}X-{k:04} C{k}" for k in range(60)],
    }
    X = pd.DataFrame(columns)
    assert subject.make(name).fit(X, y).distributions_ == ["text", "categorical", "categorical"]
    chosen = subject.make(name, distributions={"body": "categorical", "id": "text"})
    assert chosen.fit(X, y).distributions_ == ["categorical", "categorical", "text"]
    assert subject.make(name).fit(X["answer"], y).distributions_ == ["text"]


@both
@pytest.mark.clause("TEXT-3")
def test_what_training_never_saw_is_left_out(subject, name):
    texts, y = messages()
    fitted = subject.make(name).fit(texts[1:], y[1:])
    priors = np.tile(np.bincount(y[1:]) / 59, (3, 1))
    require_within("predict_proba", fitted.predict_proba([None, "", "quite new!"]), priors, 1e-6)
    padded = [f"new {text.replace(',', ' new')} new" for text in texts[1:]]
    np.testing.assert_array_equal(fitted.predict_proba(padded), fitted.predict_proba(texts[1:]))


@both
@pytest.mark.clause("TEXT-4")
def test_a_text_past_the_limit_is_refused(subject, name):
    with pytest.raises(ValueError, match=r"row 1\b.*50,000,000"):
        subject.make(name).fit(["short", "a" * 50_000_001], [0, 1])


@both
@pytest.mark.clause("TEXT-5", "TEXT-7")
@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("form", [list, beside_a_number])
def test_probabilities_are_the_reference_s(subject, name, script, weights, form):
    (texts, y), queries = messages(script), form(messages(script, 20)[0])
    options = {"distributions": {0: "text"}}
    if name == "MixedNB" and WEIGHTS[weights] is not None:
        options |= {"alpha": 0.01, "class_prior": [0.5, 0.5, 0.0]}
    fitted, expected = subject.make(name, **options), getattr(reference, name)(**options)
    for model in (fitted, expected):
        model.fit(form(texts), y, WEIGHTS[weights])
    assert list(fitted.categories_[0]) == expected.categories_[0]
    found, truth = fitted.predict_proba(queries), expected.predict_proba(queries)
    require_within("predict_proba", found, truth, TOLERANCES[name])


@pytest.mark.needs("merge")
@pytest.mark.clause("TEXT-6")
def test_batches_shards_and_forgetting_give_one_fit(subject):
    (texts, y), (others, other_y) = messages(), messages("han")
    whole, batched, shards = subject.make("MixedNB").fit(texts, y), subject.make("MixedNB"), []
    for first, last in itertools.pairwise([0, 1, 3, 4, 20, 60]):
        batched.partial_fit(texts[first:last], y[first:last], classes=[0, 1, 2])
        shards.append(subject.make("MixedNB").fit(texts[first:last], y[first:last]))
    mended = subject.make("MixedNB").fit(others + texts, [*other_y, *y]).forget(others, other_y)
    with pytest.raises(ValueError, match="forget"):
        mended.forget(others[5:6], other_y[5:6])
    for model in (batched, subject.module.merge(shards), mended):
        assert list(model.categories_[0]) == list(whole.categories_[0])
        np.testing.assert_array_equal(model.predict_proba(texts), whole.predict_proba(texts))


@both
@pytest.mark.clause("TEXT-8")
def test_explanations_name_words_that_add_up(subject, name):
    texts, y = messages()
    fitted, text = subject.make(name).fit(texts, y), max(texts[1:], key=len)
    explained, logs = fitted.explain(f"{text} new", [2, 1]), fitted.predict_log_proba(texts)
    assert set(explained.feature_names) == set(subject.module.words_of(text))
    many = fitted.contributions(texts, [2, 1])
    log_odds = many.baselines + many.words.sum(axis=1)
    require_within("log-odds", log_odds, logs[:, 2] - logs[:, 1], 1e-4)
    assert explained.log_odds == pytest.approx(log_odds[texts.index(text)])
    marked = subject.make(name).fit([f"{t} mark{c}" for t, c in zip(texts, y, strict=True)], y)
    assert [words[0][0] for words in marked.top_features(1).values()] == ["mark0", "mark1", "mark2"]


@both
@pytest.mark.clause("TEXT-9")
def test_a_stored_model_and_a_row_alone_keep_the_bits(subject, name):
    texts, y = messages()
    fitted = subject.make(name).fit(texts, y)
    stored = pickle.loads(pickle.dumps(fitted))
    alone = np.vstack([stored.predict_proba([text]) for text in texts])
    np.testing.assert_array_equal(alone, fitted.predict_proba(texts))
