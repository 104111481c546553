"""The program in which someone else's module runs: `python child.py MODULE MODEL...`.

Its Python may be another environment's, with nothing but NumPy and that module. So it is started
by its path, and takes the suite's own files from beside itself.
"""

import faulthandler
import importlib
import importlib.util
import os
import sys
import types
from pathlib import Path
from typing import IO, Any


def take_over_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Keep standard input and output for the suite. What the module prints goes to stderr."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def serve(module_name: str, *models: str) -> None:
    requests, replies = take_over_streams()
    faulthandler.enable(c_stack=False)  # which would crowd the cause out of the report

    # The package without its `__init__`, which imports far more than is needed here.
    del sys.path[0]
    package = sys.modules["conformance"] = types.ModuleType("conformance")
    package.__path__ = [str(Path(__file__).resolve().parents[1])]
    from conformance.adapters import driver, wire

    def reply(value: Any) -> None:
        replies.write(wire.encode(value) + b"\n")
        replies.flush()

    sys.path.insert(0, os.getcwd())  # as for `python -c "import MODULE"`
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        return reply(f"Importing {module_name} raised {error!r}.")
    reply(driver.greeting(module, models))

    for line in requests:
        task, *details = wire.decode(line)
        if task == "case":
            reply(driver.run(module, *details))
        elif task == "mode":
            reply(driver.try_mode(module, *details))
        else:
            from conformance.adapters import borrowing

            reply(borrowing.run_test(*details))


if __name__ == "__main__":
    serve(*sys.argv[1:])
