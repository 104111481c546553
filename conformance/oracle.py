"""The reference that lies beside this suite, even where a user has a `reference` of their own."""

import importlib
import importlib.util
import sys
from importlib.machinery import PathFinder
from types import ModuleType
from typing import TYPE_CHECKING

from conformance.specification import SUITE

REFERENCE_FILE = SUITE.parent / "reference" / "__init__.py"


def _loaded() -> dict[str, ModuleType]:
    return {name: each for name, each in sys.modules.items() if name.split(".")[0] == "reference"}


def _import_ours() -> ModuleType:
    ours = PathFinder.find_spec("reference", [str(SUITE.parent)])
    usual = importlib.util.find_spec("reference")
    assert ours
    assert ours.loader
    if usual and usual.origin == ours.origin:
        return importlib.import_module("reference")

    # Our files import each other by that name, so they borrow it until they are loaded.
    theirs = {name: sys.modules.pop(name) for name in _loaded()}
    try:
        module = sys.modules["reference"] = importlib.util.module_from_spec(ours)
        ours.loader.exec_module(module)
        return module
    finally:
        for name in _loaded():
            del sys.modules[name]
        sys.modules.update(theirs)


if TYPE_CHECKING:
    import reference
else:
    reference = _import_ours()

__all__ = ["REFERENCE_FILE", "reference"]
