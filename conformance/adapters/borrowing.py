"""Run one of the suite's tests in the child, whose environment may lack what the test imports.

The test tools are borrowed from the suite's environment. A missing library is replaced by a
stand-in while the test's file loads, so that only the tests that really use it are unsupported.
So is Hypothesis, whose compiled part fits one minor version of Python.
"""

import importlib.util
import inspect
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from conformance.adapters import wire

TOOLS = ("pytest", "hypothesis", "mpmath")
LIBRARIES = {"scipy", "sklearn", "joblib", "pandas", "polars", "pyarrow"}
MEMORY_CAP = 4 << 30


class Missing(BaseException):
    """Not an Exception, so that no test mistakes it for the error that it expects."""


class StandIn(ModuleType):
    """A missing library, or anything in it."""

    def __getattr__(self, name: str) -> StandIn:
        if name.startswith("__"):
            raise AttributeError(name)
        return type(self)(self.__name__)

    def __call__(self, *arguments: object, **options: object) -> object:
        raise Missing(f"{self.__name__.partition('.')[0]}, which is not installed")


class NoHypothesis(StandIn):
    """Its strategies, decorators and base classes are used while a file loads."""

    def __mro_entries__(self, bases: object) -> tuple[()]:
        return ()

    def __call__(self, *arguments: object, **options: object) -> object:
        if self.__name__ not in sys.modules:  # so the file has loaded, and this is a test
            raise Missing("hypothesis, which is built for another Python")
        if arguments and inspect.isfunction(arguments[0]):

            def test(**_: object) -> None:
                self()

            return test
        return self


def modules_of(distribution: str, folders: Sequence[str]) -> Iterator[str]:
    """The top-level modules that it installed in these folders, and those of what it requires."""
    for found in metadata.distributions(name=distribution, path=list(folders)):
        for top in {file.parts[0] for file in found.files or ()}:
            yield inspect.getmodulename(top) or top
        for requirement in found.requires or ():
            if not re.search(r"\bextra\b", requirement):
                yield from modules_of(re.split(r"[^\w.-]", requirement)[0], folders)


class Lender:
    """The last import hook, asked only for what the environment lacks."""

    def __init__(self, folders: Sequence[str]) -> None:
        self.folders, self.offers_stand_ins = folders, False
        self.lent = {name for tool in TOOLS for name in modules_of(tool, folders)}
        self.stand_ins = dict.fromkeys(LIBRARIES, StandIn)

    def install(self) -> Lender:
        has_its_own = importlib.util.find_spec("hypothesis")
        sys.meta_path.append(self)
        try:
            if not has_its_own:
                importlib.import_module("hypothesis")
        except ImportError:
            self.lent.discard("hypothesis")
            self.stand_ins["hypothesis"] = NoHypothesis
        return self

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name in self.lent:
            return PathFinder.find_spec(name, self.folders)
        if self.offers_stand_ins and name.partition(".")[0] in self.stand_ins:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.stand_ins[spec.name.partition(".")[0]](spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def run_test(folders: Sequence[str], call: bytes, caps_memory: bool) -> Any:
    """What `Call.attempt` returns. `folders` is the suite's `sys.path`."""
    from conformance.adapters.driver import Problem, describe

    lender = next((hook for hook in sys.meta_path if isinstance(hook, Lender)), None)
    lender = lender or Lender(folders).install()
    if caps_memory and sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        try:
            importlib.import_module("pytest")  # first, since it asks which libraries there are
            lender.offers_stand_ins = True
            test = wire.decode(call)
            test.load()
        except (ImportError, SyntaxError, AttributeError) as error:
            return Problem("unsupported", f"a test that cannot load there ({describe(error)})")
        finally:  # the implementation must not take a stand-in for the library
            lender.offers_stand_ins = False
            for name in [name for name, each in sys.modules.items() if isinstance(each, StandIn)]:
                del sys.modules[name]
        with warnings.catch_warnings(action="ignore"):
            return test.attempt()
    except Missing as library:
        return Problem("unsupported", str(library))
