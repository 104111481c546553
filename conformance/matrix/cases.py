"""The case matrix: each model's parameters x weights x batching x data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np

from conformance.adapters import driver
from conformance.arithmetic.bounds import Array
from conformance.matrix import datasets
from conformance.matrix.datasets import Data
from conformance.models import MODELS
from conformance.models.descriptor import Axis, Choices, Conventions, Setting
from conformance.specification import DOCUMENTED, FULL, MATHS, PROFILES

# The axes that every model has. Each one's first value is the plain one.
SHARED_AXES: dict[str, Axis] = {
    "weights": dict.fromkeys(["none", "whole", "fractional"], Setting())
    | dict.fromkeys(["with_zeros", "magnitudes"], Setting(least_profile=FULL)),
    "batching": dict.fromkeys(["fit", "even", "uneven", "single_rows", "by_class"], Setting()),
}
FORGOTTEN = "forgotten"  # one more batching: one fit, then a batch that is learned and forgotten

# Either side of vector widths (4, 8, 16), of 64-row tiles and 64-term runs, and of the sizes at
# which work is cut into blocks and shared among threads.
SHAPES = [
    *(f"{rows}x9x2" for rows in (4, 5, 7, 63, 64, 65, 129)),
    *(f"21x{features}x3" for features in (1, 7, 8, 15, 16, 17, 31, 33, 99, 103, 261, 4099)),
    *(f"70x13x{classes}" for classes in (1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33)),
    # Either side of the sizes at which a dense product takes over from reading term by term.
    *(f"{rows}x9x2" for rows in (23, 24, 25, 47, 49)),
    *("50x7x3", "50x8x3", "50x31x3", "50x33x6", "50x97x3"),
    *("50x65x3", "50x129x6"),  # and just past a block of its columns, in float64 and in float32
    "8191x65x2",
    "8195x131x3",
    "300x2100x17",
]
WIDE_SHAPES = ["25x16384x2", "25x16385x2"]  # and of the width at which its product turns to float64


@cache
def axes(model: str) -> dict[str, Axis]:
    """Every value of every axis of a model, in the order of a case's id."""
    own = MODELS[model]
    listed = own.rotating_axes | own.axes | SHARED_AXES
    if "forgets" in own.traits:
        listed["batching"] = listed["batching"] | {FORGOTTEN: Setting(least_profile=FULL)}
    return {name: axis | own.extra_settings.get(name, {}) for name, axis in listed.items()}


@cache
def plain_choices(model: str) -> dict[str, str]:
    """For each axis, the value that leaves the defaults as they are."""
    defaults = MODELS[model].defaults.items()
    return {
        name: next(v for v, setting in axis.items() if setting.parameters.items() <= defaults)
        for name, axis in axes(model).items()
    }


@dataclass(frozen=True)
class Case:
    model: str
    dataset: str
    choices: Choices = ()

    @cached_property
    def id(self) -> str:
        return "-".join([self.model, self.dataset, *(f"{a}:{v}" for a, v in self.choices)])

    def __hash__(self) -> int:
        return hash(self.id)

    @cached_property
    def chosen(self) -> dict[str, str]:
        """The value on every axis, those left plain too."""
        return plain_choices(self.model) | dict(self.choices)

    @property
    def n_unusual(self) -> int:
        """How many choices are not the plain one."""
        return len(self.chosen.items() - plain_choices(self.model).items())

    @cached_property
    def in_one_fit(self) -> Case:
        """The same case without its batching, which must not matter."""
        choices = tuple((a, "fit" if a == "batching" else v) for a, v in self.choices)
        return Case(self.model, self.dataset, choices)

    @cached_property
    def profiles(self) -> tuple[str, ...]:
        own, settings = MODELS[self.model], axes(self.model)
        least = max(
            own.least_profile(self.choices),
            own.datasets.get(self.dataset, FULL if self.dataset.endswith("x1") else MATHS),
            *(settings[axis][value].least_profile for axis, value in self.choices),
            key=PROFILES.index,
        )
        asking = PROFILES[PROFILES.index(least) :]
        return tuple(p for p in asking if p != DOCUMENTED or "documented" in own.traits)

    @property
    def data(self) -> Data:
        return _data(self.in_one_fit)

    @property
    def queries(self) -> Array:
        return self.data.queries

    @property
    def weights(self) -> Array | None:
        return _weights(self.chosen["weights"], len(self.data.y))

    @property
    def parameters(self) -> dict[str, Any]:
        X, y, _, _ = self.data
        return {
            name: value(X.shape[1], y.max() + 1) if callable(value) else value
            for axis, chosen in self.choices
            for name, value in axes(self.model)[axis][chosen].parameters.items()
        }

    @property
    def batches(self) -> list[Array] | None:
        """The rows of each `partial_fit`, or None for one `fit`."""
        y = self.data.y
        rows = np.arange(len(y))
        match self.chosen["batching"]:
            case "even":
                return np.array_split(rows, 2)
            case "uneven":
                return np.split(rows, [2, len(y) - 19])
            case "single_rows":  # three to begin and one to end, around the rest
                return np.split(rows, [1, 2, 3, len(y) - 1])
            case "by_class":
                return np.array_split(y.argsort(kind="stable"), 2)
        return None

    @property
    def forgets(self) -> bool:
        return self.chosen["batching"] == FORGOTTEN

    @property
    def forgotten(self) -> dict[str, Any] | None:
        """Held-out rows with wrong labels, which give counts to what their class never had."""
        if not self.forgets:
            return None
        _, y, queries, labels = self.data
        weights = None if self.weights is None else self.weights[:12]
        return {
            "X": queries[6:18],
            "y": (labels[6:18] + 1) % (y.max() + 1),
            "sample_weight": weights,
        }

    def needs(self, conventions: Conventions) -> set[str]:
        """The parameters and features without which an implementation cannot run this case."""
        needed = MODELS[self.model].needs(self.parameters, self.data.X, conventions)
        uses = {"sample_weight": self.weights is not None, "partial_fit": self != self.in_one_fit}
        uses["forget"] = self.forgets
        return needed | {feature for feature, used in uses.items() if used}

    def inputs(self) -> driver.Request:
        """What an implementation is given, under the names of the test vectors."""
        X, y, queries, labels = self.data
        return {
            "id": self.id,
            "estimator": self.model,
            "parameters": self.parameters,
            "X": X,
            "y": y,
            "sample_weight": self.weights,
            "batches": self.batches,
            "forgotten": self.forgotten,
            "queries": queries,
            "query_labels": labels,
        }

    def dtype(self, precision: str) -> str:
        """The type of X for an implementation: its own precision, if that loses nothing."""
        return precision if _is_exact_in(self.model, self.dataset, precision) else "float64"

    def form(self, layout: str, precision: str) -> Callable[[Array], Any]:
        """A function that gives X as the suite does, in the "dense" or the "sparse" layout."""
        return driver.converter(layout, self.dtype(precision))

    def train(self, estimator: Any, convert: Callable[[Array], Any] = np.asarray) -> Any:
        """Train the estimator on this case, and return it."""
        return driver.train(estimator, self.inputs(), convert)


