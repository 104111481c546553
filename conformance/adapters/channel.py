"""A long-lived child process that answers one line with one line. A dead one is started again."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import IO

from conformance.adapters.driver import Problem

START_SECONDS = 30  # beyond the time limit, to import a library or start a virtual machine
LEAST_PATIENCE = 120  # seconds
OUTPUT_BYTES, OUTPUT_LINES = 50_000, 30


class BreakdownError(Exception):
    """The child crashed, exited, hung or talked nonsense."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(f"{problem.message}\n{problem.output}".strip())
        self.problem = problem


class GaveUpError(Exception):
    """So much time went on one model's crashes and hangs that the rest of it is not tried."""


class Channel:
    """The child speaks first, with a greeting."""

    def __init__(
        self, command: Sequence[str], timeout: float, environment: Mapping[str, str] | None = None
    ) -> None:
        self.command, self.timeout, self.environment = command, timeout, environment
        self._process: subprocess.Popen[bytes] | None = None
        self._output: IO[bytes] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._seconds_lost: dict[str, float] = defaultdict(float)

    def start(self) -> bytes:
        """Start the child, and return its greeting."""
        self.stop()
        self._process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env=self.environment and {**os.environ, **self.environment},
            start_new_session=True,  # so that whatever it starts can be stopped with it
        )
        return self._converse(b"", self.timeout + START_SECONDS, "its greeting")

    def ask(self, line: bytes, model: str) -> bytes:
        if self._seconds_lost[model] > max(LEAST_PATIENCE, 5 * self.timeout):
            raise GaveUpError(
                f"Crashes and hangs took too long, so the rest of {model} did not run."
            )
        began = time.monotonic()
        try:
            if not self._process:
                self.start()
            return self._converse(line + b"\n", self.timeout, "a reply")
        except BreakdownError:
            self._seconds_lost[model] += time.monotonic() - began
            raise

    def _converse(self, line: bytes, seconds: float, awaited: str) -> bytes:
        process = self._process
        assert process
        assert process.stdin
        assert process.stdout
        if line:
            self._output.truncate(self._output.seek(0))  # the child shares this position
        # Killing the child also ends a write that it does not read.
        watchdog, began = threading.Timer(seconds, _kill, [process]), time.monotonic()
        watchdog.start()
        try:
            with contextlib.suppress(OSError):
                process.stdin.write(line)
                process.stdin.flush()
            if (reply := process.stdout.readline()).endswith(b"\n"):
                return reply
            status = process.wait()
        finally:
            watchdog.cancel()
        if time.monotonic() - began >= seconds:
            raise self.broken("timeout", f"timed out after {seconds:g} s without {awaited}")
        ending = f"exited with status {status}"
        if status < 0:
            ending = f"was killed by {signal.Signals(-status).name}"
        unfinished = f"; its last line had no end: {reply[:80]!r}" if reply else ""
        raise self.broken("crash", f"crashed: the process {ending} before {awaited}{unfinished}")

    def broken(self, kind: str, message: str) -> BreakdownError:
        """Stop the child, since it may be out of step, and return the error to raise."""
        self.stop()
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - OUTPUT_BYTES))
        lines = self._output.read().decode(errors="replace").strip().splitlines()
        # After a fatal error Python lists every extension module, which would crowd out the rest.
        lines = [line[:300] for line in lines if not line.startswith("Extension modules: ")]
        output = "\n".join(lines[-OUTPUT_LINES:]).strip()
        return BreakdownError(Problem(kind, message, output))

    def stop(self, grace: float = 0) -> None:
        """Close the child's input, and kill whatever is left after this many seconds."""
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                process.communicate(timeout=grace)
            _kill(process)
            process.wait()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
