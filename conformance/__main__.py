"""Run the suite from wherever it is installed. Every option goes to pytest."""

import os
import sys
from pathlib import Path

from conformance.specification import SUITE
from conformance.startup import needing_the_extra


def main(arguments: list[str], plugins: tuple[object, ...] = ()) -> int:
    """Nothing of the user's may choose the cases: no conftest, no settings, no plugin."""
    with needing_the_extra():
        import pytest
        import xdist  # type: ignore[import-untyped]  # noqa: F401

    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    settings = ["-c", str(SUITE / "pytest.ini"), "-o", f"cache_dir={Path.cwd() / '.pytest_cache'}"]
    settings += ["--noconftest", "-p", "xdist.plugin", "-p", "conformance.conftest"]
    return pytest.main([str(SUITE), *settings, *arguments], list(plugins))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
