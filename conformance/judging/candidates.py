"""A candidate is a subject as the suite holds it: with its adapter, and what it lacks."""

import importlib
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from conformance.adapters.adapter import Adapter, InChild, InProcess
from conformance.adapters.command import ByCommand
from conformance.adapters.driver import Observed, Problem
from conformance.adapters.subjects import MODES, Subject
from conformance.matrix.axes import LEAN_AXES, axes
from conformance.matrix.cases import Case
from conformance.models import MODELS
from conformance.models.descriptor import Conventions
from conformance.oracle import REFERENCE_FILE, reference
from conformance.specification import MATHS

# An adapter gets these only if it asks. Beyond the maths, a module's own tests hold it to them.
OPT_IN = ("steps", "labels", "string_labels", "dtype")
FEATURES = ("sample_weight", "partial_fit", "sparse", "forget", *OPT_IN)
OPTIONAL_METHODS = ("predict_log_proba", "predict_joint_log_proba", "forget")
GREETING_KEYS = ("name", "version", "path", "precision", "models", "conventions", "unsupported")
DEFAULT_TIMEOUT = 120.0

NOT_ON_THIS_MACHINE = (
    "ImportError",
    "ModuleNotFoundError",
    "OSError",
    "RuntimeError",
    "NotImplementedError",
)


class Source(NamedTuple):
    """Where an implementation is, and what the user says of it. One of the first two is set."""

    module_name: str = ""
    command: str = ""
    python: str = ""
    in_process: bool = False
    timeout: float = DEFAULT_TIMEOUT
    name: str = ""
    precision: str = ""
    conventions: Conventions = {}  # noqa: RUF012
    unsupported: tuple[str, ...] = ()
    hashes: Path | None = None
    deviations: Path | None = None


class Lack(NamedTuple):
    reason: str
    is_allowed: bool  # declared or optional; otherwise only the maths profile overlooks it


@dataclass(frozen=True, eq=False)
class Candidate:
    implementation: str  # its name, without the mode
    subject: Subject
    adapter: Adapter
    source: Source
    absent_modes: Mapping[str, str] = field(default_factory=dict)  # with the reasons
    _lacks: dict[str, dict[str, Lack]] = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        mode = self.subject.mode
        return f"{self.implementation}:{mode}" if mode else self.implementation

    def left_out_of(self, test: str) -> str:
        """A test's name without this candidate's."""
        return test.replace(f"[{self.name}-", "[", 1).replace(f"[{self.name}]", "", 1)

    def run(self, case: Case, layout: str = "dense", without: Iterable[str] = ()) -> Observed:
        """Put it through a case, without the parameters of these names."""
        request = case.inputs()
        for name in without:
            request["parameters"].pop(name, None)
        request["layout"], request["dtype"] = layout, case.dtype(self.subject.precision)
        request["quantities"] = list(MODELS[case.model].quantities)
        return self.adapter.run(self.subject.mode, request)

    def missing(self, case: Case) -> list[str]:
        """What this case needs of its model, and it lacks."""
        lacks = self.lacks(case.model)
        return sorted(case.needs(self.subject.follows(case.model)) & lacks.keys()) if lacks else []

    def lacks(self, model: str) -> dict[str, Lack]:
        """The parameters, features and quantities that this model of it does not have."""
        if model not in self._lacks:
            self._lacks[model] = _probe(self, model)
        return self._lacks[model]


def _probe(candidate: Candidate, model: str) -> dict[str, Lack]:
    """Only a refusal is a lack. A wrong answer or a crash is left for the cases to report."""
    own, greeting = MODELS[model], candidate.adapter.greeting
    offered, options = greeting["models"][model], [*own.defaults, *FEATURES]
    options = [name for name in options if name != "forget" or "forgets" in own.traits]
    options = [name for name in options if name != "partial_fit" or "one fit" not in own.traits]
    declared = {*greeting.get("unsupported", ()), *candidate.source.unsupported}
    declared |= set() if offered is None else set(options) - set(offered)
    declared |= {"sparse"} if candidate.subject.is_reference else set()
    lacks = {n: Lack("declared", True) for n in [*options, *own.quantities] if n in declared}

    plain = Case(model, "plain")
    observed = candidate.run(plain)
    if "training" in observed:
        return lacks
    for name in own.quantities.keys() - observed.keys() - lacks.keys():
        lacks[name] = Lack(f"it has no {name}", offered is not None or name in OPTIONAL_METHODS)
    if offered is not None:
        return lacks

    if "sparse" not in lacks:
        problem = candidate.run(plain, "sparse").get("training")
        if isinstance(problem, Problem) and problem.kind == "error":
            lacks["sparse"] = Lack(problem.message, False)
    if "string_labels" not in lacks:
        problem = candidate.run(replace(plain, choices=(("labels", "words"),))).get("training")
        if isinstance(problem, Problem) and _is_refusal(problem, {""}):
            lacks["string_labels"] = Lack(problem.message, True)
    tried, crossed = set(lacks), {a: axis for a, axis in axes(model).items() if a not in LEAN_AXES}
    settings = [(a, v, s) for a, axis in crossed.items() for v, s in axis.items()]
    for axis, value, _ in sorted(settings, key=lambda each: each[2].least_profile != MATHS):
        trial = replace(plain, choices=((axis, value),))
        used = trial.parameters.keys() | trial.needs({})
        if new := used - tried:
            tried |= used
            problem = candidate.run(trial).get("training")
            if isinstance(problem, Problem) and _is_refusal(problem, new):
                lacks |= {name: Lack(problem.message, name in OPTIONAL_METHODS) for name in new}
    return lacks


