"""One line of progress in place of thousands of dots and tracebacks. `-v` brings those back."""

from typing import Any

import pytest


class QuietTerminal:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.n_done, self.tenths = config, 0, -1
        config.option.verbose = -1

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Any:
        category, _, _ = yield
        return category, "", ""

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.session = session

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call":
            return
        self.n_done += 1
        total, terminal = self.session.testscollected, self.config.get_terminal_writer()
        if self.tenths < 0:
            terminal.write(f"{total:,} tests:")
        if (tenths := 10 * self.n_done // total) > self.tenths:
            terminal.write(f" {10 * tenths}%", flush=True)
            self.tenths = tenths

    def pytest_sessionfinish(self) -> None:
        reporter: Any = self.config.pluginmanager.get_plugin("terminalreporter")
        if not reporter.stats.get("error"):  # an error is the suite's own, and needs its traceback
            self.config.option.tbstyle, reporter.reportchars = "no", ""
            self.config.option.disable_warnings = True
