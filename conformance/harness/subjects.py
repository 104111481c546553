"""A subject is what the suite judges: one implementation in one numeric mode."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from conformance.harness.deviations import Deviation, read_deviations
from conformance.harness.spec import MODELS

MODES = ("identical", "fast")


@dataclass(frozen=True)
class Subject:
    module_name: str
    precision: str  # "float32" or "float64"
    mode: str | None = None
    deviations: tuple[Deviation, ...] = field(default=(), compare=False, repr=False)
    hashes: Path | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return f"{self.module_name}:{self.mode}" if self.mode else self.module_name

    @property
    def module(self) -> ModuleType:
        return importlib.import_module(self.module_name)

    @property
    def is_reference(self) -> bool:
        return self.module_name == "reference"

    @property
    def models(self) -> list[str]:
        return [model for model in MODELS if hasattr(self.module, model)]

    def left_out_of(self, test: str) -> str:
        """A test's name without this subject's."""
        return test.replace(f"[{self.name}-", "[", 1).replace(f"[{self.name}]", "", 1)

    def make(self, model: str, **parameters: Any) -> Any:
        return getattr(self.module, model)(**parameters)

    def has(self, feature: str, model: str | None) -> bool:
        """Whether the module or the model's class has this name, or there is such a mode."""
        if feature.endswith(" mode"):
            return _accepts(self.module, feature.removesuffix(" mode"))
        if hasattr(self.module, feature) or (model and hasattr(self.make(model), feature)):
            return True
        is_package = hasattr(self.module, "__path__")
        return is_package and bool(importlib.util.find_spec(f"{self.module_name}.{feature}"))

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this subject's mode the default."""
        previous = self.module.set_numeric_mode(self.mode) if self.mode else None
        try:
            yield
        finally:
            if previous:
                self.module.set_numeric_mode(previous)


def version_of(module_name: str) -> str | None:
    package = sys.modules[module_name.partition(".")[0]]
    version = getattr(
        sys.modules[module_name], "__version__", getattr(package, "__version__", None)
    )
    return None if version is None else str(version)


def load(
    module_name: str, precision: str, deviations: Path | None = None, hashes: Path | None = None
) -> list[Subject]:
    """One subject for each numeric mode that the module accepts, or one if it has no modes."""
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise ImportError(f"Importing {module_name} raised {error!r}.") from error
    if not any(hasattr(module, model) for model in MODELS):
        raise ValueError(f"{module_name} has none of the classes {', '.join(MODELS)}.")
    listed = read_deviations(deviations, version_of(module_name)) if deviations else ()
    modes: list[str | None] = [mode for mode in MODES if _accepts(module, mode)]
    subjects = [Subject(module_name, precision, mode, hashes=hashes) for mode in modes or [None]]
    return [
        replace(s, deviations=tuple(_as_matched(s, entry) for entry in listed)) for s in subjects
    ]


def _as_matched(subject: Subject, entry: Deviation) -> Deviation:
    """A test's name may be pasted as pytest prints it."""
    return replace(entry, cases=tuple(map(subject.left_out_of, entry.cases)))


def _accepts(module: ModuleType, mode: str) -> bool:
    if not hasattr(module, "set_numeric_mode"):
        return False
    try:
        with Subject(module.__name__, "", mode).active():
            return True
    except (ValueError, NotImplementedError):
        return False
