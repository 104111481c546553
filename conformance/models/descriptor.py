"""Everything that the suite needs to know about a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import numpy as np

from conformance.arithmetic.bounds import Array, Bounds, log
from conformance.arithmetic.exact import Number, Training
from conformance.oracle import reference
from conformance.specification import DOCUMENTED, FULL, MATHS

Parameters = Mapping[str, Any]
Choices = tuple[tuple[str, str], ...]  # (axis, value)
Conventions = Mapping[str, str | float]

# An error spreads from each stage to the next, so the earliest one that departs shows the cause.
STAGES = ("training", "counts", "tables", "scores", "probabilities", "labels")


class Quantity(NamedTuple):
    """A fitted attribute or a method, whose value is compared with the reference's."""

    clause: str
    stage: str
    class_axis: int | None = 0  # the axis of its array that runs over the classes


class Setting(NamedTuple):
    """One value of an axis of the case matrix."""

    parameters: Parameters = MappingProxyType({})  # a callable takes (n_features, n_classes)
    least_profile: str = MATHS  # the first that asks for it
    feature: str = ""  # what an implementation needs for it, besides the parameters
    clause: str = ""  # broken by a value that is right without this setting, and wrong with it


class Convention(NamedTuple):
    """A choice on which respected libraries differ. The first value is the specification's."""

    clause: str
    values: tuple[str, ...]
    takes_a_number: bool = False

    def admits(self, value: str | float) -> bool:
        if isinstance(value, str):
            return value in self.values
        return self.takes_a_number and 0 <= value < np.inf


Axis = dict[str, Setting]


def rising_priors(n_features: int, n_classes: int, first: float = 1) -> Array:
    shares = np.append(first, np.arange(2.0, n_classes + 1))
    return np.asarray(shares / shares.sum())


def priors_with_zero(n_features: int, n_classes: int) -> Array:
    return rising_priors(n_features, n_classes, first=0)


def quantities(counts: dict[str, Quantity], joint_clause: str) -> dict[str, Quantity]:
    """A model's own attributes among those that every model has, from first stage to last."""
    return {
        "classes_": Quantity("TRAIN-6", "training", None),
        "n_features_in_": Quantity("TRAIN-4", "training", None),
        "class_count_": Quantity("TRAIN-1", "counts"),
        **counts,
        "predict_joint_log_proba": Quantity(joint_clause, "scores", 1),
        "predict_proba": Quantity("PRED-1", "probabilities", 1),
        "predict_log_proba": Quantity("PRED-2", "probabilities", 1),
        "predict": Quantity("PRED-3", "labels", None),
        "score": Quantity("PRED-4", "labels", None),
    }


