"""Inputs that nobody chose: each is drawn from a seed, fitted, and predicted.

    python -m benchmarks.drawn SEED... [--draws FIRST LAST]

It fails if a peer is ever faster, or if fewer than 98% of the calls are twice as fast as any peer.
"""

import argparse
import math
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from tabulate import tabulate

from benchmarks import timing
from benchmarks.contest import Contest, Times
from benchmarks.timing import duration

WORD_MODELS = "BernoulliNB", "MultinomialNB", "ComplementNB"
MODELS = *WORD_MODELS, "GaussianNB", "CategoricalNB"
DTYPES = "float32", "float64", "int64", "uint8"
DENSE_LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "frame": lambda X: pd.DataFrame(X).add_prefix("x"),
}
SPARSE_LAYOUTS = {"CSR": sparse.csr_array, "CSC": sparse.csc_array}
N_DRAWS, N_CODES, AIM, SHARE_AT_AIM = 80, 8, 2, 0.98
# A larger input is drawn again, so that a seed takes minutes. The peers set the limits on work.
MOST_VALUES, MOST_CELLS, MOST_WORK, MOST_WORK_WITHOUT_BLAS = 8e6, 4e6, 1.5e9, 2e7


class Draw(NamedTuple):
    seed: tuple[int, int]
    model: str
    rows: int
    features: int
    classes: int
    dtype: str
    layout: str
    density: float  # the share of values that are not 0; Gaussian data has no zeros to speak of
    separation: float  # the spread of a feature's log rate, or mean, between classes
    method: str

    def __str__(self) -> str:
        shape = f"{self.rows:,} x {self.features:,} x {self.classes}"
        density = "" if self.model == "GaussianNB" else f", density {self.density:.2g}"
        data = f"{self.dtype} {self.layout} {shape}{density}, apart {self.separation:.2g}"
        return f"{self.model.removesuffix('NB')}, {data}"

    def is_affordable(self) -> bool:
        values = self.rows * self.features * (self.density if self.layout in SPARSE_LAYOUTS else 1)
        most_work = MOST_WORK if self.model in WORD_MODELS else MOST_WORK_WITHOUT_BLAS
        return (
            2 * self.classes <= self.rows
            and values <= MOST_VALUES
            and self.classes * max(self.rows, self.features) <= MOST_CELLS
            and values * self.classes <= most_work
            and (self.model != "CategoricalNB" or self.features * self.classes <= MOST_CELLS / 200)
        )

    def data(self) -> tuple[Any, Any]:
        rng = np.random.default_rng(self.seed)
        y = rng.permutation(self.rows) % self.classes
        shifts = rng.normal(0, self.separation, (self.classes, self.features))
        shape = self.rows, self.features
        if self.model == "GaussianNB":
            X = (128 + 16 * (rng.standard_normal(shape) + shifts[y])).clip(0, 255)
            return DENSE_LAYOUTS[self.layout](X.astype(self.dtype)), y
        X = sparse.random_array(shape, density=self.density, rng=rng)
        X.data = 1 + rng.poisson(np.exp(shifts[y[X.row], X.col]).clip(max=100))
        if self.model == "CategoricalNB":
            X.data = X.data.clip(max=N_CODES - 1)
        elif self.model == "BernoulliNB":  # it sees only which features are present
            X.data *= rng.random(X.nnz) < np.exp(-abs(shifts[y[X.row], X.col]))
            X.eliminate_zeros()
        if self.layout in SPARSE_LAYOUTS:
            return SPARSE_LAYOUTS[self.layout](X.astype(self.dtype)), y
        return DENSE_LAYOUTS[self.layout](X.astype(self.dtype).toarray()), y


def draw(seed: int, index: int) -> Draw:
    """Sizes, density and separation are uniform in their logs."""
    rng = np.random.default_rng([seed, index, 1])

    def one_of(choices: Iterable[str]) -> str:
        return str(rng.choice(list(choices)))

    def between(low: float, high: float) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    model, dtype, method = one_of(MODELS), one_of(DTYPES), one_of(["predict", "predict_proba"])
    # scikit-learn takes sparse input for the word models only.
    layout = one_of([*DENSE_LAYOUTS, *(SPARSE_LAYOUTS if model in WORD_MODELS else ())])
    while True:
        rows, features, classes = (round(between(*r)) for r in [(200, 2e5), (4, 2e4), (2, 400)])
        sparsest, densest = (1e-3, 0.3) if layout in SPARSE_LAYOUTS else (0.02, 1)
        density = between(min(max(sparsest, 1 / features), densest), densest)
        shape, apart = (rows, features, classes), between(0.01, 1)
        found = Draw((seed, index), model, *shape, dtype, layout, density, apart, method)
        if found.is_affordable():
            return found


class Call(NamedTuple):
    draw: Draw
    operation: str
    times: Times

    @property
    def ratio(self) -> float:
        return self.times.fastest_peer / self.times.ours


def calls_of(drawn: Draw) -> Iterator[Call]:
    contest = Contest(drawn.model, *drawn.data(), budget=0.02)
    for operation in ("fit", drawn.method):
        yield Call(drawn, operation, contest.time(operation))


def report(calls: list[Call], n_shown: int) -> tuple[str, bool]:
    """The worst calls and a summary, and whether the aim is met."""
    calls = sorted(calls, key=lambda call: call.ratio)
    rows = [
        {
            "Draw": "{}:{}".format(*call.draw.seed),
            "Model, data": str(call.draw),
            "Call": call.operation,
            "Ours": duration(call.times.ours),
            "scikit-learn": duration(call.times.sklearn),
            "ORT": duration(call.times.onnx),
            "Ratio": f"{math.floor(10 * call.ratio) / 10}x",
        }
        for call in calls[:n_shown]
    ]
    ratios = np.array([call.ratio for call in calls])
    share, n_slower = np.mean(ratios >= AIM), np.count_nonzero(ratios < 1)
    summary = (
        f"Of {len(calls)} calls, the median is {statistics.median(ratios):.1f}x the fastest peer, "
        f"{share:.1%} are at least {AIM}x, and a peer is faster in {n_slower}."
    )
    table = tabulate(rows, "keys", "github", disable_numparse=True)
    return f"{table}\n\n{summary}", bool(share >= SHARE_AT_AIM and not n_slower)


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.drawn", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("seeds", nargs="+", type=int)
    parser.add_argument("--draws", nargs=2, type=int, default=(0, N_DRAWS), help="of each seed")
    parser.add_argument("--show", type=int, default=12, help="how many of the worst calls")
    options = parser.parse_args()
    timing.start_fairly()
    draws = [draw(seed, index) for seed in options.seeds for index in range(*options.draws)]
    text, is_met = report([call for each in draws for call in calls_of(each)], options.show)
    print(text)
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
