"""The notice while kernels compile, and the command that compiles them beforehand."""

import os
import pickle
import platform

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import naive_bayes
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.pipeline import make_pipeline

import mojolearn
from benchmarks import data
from mojolearn.__main__ import main
from mojolearn.kernels.compiler import NOTICE

TWO_KERNELS = """
import io, os, sys
from mojolearn.engine import log, row_sums
if sys.argv[1] == "terminal":
    screen, terminal = os.openpty()
    sys.stderr = open(terminal, "w")
else:
    module = {"notebook": "ipykernel.iostream", "log": "logs"}[sys.argv[1]]
    sys.stderr = type("OutStream", (io.StringIO,), {"__module__": module})()
log(2.0), row_sums([1.0])
print("end", file=sys.stderr, flush=True)
shown = sys.stderr.getvalue() if sys.argv[1] != "terminal" else ""
while "end" not in shown:
    shown += os.read(screen, 999).decode()
print(shown)
"""


@pytest.mark.parametrize(("place", "expected"), [("terminal", 1), ("notebook", 1), ("log", 0)])
def test_notice_is_given_once_to_a_person_and_not_with_a_warm_cache(python, place, expected):
    if place == "terminal" and not hasattr(os, "openpty"):
        pytest.skip("needs a pseudo-terminal")
    for times in (expected, 0):
        assert python(TWO_KERNELS, place, NUMBA_CACHE_DIR="kernels").count(NOTICE) == times


def test_notice_stays_out_of_a_pipe(python):
    script = "from mojolearn.engine import log\nraise SystemExit(int(log(3.0)))"
    assert python(script, status=1, NUMBA_CACHE_DIR="kernels") == ""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 CPU")
def test_warm_filter_has_nothing_to_compile_on_another_cpu(python, tmp_path):
    hasher = HashingVectorizer(n_features=2**18, alternate_sign=False, norm=None)
    model = make_pipeline(hasher, mojolearn.MultinomialNB())
    skops.io.dump(model.fit(["hi you", "cash"], ["ham", "spam"]), tmp_path / "filter.skops")
    image = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": "kernels"}
    python("-m", "mojolearn", "warm", "filter.skops", "--dtype", "float64", **image)
    service = """
    import llvmlite.binding
    llvmlite.binding.get_host_cpu_name = lambda: "sapphirerapids"
    import mojolearn, skops.io
    served = skops.io.load("filter.skops", trusted=["mojolearn.multinomial.MultinomialNB"])
    hasher, model = served
    for text in ["", "cash " * 9000, " ".join(map(str, range(999)))] * 2 + ["hi"] * 99:
        message = hasher.transform([text])
        served.predict([text]), served.predict_proba([text] * 50), mojolearn.explain(served, text)
        model.partial_fit(message, ["spam"]).forget(message, ["spam"])
    for _ in range(99):
        served.predict_proba(["so many that all weights are packed"])
    """
    printed = python(service, NUMBA_DEBUG_CACHE="1", **image)
    assert "data loaded" in printed
    assert "data saved" not in printed


SERVICE = """
import pickle, sys
from mojolearn.__main__ import main
from mojolearn.kernels.compiler import compiled
main(["warm", "model.pickle", *sys.argv[1:]])
warm, model = set(compiled), pickle.load(open("model.pickle", "rb"))
for X in pickle.load(open("queries.pickle", "rb")):
    for rows in (X[:1], X[:30], X):
        model.predict(rows), model.predict_proba(rows), model.predict_log_proba(rows)
    model.explain(X[:1])
print(sorted(set(compiled) - warm))
"""


def kernels_missed(python, folder, model, queries, *options):
    (folder / "model.pickle").write_bytes(pickle.dumps(model))
    (folder / "queries.pickle").write_bytes(pickle.dumps(queries))
    return python(SERVICE, *options).strip()


def test_warm_matrix_model_needs_no_other_kernel(python, tmp_path, kind):
    rng, y = np.random.default_rng(0), np.arange(3000) % 5
    queries = [rng.poisson(mean, (3000, 90)).astype(np.float32) for mean in (0.02, 3, 900)]
    queries += [np.asfortranarray(X) for X in queries]
    model = kind().fit(queries[1], y)
    assert kernels_missed(python, tmp_path, model, queries, "--dtype", "float32") == "[]"


@pytest.mark.parametrize("name", ["MixedNB", "WeightedNB"])
def test_warm_table_model_needs_no_other_kernel(python, tmp_path, name):
    rng, y = np.random.default_rng(0), np.arange(3000) % 3
    frame = pd.DataFrame(
        {
            "size": np.where(y == 1, np.nan, rng.normal(y)),
            "colour": rng.choice(["red", "blue"], 3000),
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(99, size=3000), "D"),
            "visits": rng.poisson(20, 3000),
            "note": [" ".join(rng.choice(["café", "late", "paid", "no"], 5 + c)) for c in y],
        }
    )
    chosen = {"note": "text"} | ({"visits": "poisson"} if name == "MixedNB" else {})
    model = getattr(mojolearn, name)(distributions=chosen).fit(frame, y)
    assert kernels_missed(python, tmp_path, model, [frame]) == "[]"


@pytest.mark.parametrize("name", ["BernoulliNB", "MultinomialNB"])
def test_warm_word_model_needs_no_other_kernel_for_sparse_rows(python, tmp_path, name):
    X, y = data.words(3000, 900, 3, length=12)
    model, options = getattr(mojolearn, name)().fit(X, y), ["--dtype", "float64", "--layout"]
    assert kernels_missed(python, tmp_path, model, [X, X.tocsc()], *options, "csr", "csc") == "[]"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "FileNotFoundError"),
        (pickle.dumps(naive_bayes.GaussianNB()), "must hold a mojolearn estimator"),
        (pickle.dumps(mojolearn.GaussianNB()), "not fitted"),
    ],
    ids=["missing", "foreign", "unfitted"],
)
def test_file_without_a_fitted_model_is_refused(tmp_path, capsys, content, cause):
    if content:
        (tmp_path / "model.pickle").write_bytes(content)
    with pytest.raises(SystemExit, match="2"):
        main(["warm", str(tmp_path / "model.pickle")])
    assert cause in capsys.readouterr().err