class Model(ABC):
    """A subclass with a `name` describes the class of that name, in `reference` and elsewhere."""

    described: ClassVar[dict[str, Model]] = {}

    name: ClassVar[str]
    defaults: ClassVar[Parameters]  # the constructor's, in order
    quantities: ClassVar[dict[str, Quantity]]
    bounds: ClassVar[type[Bounds]]
    conventions: ClassVar[dict[str, Convention]] = {}

    # Tests choose their models by these:
    #   documented    the documented interface describes it
    #   scikit-learn  scikit-learn has a class of this name
    #   counts        it counts, smooths by alpha, and has tables of log probabilities
    #   linear        its score is linear in the features, and alpha may differ by feature
    #   magnitudes    the size of a value matters, so that a score can overflow
    #   measurements  it takes real numbers of either sign, in any unit
    #   codes         its values are category codes
    #   kinds         a column of bools, or of a categorical dtype, holds categories
    #   forgets       it has `forget`
    #   one fit       it has no `partial_fit`
    #   priors        its score includes the prior
    traits: ClassVar[frozenset[str]]

    smoothing: ClassVar[str] = ""  # the names of two parameters
    priors: ClassVar[str]
    stability_clause: ClassVar[str]  # what code breaks that is only as accurate as a textbook's
    changed: ClassVar[Parameters]  # values that give other predictions than the defaults do
    bad_parameters: ClassVar[list[tuple[str, Any]]] = []
    bad_values: ClassVar[list[float]] = []  # in X, which training refuses ...
    bad_value_parameters: ClassVar[Parameters] = {}  # ... given these parameters

    axes: ClassVar[dict[str, Axis]]  # crossed with each other, the weights and the batchings
    rotating_axes: ClassVar[dict[str, Axis]] = {}  # their values take turns, to keep a run short
    extra_settings: ClassVar[dict[str, Axis]] = {}  # values that only `extra_cases` choose
    datasets: ClassVar[dict[str, str]] = {"generated": MATHS, "digits": MATHS}  # least profiles
    widest_shape: ClassVar[float] = np.inf  # in features
    unsuited: ClassVar[frozenset[str]] = frozenset()  # data sets and values of no lean case
    for_weights_and_batches: ClassVar[Choices] = ()  # what `maths` needs to judge those

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            Model.described[cls.name] = cls()

    def exact_score(self, training: Training, x: list[Number]) -> Number:
        """One class's joint score for one row, in mpmath. A model of one fit has no closed form."""
        raise NotImplementedError

    @abstractmethod
    def draw(self, rng: np.random.Generator, tilt: Array) -> Array:
        """Random X, exact in float32. `tilt` is each cell's small shift by its row's class."""

    @abstractmethod
    def close_calls(self) -> tuple[Array, Array, Array]:
        """X, y of two classes, and uncertain queries that plain float32 scores get wrong."""

    def adapt(self, dataset: str, X: Array, y: Array, n_training: int) -> Array:
        """A data set's X as this model takes it. Rows from `n_training` on are held out."""
        return X

    def between(self, dataset: str, X: Array, y: Array, first: Array, second: Array) -> Array:
        """Queries that lie between pairs of rows, so that the model is unsure of them."""
        return np.where(np.arange(X.shape[1]) % 2, first, second)

    def for_choices(self, X: Array, dataset: str, choices: Choices) -> Array:
        """X or the queries, as a case with these choices needs them."""
        return X

    def for_hashes(self, X: Array, y: Array) -> tuple[Array, Parameters]:
        """X and the parameters whose results have published bits."""
        return X, {}

    def extra_cases(self, usual: list[Choices]) -> Iterator[tuple[str, Choices]]:
        """(data set, choices) outside the cross. `usual` holds each weighting and batching."""
        return iter(())

    def least_profile(self, choices: Choices) -> str:
        """The first profile that asks for this combination, each of whose values it asks for."""
        return MATHS

    def needs(self, parameters: Parameters, X: Array, conventions: Conventions) -> set[str]:
        """The parameters without which an implementation cannot run a case."""
        defaults = self.defaults
        return {n for n, value in parameters.items() if not np.array_equal(value, defaults[n])}

    def followed(self, declared: Conventions) -> Conventions:
        """The declared conventions that concern this model and are not the specification's."""
        found = {}
        for name, convention in self.conventions.items():
            value = declared.get(f"{self.name}.{name}", declared.get(name, convention.values[0]))
            if convention.admits(value) and value != convention.values[0]:
                found[name] = value
        return found

    def reference(self, **parameters: Any) -> Any:
        return getattr(reference, self.name)(**parameters)

    def follow(self, fitted: Any, conventions: Conventions) -> None:  # noqa: B027
        """Change a fitted reference to these conventions. ValueError if they leave it undefined."""


ALPHAS = {
    "tiny": Setting({"alpha": 1e-10}, FULL),
    "small": Setting({"alpha": 0.3}),
    "one": Setting({"alpha": 1.0}),
    "large": Setting({"alpha": 250.0}),
}
PRIORS = {
    "learned": Setting(),
    "uniform": Setting({"fit_prior": False}),
    "given": Setting({"class_prior": rising_priors}),
    "with_zero": Setting({"class_prior": priors_with_zero}, DOCUMENTED),
}


class CountingModel(Model):
    """What the models that count and smooth by alpha have in common."""

    smoothing, priors, stability_clause = "alpha", "class_prior", "ALPHA-4"
    conventions: ClassVar = {"prior": Convention("PRIOR-1", ("plain", "add-alpha", "add-one"))}

    def draw(self, rng: np.random.Generator, tilt: Array) -> Array:
        return np.minimum(rng.poisson(np.exp(tilt)), 3).astype(float)

    def adapt(self, dataset: str, X: Array, y: Array, n_training: int) -> Array:
        if dataset == "generated":  # in one class, a feature is always on, and in others never
            X[:, 0], X[:, 1] = np.where(y == 0, 3, X[:, 0]), X[:, 1] * (y == 1)
        return X

    def follow(self, fitted: Any, conventions: Conventions) -> None:
        prior = conventions.get("prior", "plain")
        if prior != "plain" and fitted.fit_prior and fitted.class_prior is None:
            counts = fitted.class_count_ + (np.mean(fitted.alpha) if prior == "add-alpha" else 1)
            fitted.class_log_prior_ = log(counts) - log(counts.sum())