def _is_refusal(problem: Problem, names: set[str]) -> bool:
    """Whether it says "I have no such thing", where any other error says "I tried and failed"."""
    named = "|".join([*names, "takes no (keyword )?arguments"])
    return bool(re.match(f"NotImplementedError|TypeError.*({named})", problem.message))


@cache
def _imported(module_name: str) -> InProcess:
    try:
        return InProcess(importlib.import_module(module_name))
    except Exception as error:
        raise ImportError(f"Importing {module_name} raised {error!r}.") from error


def _connect(source: Source) -> Adapter:
    if source.command:
        return ByCommand(source.command, source.timeout)
    if not source.in_process:
        return InChild(source.module_name, source.python or sys.executable, source.timeout)
    is_oracle = source.module_name == "reference"
    return InProcess(reference) if is_oracle else _imported(source.module_name)


def load(source: Source, strict: bool = True) -> list[Candidate]:
    """One candidate for each numeric mode that can start here, or one if there are no modes."""
    adapter = _connect(source)
    try:
        return _candidates(adapter, source, strict)
    except BaseException:
        adapter.close()
        raise


def _candidates(adapter: Adapter, source: Source, strict: bool) -> list[Candidate]:
    greeting = adapter.greeting
    name = str(source.name or greeting.get("name") or source.module_name or "command")
    _check_greeting(name, greeting, source)
    subject = Subject(
        source.module_name,
        source.precision or greeting["precision"],
        models=tuple(greeting["models"]),
        conventions=checked_conventions({**greeting.get("conventions", {}), **source.conventions}),
        hashes=source.hashes,
        is_reference=greeting.get("path") == str(REFERENCE_FILE),
        strict=strict,
    )
    modeless = Candidate(name, subject, adapter, source)
    if not greeting.get("has_modes"):
        return [modeless]

    absent = {mode: why for mode in MODES if (why := _why_absent(modeless, mode))}
    modes = tuple(mode for mode in MODES if mode not in absent)
    subjects = [replace(subject, mode=mode, modes=modes) for mode in modes] or [subject]
    return [Candidate(name, each, adapter, source, absent) for each in subjects]


def _why_absent(modeless: Candidate, mode: str) -> str:
    """Why a mode cannot start here, if it cannot. Some libraries find that out only at `fit`."""
    if problem := modeless.adapter.try_mode(mode):
        return problem.message
    if modeless.source.in_process:
        return ""
    in_mode = replace(modeless, subject=replace(modeless.subject, mode=mode))
    answer = in_mode.run(Case(modeless.subject.models[0], "plain")).get("training")
    is_absent = isinstance(answer, Problem) and answer.message.startswith(NOT_ON_THIS_MACHINE)
    return answer.message if is_absent and isinstance(answer, Problem) else ""


def _check_greeting(name: str, greeting: dict[str, Any], source: Source) -> None:
    def require_among(given: Iterable[str], known: Iterable[str], what: str) -> None:
        if unknown := [each for each in given if each not in known]:
            raise ValueError(f"{name}: unknown {what} {unknown[0]!r}; use {', '.join(known)}.")

    if not greeting["models"]:
        raise ValueError(f"{name} has none of the classes {', '.join(MODELS)}.")
    require_among(greeting.keys() - {"has_modes"}, GREETING_KEYS, "key")
    require_among(greeting["models"], MODELS, "model")
    for model, offered in greeting["models"].items():
        require_among(offered or (), [*MODELS[model].defaults, *FEATURES], f"option of {model}")
    names = {name for own in MODELS.values() for name in (*own.defaults, *own.quantities)}
    unsupported = [*greeting.get("unsupported", ()), *source.unsupported]
    require_among(unsupported, [*FEATURES, *sorted(names)], "unsupported feature")
    if (source.precision or greeting.get("precision")) not in ("float32", "float64"):
        raise ValueError(f"{name} needs --precision float32 or float64.")
    if not isinstance(greeting.get("conventions", {}), dict):
        raise ValueError(f'{name}: "conventions" must map names to values.')


def checked_conventions(given: Conventions) -> Conventions:
    """With numbers as floats, and without those that change no model."""
    checked: dict[str, str | float] = {}
    for key, value in given.items():
        model, _, name = key.rpartition(".")
        offered = [own.conventions for own in MODELS.values() if model in ("", own.name)]
        if not (known := [each[name] for each in offered if name in each]):
            names = {name for each in offered for name in each}
            advice = f"use {', '.join(sorted(names))}" if names else f"{model} is not a model"
            raise ValueError(f"There is no convention {key!r}; {advice}.")
        try:
            checked[key] = float(value)
        except TypeError, ValueError:
            checked[key] = str(value)
        if not any(each.admits(checked[key]) for each in known):
            choices = [*known[0].values, *["a number from 0"] * known[0].takes_a_number]
            raise ValueError(f"The convention {key} is {' or '.join(choices)}; got {value!r}.")

    def followed(declared: Conventions) -> list[Conventions]:
        return [own.followed(declared) for own in MODELS.values()]

    for key in list(checked):
        if followed(others := {k: v for k, v in checked.items() if k != key}) == followed(checked):
            checked = others
    return checked