@lru_cache(maxsize=8)
def _data(case: Case) -> Data:
    X, y, queries, labels = datasets.load(case.model, case.dataset)
    own, context = MODELS[case.model], (case.dataset, case.choices)
    return Data(own.for_choices(X, *context), y, own.for_choices(queries, *context), labels)


@cache
def _is_exact_in(model: str, dataset: str, precision: str) -> bool:
    X, _, queries, _ = datasets.load(model, dataset)
    return all((values.astype(precision) == values).all() for values in (X, queries))


@cache
def _weights(kind: str, n: int) -> Array | None:
    rng = np.random.default_rng(1)
    return {
        "whole": rng.integers(1, 6, n).astype(float),
        "fractional": rng.uniform(0.05, 2, n),
        "with_zeros": rng.uniform(0.05, 2, n) * (np.arange(n) % 4 != 1),
        "magnitudes": 10 ** rng.uniform(-6, 6, n),
    }.get(kind)


def _cross(crossed: dict[str, Axis]) -> list[Choices]:
    return [tuple(zip(crossed, values, strict=True)) for values in product(*crossed.values())]


@cache
def cases(model: str) -> list[Case]:
    """The plain cases, with default parameters and no weights; the shapes; then the full cross."""
    own = MODELS[model]
    shapes = [*SHAPES, *WIDE_SHAPES * ("linear" in own.traits)]
    shapes = [shape for shape in shapes if int(shape.split("x")[1]) <= own.widest_shape]
    found = [Case(model, dataset) for dataset in ("plain", *own.datasets, *shapes)]
    crossed, turns = (
        _cross(own.axes | {"weights": SHARED_AXES["weights"]}),
        _cross(own.rotating_axes),
    )
    for turn, (dataset, choices) in enumerate(product(own.datasets, crossed)):
        choices = turns[turn % len(turns)] + choices
        found += [
            Case(model, dataset, (*choices, ("batching", b))) for b in SHARED_AXES["batching"]
        ]
        # Beside a much heavier row that is forgotten, no sum can keep a light one.
        chosen = dict(choices)
        is_simple = dataset == "generated" and chosen["weights"] not in ("with_zeros", "magnitudes")
        is_turn = "priors" in own.rotating_axes or chosen.get("priors", "learned") == "learned"
        if "forgets" in own.traits and is_simple and is_turn:
            found.append(Case(model, dataset, (*choices, ("batching", FORGOTTEN))))
    return found + [Case(model, *extra) for extra in own.extra_cases(_cross(SHARED_AXES))]


@cache
def _by_id() -> dict[str, Case]:
    return {case.id: case for model in MODELS for case in cases(model)}


def find_case(case_id: str) -> Case:
    """Return the case with this id, as printed in a report or a failure."""
    if case_id not in _by_id():
        raise ValueError(f"There is no case {case_id!r}.")
    return _by_id()[case_id]
