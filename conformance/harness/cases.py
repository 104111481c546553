"""The case matrix: each model's parameters x weights x batching x data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from conformance.harness import data
from conformance.harness.data import Array, Data

ALPHAS = {"tiny": 1e-10, "small": 0.3, "one": 1.0, "large": 250.0}
BINARIZE = {"none": None, "zero": 0.0, "two": 2.0}  # some values equal 2 exactly
VAR_SMOOTHING = {"default": 1e-9, "large": 0.1}
PRIORS = ("learned", "uniform", "given", "with_zero")
WEIGHTS = ("none", "whole", "fractional", "with_zeros", "magnitudes")
BATCHING = ("fit", "even", "uneven", "single_rows", "by_class")

AXES: dict[str, dict[str, tuple[str, ...]]] = {
    "BernoulliNB": {"alpha": (*ALPHAS,), "binarize": (*BINARIZE,), "priors": PRIORS},
    "MultinomialNB": {"alpha": (*ALPHAS, "per_feature"), "priors": PRIORS},
    "ComplementNB": {"alpha": (*ALPHAS, "per_feature"), "norm": ("off", "on")},
    "CategoricalNB": {
        "alpha": ("tiny", "one", "large"),
        "min_categories": ("none", "scalar", "per_feature"),
    },
    "GaussianNB": {"var_smoothing": (*VAR_SMOOTHING,), "priors": ("learned", "given", "with_zero")},
}
GAUSSIAN_DATA = ("generated", "offset", "digits", "iris", "wine", "breast_cancer")

# Either side of vector widths (4, 8, 16), of 64-row tiles and 64-term runs, and of the sizes at
# which work is cut into blocks and shared among threads.
SHAPES = [
    *(f"{rows}x9x2" for rows in (4, 5, 7, 63, 64, 65, 129)),
    *(f"21x{features}x3" for features in (1, 7, 8, 15, 16, 17, 31, 33, 99, 103, 261, 4099)),
    *(f"70x13x{classes}" for classes in (1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33)),
    "8191x65x2",
    "8195x131x3",
    "300x2100x17",
]


@dataclass(frozen=True)
class Case:
    model: str
    dataset: str
    choices: tuple[tuple[str, str], ...] = ()  # (axis, value)

    @cached_property
    def id(self) -> str:
        return "-".join([self.model, self.dataset, *(f"{a}:{v}" for a, v in self.choices)])

    def choice(self, axis: str) -> str | None:
        return dict(self.choices).get(axis)

    @cached_property
    def in_one_fit(self) -> "Case":
        """The same case without its batching, which must not matter."""
        return Case(self.model, self.dataset, tuple(c for c in self.choices if c[0] != "batching"))

    @property
    def data(self) -> Data:
        if self.dataset[0].isdigit():
            return data.load_shape(self.model, self.dataset)
        load = data.load_binary if self.choice("binarize") == "none" else data.load
        return load(self.model, self.dataset)

    @property
    def queries(self) -> Array:
        return self.data.queries

    @property
    def weights(self) -> Array | None:
        return _weights(self.choice("weights") or "none", len(self.data.y))

    @property
    def parameters(self) -> dict[str, Any]:
        X, y, _, _ = self.data
        features, given = np.arange(X.shape[1]), np.arange(1.0, y.max() + 2)
        name = "priors" if self.model == "GaussianNB" else "class_prior"
        values: dict[str, Any] = {
            "alpha": {**ALPHAS, "per_feature": 0.25 + features % 4},
            "binarize": BINARIZE,
            "norm": {"off": False, "on": True},
            "min_categories": {"none": None, "scalar": 6, "per_feature": 1 + features % 8},
            "var_smoothing": VAR_SMOOTHING,
        }
        chosen = {axis: values[axis][value] for axis, value in self.choices if axis in values}
        if (priors := self.choice("priors")) == "uniform":
            chosen["fit_prior"] = False
        elif priors in ("given", "with_zero"):
            given[0] *= priors == "given"
            chosen[name] = given / given.sum()
        return chosen

    @property
    def batches(self) -> list[Array] | None:
        """The rows of each `partial_fit`, or None for one `fit`."""
        y = self.data.y
        rows = np.arange(len(y))
        match self.choice("batching"):
            case "even":
                return np.array_split(rows, 2)
            case "uneven":
                return np.split(rows, [2, len(y) - 19])
            case "single_rows":  # three to begin and one to end, around the rest
                return np.split(rows, [1, 2, 3, len(y) - 1])
            case "by_class":
                return np.array_split(y.argsort(kind="stable"), 2)
        return None

    def train(self, estimator: Any, convert: Callable[[Array], Any] = np.asarray) -> Any:
        (X, y, _, _), weights, batches = self.data, self.weights, self.batches
        if batches is None:
            return estimator.fit(convert(X), y, sample_weight=weights)
        classes = np.unique(y)
        for rows in batches:
            batch_weights = None if weights is None else weights[rows]
            estimator.partial_fit(convert(X[rows]), y[rows], classes, sample_weight=batch_weights)
        return estimator


@cache
def _weights(kind: str, n: int) -> Array | None:
    rng = np.random.default_rng(1)
    return {
        "whole": rng.integers(1, 6, n).astype(float),
        "fractional": rng.uniform(0.05, 2, n),
        "with_zeros": rng.uniform(0.05, 2, n) * (np.arange(n) % 4 != 1),
        "magnitudes": 10 ** rng.uniform(-6, 6, n),
    }.get(kind)


@cache
def cases(model: str) -> list[Case]:
    """The model's full cross, then its shapes. Where priors are not crossed, they take turns."""
    axes = AXES[model] | {"weights": WEIGHTS}
    datasets = GAUSSIAN_DATA if model == "GaussianNB" else ("generated", "digits")
    crossed = []
    for turn, (dataset, *values) in enumerate(product(datasets, *axes.values())):
        priors = () if "priors" in axes else (("priors", PRIORS[turn % len(PRIORS)]),)
        choices = (*priors, *zip(axes, values, strict=True))
        crossed += [Case(model, dataset, (*choices, ("batching", way))) for way in BATCHING]
    return [*crossed, *(Case(model, shape) for shape in SHAPES)]


def find_case(case_id: str) -> Case:
    """Return the case with this id, as printed in a report or a failure."""
    model = case_id.partition("-")[0]
    for case in cases(model) if model in AXES else []:
        if case.id == case_id:
            return case
    raise ValueError(f"There is no case {case_id!r}.")
