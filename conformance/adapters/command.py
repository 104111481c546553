"""An implementation in any language, reached over JSON lines. docs/adapters.md is the protocol."""

import json
import os
import shlex
from typing import Any

import numpy as np

from conformance.adapters.adapter import Adapter
from conformance.adapters.channel import BreakdownError, Channel
from conformance.adapters.driver import ANSWERS, Observed, Problem, Request

PROTOCOL = 1


def plain(value: Any) -> Any:
    """Nested lists, with null for NaN and a string for minus infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    array = np.asarray(value)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        cells = np.where(np.isnan(array), np.array(None), array.astype(object))
        return np.where(np.isneginf(array), "-Infinity", cells).tolist()
    return array.tolist()


class ByCommand(Adapter):
    def __init__(self, command: str, timeout: float) -> None:
        if not (words := shlex.split(command, posix=os.name == "posix")):
            raise ValueError("--command is empty.")
        self.channel = Channel(words, timeout)
        try:
            self.greeting = self._parse(self.channel.start(), "greeting")
            if (protocol := self.greeting.pop("protocol", None)) != PROTOCOL:
                raise self._malformed("greeting", f'"protocol" must be {PROTOCOL}, not {protocol}')
            models = self.greeting.get("models")
            if not isinstance(models, dict) or not all(map(_is_names, models.values())):
                raise self._malformed("greeting", '"models" must map class names to lists of names')
        except BreakdownError as error:
            raise ValueError(f"{command} {error}") from None
        except OSError as error:
            raise ValueError(f"{command} cannot start: {error}") from None

    def run(self, mode: str | None, request: Request) -> Observed:
        unasked = {"dtype", "quantities"} - set(self.greeting["models"][request["estimator"]])
        sent = {key: value for key, value in request.items() if key not in unasked}
        try:
            line = self.channel.ask(json.dumps(plain(sent)).encode(), request["estimator"])
            return self._observed(self._parse(line, "reply"), request)
        except BreakdownError as error:
            return {"training": error.problem}

    def _parse(self, line: bytes, what: str) -> dict[str, Any]:
        try:
            content = json.loads(line)
        except ValueError as error:
            advice = "Anything else that it prints belongs on standard error"
            raise self._malformed(what, f"{line[:80]!r} is not JSON ({error}). {advice}") from None
        if not isinstance(content, dict):
            raise self._malformed(what, f"{line[:80]!r} is not a JSON object")
        return content

    def _observed(self, reply: dict[str, Any], request: Request) -> Observed:
        if (given := reply.pop("id", None)) != request["id"]:
            raise self._malformed("reply", f'"id" must be the request\'s, not {given!r}')
        for kind in ("error", "unsupported"):
            if kind in reply:
                return {"training": Problem(kind, str(reply[kind])[:300])}
        if unknown := sorted(reply.keys() - request["quantities"]):
            known = ", ".join(request["quantities"])
            raise self._malformed(
                "reply", f"unknown key {unknown[0]!r}; the quantities are {known}"
            )
        if not reply.keys() & ANSWERS:
            raise self._malformed("reply", f"it holds none of {', '.join(ANSWERS)}")
        texts = ("classes_", "predict") if request["y"].dtype.kind == "U" else ()
        return {
            name: _array(name, reply[name], str if name in texts else float)
            for name in request["quantities"]
            if name in reply
        }

    def _malformed(self, what: str, cause: str) -> BreakdownError:
        return self.channel.broken("error", f"sent a malformed {what}: {cause}.")

    def close(self) -> None:
        self.channel.stop(grace=2)


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _array(name: str, value: Any, dtype: type) -> Any:
    """NumPy reads null as NaN, and the strings "NaN", "-Inf" and "-Infinity" as those numbers."""
    try:
        return np.array(value, dtype=dtype)
    except (TypeError, ValueError) as error:
        message = f"sent a malformed reply: {name} is not a rectangular array of numbers ({error})"
        return Problem("error", message[:300])
