"""Both table models on raw text, beside their peers. It prints Markdown tables.

The folder holds files named CORPUS.tsv.gz, whose lines are a label, a tab and a text. The first two
thirds of each train, and the rest test. `pip install vowpalwabbit` adds that peer.
"""

import argparse
import gzip
import importlib
import importlib.util
import pickle
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from river import feature_extraction
from river import naive_bayes as river
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tabulate import tabulate

from benchmarks import timing
from benchmarks.timing import duration, peak_bytes, timed
from mojolearn import MixedNB, WeightedNB, words_of

type Row = dict[str, Any]

HAS_VOWPAL_WABBIT = importlib.util.find_spec("vowpalwabbit") is not None
MESSAGES, ROUNDS = 500, 5


class Corpus(NamedTuple):
    name: str
    train: list[str]
    labels: NDArray[np.intp]
    test: list[str]
    truth: NDArray[np.intp]

    @classmethod
    def read(cls, file: Path) -> Corpus:
        lines = gzip.decompress(file.read_bytes()).decode().removesuffix("\n").split("\n")
        labels, texts = zip(*(line.split("\t", 1) for line in lines), strict=True)
        codes, n = np.unique(labels, return_inverse=True)[1], 2 * len(lines) // 3
        return cls(file.name.partition(".")[0], [*texts[:n]], codes[:n], [*texts[n:]], codes[n:])

    @property
    def megabytes(self) -> float:
        return len("".join(self.train + self.test).encode()) / 1e6

    def job(self, model: Any) -> Any:
        return model.fit(self.train, self.labels).predict_proba(self.test)

    def quality(self, chances: Any) -> tuple[float, float]:
        loss = log_loss(self.truth, chances, labels=np.unique(self.labels))
        return float(np.mean(chances.argmax(axis=1) == self.truth)), float(loss)


def vowpal_wabbit(corpus: Corpus) -> timing.Timed:
    """One pass in its own C++ loop. Its file is tokenised and written before the clock starts."""
    workspace, n_classes = (
        importlib.import_module("vowpalwabbit").Workspace,
        corpus.labels.max() + 1,
    )
    labels = [*(corpus.labels + 1 if n_classes > 2 else 2 * corpus.labels - 1).tolist()]
    link = f"--oaa {n_classes} --probabilities" if n_classes > 2 else "--link logistic"
    with tempfile.TemporaryDirectory() as folder:
        source, answers = Path(folder, "source"), Path(folder, "answers")
        rows = zip(labels + [""] * len(corpus.test), corpus.train + corpus.test, strict=True)
        lines = (
            f"{label} | {' '.join(re.findall(r'\w+', text.lower()))}\n" for label, text in rows
        )
        source.write_text("".join(lines), "utf-8")
        options = (
            f"-d {source} -p {answers} -b 22 --ngram 2 --loss_function logistic {link} --quiet"
        )
        seconds = timed(lambda: workspace(options).finish()).seconds
        tested = answers.read_text().splitlines()[len(labels) :]
    chances = np.array([[float(cell.split(":")[-1]) for cell in line.split()] for line in tested])
    chances = chances if n_classes > 2 else np.hstack([1 - chances, chances])
    return timing.Timed(seconds, chances / chances.sum(axis=1, keepdims=True))


def accuracy(corpora: list[Corpus]) -> Iterator[Row]:
    """Accuracy and log loss. Logistic regression gets the best of three penalties."""
    found: list[dict[str, tuple[float, ...]]] = []
    for corpus in corpora:
        tf_idf = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        X, Q = tf_idf.fit_transform(corpus.train), tf_idf.transform(corpus.test)
        tried = (LogisticRegression(alpha=alpha, max_iter=300) for alpha in (1, 0.1, 0.01))
        logistic = [corpus.quality(each.fit(X, corpus.labels).predict_proba(Q)) for each in tried]
        found.append(
            {
                "WeightedNB": corpus.quality(corpus.job(WeightedNB())),
                "MixedNB": corpus.quality(corpus.job(MixedNB())),
                "LinearSVC": (LinearSVC().fit(X, corpus.labels).score(Q, corpus.truth),),
                "Logistic": min(logistic, key=lambda quality: quality[1]),
            }
        )
        if HAS_VOWPAL_WABBIT:
            found[-1]["Vowpal Wabbit"] = corpus.quality(vowpal_wabbit(corpus).result)
    found.append({name: tuple(np.mean([each[name] for each in found], 0)) for name in found[0]})
    for name, row in zip([*(corpus.name for corpus in corpora), "**Mean**"], found, strict=True):
        yield {"Corpus": name} | {k: ", ".join(f"{x:.3f}" for x in xs) for k, xs in row.items()}


