"""The three ways to reach an implementation. Each runs a case and returns what was observed."""

import sys
from abc import ABC, abstractmethod
from pathlib import Path
from types import ModuleType
from typing import Any

from conformance.adapters import driver, wire
from conformance.adapters.channel import BreakdownError, Channel
from conformance.adapters.driver import Observed, Problem, Request
from conformance.models import MODELS

# On matrices this small, BLAS threads only spin and take the cores of other workers. Output is
# unbuffered so that a crash loses none.
CHILD_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1"}


class Adapter(ABC):
    greeting: dict[str, Any]  # as docs/adapters.md describes it

    @abstractmethod
    def run(self, mode: str | None, request: Request) -> Observed: ...

    def try_mode(self, mode: str) -> Problem | None:
        """What goes wrong when this numeric mode is chosen."""
        return Problem("unsupported", "it has no modes")

    def close(self) -> None:  # noqa: B027
        """Free what it holds. It may still be used afterwards."""


class InProcess(Adapter):
    """A module that has been imported here. If it crashes, so does this process."""

    def __init__(self, module: ModuleType) -> None:
        self.module, self.greeting = module, driver.greeting(module, MODELS)

    def run(self, mode: str | None, request: Request) -> Observed:
        return driver.run(self.module, mode, request)

    def try_mode(self, mode: str) -> Problem | None:
        return driver.try_mode(self.module, mode)


class InChild(Adapter):
    """A module in a Python process of its own, which `child.py` serves."""

    def __init__(self, module_name: str, python: str, timeout: float) -> None:
        command = [python, str(Path(__file__).with_name("child.py")), module_name, *MODELS]
        self.channel = Channel(command, timeout, CHILD_ENVIRONMENT)
        try:
            self.greeting = wire.decode(self.channel.start())
        except BreakdownError as error:
            raise ImportError(f"Importing {module_name} with {python} {error}") from None
        if isinstance(self.greeting, str):
            self.close()
            raise ImportError(self.greeting)

    def run(self, mode: str | None, request: Request) -> Observed:
        reply = self._ask(request["estimator"], "case", mode, request)
        return {"training": reply} if isinstance(reply, Problem) else reply

    def try_mode(self, mode: str) -> Problem | None:
        problem: Problem | None = self._ask(f"{mode} mode", "mode", mode)
        return problem

    def attempt(self, call: object, model: str, isolated: bool) -> Any:
        """Run a test there. An isolated one may corrupt memory, so the child is not used again."""
        try:
            return self._ask(model, "test", sys.path, wire.encode(call), isolated)
        finally:
            if isolated:
                self.channel.stop()

    def _ask(self, model: str, *message: object) -> Any:
        try:
            return wire.decode(self.channel.ask(wire.encode(message), model))
        except BreakdownError as error:
            return error.problem

    def close(self) -> None:
        self.channel.stop(grace=2)
