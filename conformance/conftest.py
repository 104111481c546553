import pytest
from threadpoolctl import threadpool_limits

from conformance.plugin import options
from conformance.plugin.session import Session
from conformance.plugin.terminal import QuietTerminal

collect_ignore = ["peers"]  # --doctest-modules would import them, and they need their libraries


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    """A whole run uses every core unless told otherwise, as by -n 0."""
    chosen = config.option
    is_short = chosen.keyword or chosen.quick or chosen.clause or chosen.in_process
    undecided = getattr(chosen, "numprocesses", 0) is None and not is_short
    if undecided and options.is_whole_suite(config) and not hasattr(config, "workerinput"):
        chosen.numprocesses, chosen.maxprocesses = "auto", 8


def pytest_configure(config: pytest.Config) -> None:
    for marker in options.MARKERS:
        config.addinivalue_line("markers", marker)
    if config.option.help:
        return
    # pytest loads the conftest beside any argument that is a path, such as a deviations file.
    for plugin in config.pluginmanager.get_plugins() if not options.is_built_in(config) else ():
        file = getattr(plugin, "__file__", None) or ""
        if file.endswith("conftest.py") and file != __file__:
            config.pluginmanager.unregister(plugin)
    # On matrices this small, BLAS threads only spin and take the cores of other workers.
    config.add_cleanup(threadpool_limits(1, "blas").restore_original_limits)
    config.pluginmanager.register(Session(config), "conformance-session")
    is_plain = config.option.verbose <= 0 and not config.option.collectonly
    if is_plain and not hasattr(config, "workerinput"):
        config.pluginmanager.register(QuietTerminal(config))
