"""The table of targets: large inputs, each with the speed-up that it should reach."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from scipy import sparse

from benchmarks import data
from benchmarks.contest import Contest
from benchmarks.timing import duration, one_read

NEAR_ONE_READ = 1.5


class Workload(NamedTuple):
    model: str
    description: str
    make: Callable[[], data.Data]
    targets: dict[str, str]  # operation -> "25" times scikit-learn, or "4 ORT"


_words = cache(partial(data.words, 200_000, 100_000, 20))
WORKLOADS = [
    Workload(
        "BernoulliNB",
        "float32 200k x 784 x 10",
        partial(data.ones, 200_000, 784, 10),
        {"fit": "40", "predict_proba": "4 ORT", "one row": "2 ORT"},
    ),
    Workload(
        "BernoulliNB",
        "the same, overlapping classes",
        partial(data.overlapping, 200_000, 784, 10),
        {"fit": "25", "predict_proba": "2 ORT"},
    ),
    Workload(
        "BernoulliNB",
        "float32 2M x 20 x 2",
        partial(data.ones, 2_000_000, 20, 2),
        {"fit": "30", "predict_proba": "3 ORT"},
    ),
    Workload(
        "BernoulliNB",
        "float32 50k x 512 x 200",
        partial(data.ones, 50_000, 512, 200),
        {"fit": "20", "predict_proba": "2 ORT"},
    ),
    Workload(
        "MultinomialNB",
        "float32 200k x 784 x 10",
        partial(data.ones, 200_000, 784, 10),
        {"fit": "10", "predict_proba": "2 ORT", "one row": "2 ORT"},
    ),
    *(
        Workload(
            "MultinomialNB",
            f"counts 1 to 8, {rows // 1000}k x {features} x {classes}",
            partial(data.small_counts, rows, features, classes),
            {"predict_proba": "2 ORT"},
        )
        for rows, features, classes in [(100_000, 300, 30), (100_000, 300, 4), (10_000, 200, 1000)]
    ),
    *(
        Workload(
            model,
            "CSR 200k x 100k x 20",
            _words,
            {"fit": "6", "predict_proba": "8", "one row": "200", "partial_fit": "50"},
        )
        for model in ("BernoulliNB", "MultinomialNB", "ComplementNB")
    ),
    Workload(
        "GaussianNB",
        "float32 500k x 100 x 10",
        partial(data.normal, 500_000, 100, 10),
        {"fit": "10", "predict_proba": "30"},
    ),
    Workload(
        "CategoricalNB",
        "int64 500k x 40 x 5",
        partial(data.codes, 500_000, 40, 5),
        {"fit": "10", "predict_proba": "10"},
    ),
]


def measure(selected: Callable[[str], bool]) -> Iterator[dict[str, Any]]:
    for model, description, make, targets in WORKLOADS:
        if not selected(f"{model} {description}"):
            continue
        contest = Contest(model, *make(), budget=0.5)
        read = None if sparse.issparse(contest.X) else one_read(contest.X)
        for operation, target in targets.items():
            times = contest.time(operation)
            wanted, _, versus = target.partition(" ")
            ratio = (times.fastest_peer if versus else times.sklearn) / times.ours
            large = read if operation in ("fit", "predict_proba") else None
            near_read = large and ratio > 1 and times.ours <= NEAR_ONE_READ * large
            share = f"{contest.float64_share():.2%}" if operation == "predict_proba" else ""
            yield {
                "Model, data": f"{model.removesuffix('NB')}, {description}",
                "Call": operation,
                "Ours": duration(times.ours),
                "scikit-learn": duration(times.sklearn),
                "ORT": duration(times.onnx),
                "One read": duration(large),
                "Rows in float64": share,
                "Ratio": f"{ratio:.1f}x {versus}".strip(),
                "Target": f"{wanted}x {versus}".strip(),
                "Verdict": "met"
                if ratio >= int(wanted)
                else "met (near one read)"
                if near_read
                else "**short**",
            }
