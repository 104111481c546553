"""One call of a test outside the matrix, made wherever the implementation is."""

import importlib
import re
import traceback
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

from conformance.adapters.driver import describe, in_mode
from conformance.adapters.subjects import Subject
from conformance.judging.comparison import DisagreementError, Measurement
from conformance.specification import SUITE

NOISE = re.compile(r" (?:\+ |assert |Use -v|At index|First 5|Mismatch at)")


class Call(NamedTuple):
    module_name: str
    function_name: str
    subject: Subject
    arguments: dict[str, Any]
    needs: tuple[str, ...]

    def load(self) -> Callable[..., None]:
        module = importlib.import_module(self.module_name)
        function: Callable[..., None] = getattr(module, self.function_name)
        return function

    def make(self) -> None:
        subject, model = self.subject, self.arguments.get("model")
        with warnings.catch_warnings(action="ignore"), in_mode(subject.module, subject.mode):
            for name in self.needs:
                if not subject.has(name, model):
                    pytest.skip(name)
            self.load()(subject=subject, **self.arguments)

    def attempt(self) -> list[Measurement]:
        """What did not pass."""
        try:
            self.make()
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            return findings(error)
        return []


def findings(error: BaseException) -> list[Measurement]:
    """What the error that ended a test says of the implementation."""
    if isinstance(error, pytest.skip.Exception):
        return [Measurement("", "unsupported", note=str(error))]
    output = "".join(traceback.format_exception(error))
    if isinstance(error, DisagreementError):
        return [each._replace(output=output) for each in error.measurements]
    if not isinstance(error, AssertionError | pytest.fail.Exception):
        return [Measurement("", "error", note=describe(error), output=output)]
    frames = traceback.extract_tb(error.__traceback__)
    line = next(
        (f.line for f in reversed(frames) if f.filename.startswith(str(SUITE / "test_"))), ""
    )
    # Only a test's own message, or pytest's account of an `assert`, says what was asked.
    said = NOISE.split(describe(error).partition(": ")[2])[0].strip()
    is_enough = said and not str(line).startswith(("with pytest.raises", "np.testing"))
    note = said if is_enough else f"{said or 'not true'}: {str(line).partition('  #')[0]}"
    return [Measurement("", "wrong", note=note, output=output)]
