"""The case matrix: each model's parameters x weights x batching x data, and a few lean cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np

from conformance.adapters import driver
from conformance.arithmetic.bounds import Array
from conformance.matrix import datasets
from conformance.matrix.axes import DTYPES, FORGOTTEN, LABELS, SHARED_AXES, axes, plain_choices
from conformance.matrix.drawing import Data, generate
from conformance.matrix.extremes import EXTREMES
from conformance.matrix.lives import lived
from conformance.models import MODELS
from conformance.models.descriptor import Axis, Choices, Conventions, Setting
from conformance.specification import DOCUMENTED, FULL, MATHS, PROFILES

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
    def settings(self) -> dict[str, Setting]:
        return {axis: axes(self.model)[axis][value] for axis, value in self.choices}

    def without(self, axis: str) -> Case:
        """The same case, but plain on this axis."""
        plain = plain_choices(self.model)[axis]
        choices = tuple((a, plain if a == axis else value) for a, value in self.choices)
        return Case(self.model, self.dataset, choices)

    @cached_property
    def in_one_fit(self) -> Case:
        """The same case without its batching, which must not matter."""
        return self.without("batching")

    @cached_property
    def profiles(self) -> tuple[str, ...]:
        own = MODELS[self.model]
        least = max(
            own.least_profile(self.choices),
            own.datasets.get(self.dataset, FULL if self.dataset.endswith("x1") else MATHS),
            *(setting.least_profile for setting in self.settings.values()),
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
        X, y, _, _ = datasets.load(self.model, self.dataset)
        return {
            name: value(X.shape[1], y.max() + 1) if callable(value) else value
            for setting in self.settings.values()
            for name, value in setting.parameters.items()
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
        needed |= {"partial_fit"} if self.forgets else set()
        return needed | {setting.feature for setting in self.settings.values() if setting.feature}

    def inputs(self) -> driver.Request:
        """What an implementation is given, under the names of the test vectors."""
        X, y, queries, labels = self.data
        request: driver.Request = {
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
        if (life := self.chosen["life"]) != "once":
            request["steps"] = lived(life, driver.steps(request), queries, self._elsewhere)
        return request

    def _elsewhere(self, n_features: int, n_classes: int) -> tuple[Array, Array]:
        """Other rows, with larger values, so that whatever a model keeps of them shows."""
        X, y = generate(self.model, 50, n_features, n_classes, seed=1)
        return MODELS[self.model].for_choices(X + 1, self.dataset, self.choices), y

    def dtype(self, precision: str) -> str:
        """The type of X for an implementation: its own precision, if that loses nothing."""
        if self.chosen["dtype"] in DTYPES:
            return self.chosen["dtype"]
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
    if names := LABELS.get(case.chosen["labels"]):
        y, labels = np.take(names, y), np.take(names, labels)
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
        "huge": rng.integers(1, 6, n) * 2.0**29 + 1,  # so that every count passes 2^31
    }.get(kind)


def _cross(crossed: dict[str, Axis]) -> list[Choices]:
    return [tuple(zip(crossed, values, strict=True)) for values in product(*crossed.values())]


def _lean(model: str) -> Iterator[tuple[str, Choices]]:
    own = MODELS[model]
    for dataset in EXTREMES:
        yield dataset, ()
    for dtype, held in DTYPES.items():
        yield from ((dataset, (("dtype", dtype),)) for dataset in held)
    for labels in LABELS:
        yield "plain", (("labels", labels),)
    for life in ("refit", "refit_smaller", "predicting", "twins"):
        yield "plain", (("life", life),)
    yield "plain", ((own.smoothing, "large"), ("life", "twins"))  # the twin has the defaults
    yield "plain", (("priors", "given"), ("labels", "gaps"))
    in_halves = "batching", "even"
    for dataset, choices in [
        ("plain", [("weights", "huge")]),
        ("plain", [("weights", "huge"), in_halves]),
        ("plain", [("labels", "negative"), ("weights", "fractional")]),
        *(("plain", [("life", each), in_halves]) for each in ("predicting", "twins", "continued")),
        *(("plain", [("labels", each), ("batching", "by_class")]) for each in ("gaps", "words")),
        ("bytes", [("dtype", "uint8"), ("weights", "fractional")]),
        ("bytes", [("dtype", "uint8"), in_halves]),
        *((each, [in_halves]) for each in ("heavy", "many_classes", "millionths")),
    ]:
        yield dataset, (*own.for_weights_and_batches, *choices)


@cache
def lean_cases(model: str) -> list[Case]:
    """A model's life, real labels, dtypes and units, and scale: each tried once or twice."""
    own, offered = MODELS[model], axes(model)
    return [
        Case(model, dataset, choices)
        for dataset, choices in _lean(model)
        if dataset not in EXTREMES or own.traits.issuperset(EXTREMES[dataset].traits)
        if own.unsuited.isdisjoint([dataset, *dict(choices).values()])
        if all(value in offered.get(axis, ()) for axis, value in choices)
    ]


@cache
def cases(model: str) -> list[Case]:
    return [*broad_cases(model), *lean_cases(model)]


@cache
def broad_cases(model: str) -> list[Case]:
    """The plain cases, with default parameters and no weights; the shapes; then the full cross."""
    own = MODELS[model]
    shapes = [*SHAPES, *WIDE_SHAPES * ("linear" in own.traits)]
    shapes = [shape for shape in shapes if int(shape.split("x")[1]) <= own.widest_shape]
    found = [Case(model, dataset) for dataset in ("plain", *own.datasets, *shapes)]
    crossed, turns = (
        _cross(own.axes | {"weights": SHARED_AXES["weights"]}),
        _cross(own.rotating_axes),
    )
    batchings = [name for name in axes(model)["batching"] if name != FORGOTTEN]
    for turn, (dataset, choices) in enumerate(product(own.datasets, crossed)):
        choices = turns[turn % len(turns)] + choices
        found += [Case(model, dataset, (*choices, ("batching", b))) for b in batchings]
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
