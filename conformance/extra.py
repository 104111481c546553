"""The estimators install this package too, but not the libraries that it needs."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"The conformance suite needs {error.name}, among others. Install them with: "
            'pip install "mojolearn-nb[conformance]", or in a clone: pip install ".[conformance]"',
            name=error.name,
        ) from None
