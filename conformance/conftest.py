import pytest
from hypothesis import HealthCheck, Phase, settings
from threadpoolctl import threadpool_limits

from conformance.harness import options
from conformance.harness.plugin import Judge

# Seeded, and without shrinking: an example is a seed and a shape, and is small already.
settings.register_profile(
    "conformance",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    phases=[Phase.explicit, Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("conformance")


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    """A whole run uses every core unless told otherwise, as by -n 0."""
    undecided = getattr(config.option, "numprocesses", 0) is None and not config.option.keyword
    if undecided and options.is_whole_suite(config) and not hasattr(config, "workerinput"):
        config.option.numprocesses, config.option.maxprocesses = "auto", 8


def pytest_configure(config: pytest.Config) -> None:
    for marker in options.MARKERS:
        config.addinivalue_line("markers", marker)
    # On matrices this small, BLAS threads only spin and take the cores of other workers.
    config.add_cleanup(threadpool_limits(1, "blas").restore_original_limits)
    config.pluginmanager.register(Judge(config, options.subjects(config)), "conformance-judge")
