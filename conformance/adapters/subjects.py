"""A subject is what a test judges: one implementation in one numeric mode."""

import importlib
import importlib.util
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from conformance.arithmetic.bounds import Arithmetic
from conformance.models import MODELS
from conformance.models.descriptor import Conventions
from conformance.oracle import reference

MODES = ("identical", "fast")


@dataclass(frozen=True)
class Subject:
    """Plain values only, since it travels to the process in which the implementation runs."""

    module_name: str
    precision: str  # "float32" or "float64"
    mode: str | None = None
    modes: tuple[str, ...] = ()  # all that can start here
    models: tuple[str, ...] = ()
    conventions: Conventions = field(default_factory=dict, hash=False)
    hashes: Path | None = None
    is_reference: bool = False
    strict: bool = True  # whether our additions on accuracy bind it, or only the formulas

    @property
    def arithmetic(self) -> Arithmetic:
        return Arithmetic(self.precision, self.strict, self.strict and self.mode is not None)

    @property
    def module(self) -> ModuleType:
        return reference if self.is_reference else importlib.import_module(self.module_name)

    def follows(self, model: str) -> Conventions:
        return MODELS[model].followed(self.conventions)

    def make(self, model: str, **parameters: Any) -> Any:
        return getattr(self.module, model)(**parameters)

    def has(self, feature: str, model: str | None = None) -> bool:
        """Whether the module or the model's class has this name, or there is such a mode."""
        if feature.endswith(" mode"):
            return feature.removesuffix(" mode") in self.modes
        if hasattr(self.module, feature) or (model and hasattr(self.make(model), feature)):
            return True
        is_package = hasattr(self.module, "__path__") and not self.is_reference
        return is_package and bool(importlib.util.find_spec(f"{self.module_name}.{feature}"))
