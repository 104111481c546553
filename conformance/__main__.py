"""Run the suite from wherever it is installed. Every option goes to pytest."""

import sys
from pathlib import Path

import pytest


def main(arguments: list[str], plugins: tuple[object, ...] = ()) -> int:
    suite, cache = Path(__file__).parent, Path.cwd() / ".pytest_cache"
    settings = ["-c", str(suite / "pytest.ini"), "-o", f"cache_dir={cache}"]
    return pytest.main([str(suite), *settings, *arguments], list(plugins))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
