"""Tables that nobody chose: each is drawn from a seed, and timed beside gradient boosting.

    python -m benchmarks.drawn_tables SEED...

It fails unless both table models fit 4 times as fast, and predict all rows or one 10 times.
"""

import argparse
import sys
from typing import Any

import numpy as np
import polars as pl
from tabulate import tabulate

from benchmarks import table_peers, timing
from benchmarks.tables import CALLS, customers, times
from mojolearn import MixedNB, WeightedNB

AIMS = np.array([4, 10, 10])


def draw(seed: int) -> tuple[str, Any, Any]:
    """Sizes are uniform in their logs. Boosting needs words to have a categorical dtype."""
    rng = np.random.default_rng([seed, 1])
    low, high = np.log([[10_000, 6, 2], [100_000, 60, 10]])
    n_rows, n_columns, n_classes = np.exp(rng.uniform(low, high)).round().astype(int).tolist()
    n_words, library = int(rng.integers(n_columns)), str(rng.choice(["pandas", "Polars"]))
    X, y = customers(n_rows, n_columns - n_words, n_words, rng.dirichlet([9] * n_classes), seed)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    title = f"{seed}: {n_rows:,} x {n_columns} ({n_words} of words) x {n_classes}, {library}"
    return (title, X, y) if library == "pandas" else (title, pl.from_pandas(X), pl.from_pandas(y))


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.drawn_tables",
        None,
        __doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("seeds", nargs="+", type=int)
    seeds = parser.parse_args().seeds
    timing.start_fairly()
    rows, n_short = [], 0
    for title, X, y in map(draw, seeds):
        theirs = np.array(times(table_peers.boosting(X), X, y))
        rows.append({"Table": title, "Boosting": ", ".join(map(timing.duration, theirs))})
        for kind in (WeightedNB, MixedNB):
            ratios = theirs / times(kind(), X, y)
            n_short += int((ratios < AIMS).sum())
            rows[-1][kind.__name__] = ", ".join(
                f"**{ratio:.1f}x**" if ratio < aim else f"{ratio:.1f}x"
                for ratio, aim in zip(np.floor(10 * ratios) / 10, AIMS, strict=True)
            )
    print(tabulate(rows, "keys", "github"), f"\n\nEach cell has {', '.join(CALLS)}.", end=" ")
    print(f"{n_short} of {6 * len(rows)} ratios, in bold, fall short.")
    return int(n_short > 0)


if __name__ == "__main__":
    sys.exit(main())
