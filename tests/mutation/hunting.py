"""Judge many mutants for the price of one start.

A pytest plugin takes over a quick run once it is collected. It runs each test on the right code, to
learn which lines the test reaches. Each mutant then gets a fork of this process, and the tests that
reach its line, fastest first, until one fails.
"""

import ast
import functools
import importlib
import os
import resource
import signal
import sys
import time
import warnings
from typing import NamedTuple

import pytest
from cosmic_ray.operators.no_op import NoOp

from conformance.judging import attribution
from conformance.plugin.selection import TRIAL

MEMORY = 4 << 30
PATIENCE = 20  # seconds of processor time for one test, after which it has hung and so failed
LINES = sys.monitoring.COVERAGE_ID, sys.monitoring.events.LINE


class Test(NamedTuple):
    trial: object
    seconds: float
    reached: set  # (file name, line)


class Hunt:
    def __init__(self, name, folder, mutants):
        """`folder` holds a copy of the code under this module name, which the suite judges."""
        self.name, self.folder, self.mutants, self.survivors = name, folder, mutants, []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        self.profile = session.config.option.profile
        for name in ("_expectation", "_yardstick"):  # no mutant changes these, so all share them
            setattr(attribution, name, functools.cache(getattr(attribution, name).__wrapped__))
        self.tests = sorted(self._passing(session.items), key=lambda test: test.seconds)
        control = self.mutants[0]._replace(line=0, operator=NoOp(), occurrence=0)
        running = {}
        for mutant in [control, *self.mutants]:
            if len(running) >= os.process_cpu_count():
                self._collect(running)
            running[self._fork(mutant)] = mutant
        while running:
            self._collect(running)
        assert control in self.survivors, "The right code fails too, so no kill means anything."
        self.survivors.remove(control)
        return True

    def _fork(self, mutant):
        with warnings.catch_warnings(action="ignore"):  # of libraries' idle threads
            if child := os.fork():
                return child
        try:
            os._exit(self._is_killed(mutant))
        finally:  # it cannot even be imported, or ran out of memory
            os._exit(1)

    def _collect(self, running):
        child, status = os.wait()
        if (mutant := running.pop(child, None)) and status == 0:
            self.survivors.append(mutant)

    def _passing(self, items):
        """The reference is no estimator, and some tests beyond the maths fail it as it stands."""
        reached = set()

        def note(code, line):
            if code.co_filename.startswith(str(self.folder)):
                reached.add((os.path.basename(code.co_filename), line))
            return sys.monitoring.DISABLE

        sys.monitoring.use_tool_id(LINES[0], "mutation")
        sys.monitoring.register_callback(*LINES, note)
        sys.monitoring.set_events(*LINES)
        for item in items:
            trial, given = item.stash[TRIAL], item.callspec.params
            if trial.is_isolated or not given.keys() >= set(item._fixtureinfo.argnames):
                continue  # it would need a process or a folder of its own
            item.funcargs = given
            _forget_observations()
            sys.monitoring.restart_events()
            reached.clear()
            began = time.process_time()
            if not self._fails(trial):
                yield Test(trial, time.process_time() - began, reached.copy())
        sys.monitoring.set_events(LINES[0], 0)
        sys.monitoring.free_tool_id(LINES[0])

    def _fails(self, trial):
        return any(c.found.failed and self.profile in c.profiles for c in trial.run().checks)

    def _is_killed(self, mutant):
        lines = {(mutant.file.name, line) for line in _statement(mutant)}
        tests = [test for test in self.tests if test.reached & lines] or self.tests
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        warnings.simplefilter("ignore", SyntaxWarning)
        source = mutant.source()
        for name in [name for name in sys.modules if name.partition(".")[0] == self.name]:
            del sys.modules[name]
        loader = importlib.machinery.SourceFileLoader
        get_code, path = loader.get_code, str(mutant.file)
        loader.get_code = lambda self, name: (
            compile(source, path, "exec") if self.path == path else get_code(self, name)
        )
        signal.setitimer(signal.ITIMER_PROF, PATIENCE)
        candidate = tests[0].trial.candidate
        candidate.adapter.module = importlib.import_module(self.name)
        candidate._lacks.clear()
        _forget_observations()
        for test in tests:
            signal.setitimer(signal.ITIMER_PROF, PATIENCE)
            if self._fails(test.trial):
                return True
        return False


def _forget_observations():
    attribution._observe.cache_clear()
    attribution._measure_dense.cache_clear()


def _statement(mutant):
    """The lines of the innermost statement that holds it. For a default value, its function's."""
    spans = [
        range(node.lineno, node.end_lineno + 1)
        for node in ast.walk(ast.parse(mutant.file.read_text()))
        if isinstance(node, ast.stmt)
    ]
    return min((span for span in spans if mutant.line in span), key=len, default=())