def weighted(corpora: list[Corpus]) -> Iterator[Row]:
    ratios = []
    for corpus in corpora:
        ours = timed(partial(corpus.job, WeightedNB()))
        row = {"Corpus": corpus.name, "MB": f"{corpus.megabytes:.1f}"}
        row["WeightedNB"] = duration(ours.seconds)
        if HAS_VOWPAL_WABBIT:
            theirs = vowpal_wabbit(corpus)
            assert corpus.quality(ours.result)[1] < corpus.quality(theirs.result)[1]
            ratios.append(theirs.seconds / ours.seconds)
            row |= {"Vowpal Wabbit": duration(theirs.seconds), "Ratio": f"{ratios[-1]:.1f}x"}
        yield row
    if ratios:
        yield {"Corpus": "**Geometric mean**", "Ratio": f"{statistics.geometric_mean(ratios):.1f}x"}


def mixed(corpora: list[Corpus]) -> Iterator[Row]:
    """The pipeline is timed at its defaults, and checked against on our words."""
    for corpus in corpora:
        ours = timed(partial(corpus.job, MixedNB()))
        theirs = timed(partial(corpus.job, make_pipeline(CountVectorizer(), MultinomialNB())))
        alike = make_pipeline(CountVectorizer(analyzer=words_of), MultinomialNB())
        np.testing.assert_allclose(ours.result, corpus.job(alike), atol=1e-9)
        yield {
            "Corpus": corpus.name,
            "MB": f"{corpus.megabytes:.1f}",
            "MixedNB": duration(ours.seconds),
            "scikit-learn": duration(theirs.seconds),
            "Ratio": f"{theirs.seconds / ours.seconds:.1f}x",
        }


def live(corpora: list[Corpus]) -> Iterator[Row]:
    """The median time to predict one message and then learn it. The two take turns."""
    for corpus in corpora:
        ours, theirs = MixedNB().fit(corpus.train, corpus.labels), river.MultinomialNB()
        bag = feature_extraction.BagOfWords()
        for text, label in zip(corpus.train, corpus.labels.tolist(), strict=True):
            theirs.learn_one(bag.transform_one(text), label)
        messages = list(zip(corpus.test[:MESSAGES], corpus.truth.tolist(), strict=False))
        our_times, their_times = list[float](), list[float]()
        for turn in range(ROUNDS):
            our_times += _times(partial(_our_step, ours), messages[turn::ROUNDS])
            their_times += _times(partial(_river_step, theirs, bag), messages[turn::ROUNDS])
        texts, labels = corpus.train + corpus.test[:MESSAGES], corpus.truth[:MESSAGES]
        whole = MixedNB().fit(texts, np.append(corpus.labels, labels))
        np.testing.assert_array_equal(ours.predict_proba(texts), whole.predict_proba(texts))
        our_time, their_time = map(statistics.median, (our_times, their_times))
        yield {
            "Corpus": corpus.name,
            "Classes": len(ours.classes_),
            "MixedNB": duration(our_time),
            "river": duration(their_time),
            "Ratio": f"{their_time / our_time:.1f}x",
        }


def _our_step(model: MixedNB, text: str, label: int) -> None:
    model.predict_proba([text])
    model.partial_fit([text], [label])


def _river_step(model: Any, bag: Any, text: str, label: int) -> None:
    """Without a pipeline, which would cut the message into words twice."""
    model.predict_proba_one(words := bag.transform_one(text))
    model.learn_one(words, label)


def _times(step: Callable[[str, int], None], messages: list[tuple[str, int]]) -> Iterator[float]:
    for text, label in messages:
        start = time.perf_counter()
        step(text, label)
        yield time.perf_counter() - start


def growth(corpora: list[Corpus]) -> Iterator[Row]:
    """Fit ten copies of a corpus. Each spells "e" in its own way, so the vocabulary grows too."""
    for corpus in corpora:
        tenfold = [text.replace("e", letter) for letter in "0123456789" for text in corpus.train]
        for model in (MixedNB(), WeightedNB()):
            once = partial(
                model.fit, [text.replace("e", "0") for text in corpus.train], corpus.labels
            )
            ten_times = partial(model.fit, tenfold, np.tile(corpus.labels, 10))
            seconds = timed(once).seconds, timed(ten_times).seconds
            yield {
                "Corpus": corpus.name,
                "Model": type(model).__name__,
                "Fit": duration(seconds[0]),
                "Ten times the corpus": duration(seconds[1]),
                "Its peak memory": f"{peak_bytes(ten_times) / 1e6:.0f} MB",
                "Stored": f"{len(pickle.dumps(model)) / 1e6:.1f} MB",
                "Classes x words": f"{len(model.classes_)} x {len(model.categories_[0]):,}",
            }


SECTIONS = {section.__name__: section for section in (accuracy, weighted, mixed, live, growth)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.text", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="by default all")
    parser.add_argument("-k", default="", help="only corpora whose names match this regex")
    options = parser.parse_args()
    timing.start_fairly()
    files = sorted(options.folder.glob("*.tsv.gz"), key=lambda file: file.stat().st_size)
    if not (corpora := [Corpus.read(file) for file in files if re.search(options.k, file.name)]):
        parser.error(f"{options.folder} has no such file named CORPUS.tsv.gz")
    for name in options.sections or SECTIONS:
        table = tabulate(list(SECTIONS[name](corpora)), "keys", "github", disable_numparse=True)
        print(f"## {name}\n\n{table}\n", flush=True)


if __name__ == "__main__":
    main()
