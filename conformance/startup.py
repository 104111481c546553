"""What must be settled before the suite imports any library."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from conformance.specification import SUITE


def leave_the_users_folder() -> None:
    """`python -m conformance` puts it first on the path, where it could shadow our libraries.

    Only the process of their implementation should see it.
    """
    is_our_command = sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)] == "conformance"
    is_first = not sys.flags.safe_path and sys.path[0] != str(SUITE.parent)
    if is_our_command and is_first and "--in-process" not in sys.argv:
        del sys.path[0]


@contextmanager
def needing_the_extra() -> Iterator[None]:
    """The estimators install this package too, but not the libraries that it needs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"The conformance suite needs {error.name}, among others. Install them with: "
            'pip install "mojolearn-nb[conformance]", or in a clone: pip install ".[conformance]"',
            name=error.name,
        ) from None
