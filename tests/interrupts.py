"""For tests that raise KeyboardInterrupt from a tracer."""

import linecache
import sys
from pathlib import Path

import mojolearn


def _is_on_a_with(frame):
    """A tracer can stop between the end of a `with` block and its exit, and a signal cannot.

    Stopping there would leave the block's lock held, and hang every later test that uses threads.
    """
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno).lstrip().startswith("with ")


def is_interrupted(call, stop_at):
    """Run call(), with Ctrl-C at that line of ours. Return whether it got so far."""
    lines, package = iter(range(stop_at)), str(Path(mojolearn.__file__).parent)

    def interrupt(frame, event, argument):
        if not frame.f_code.co_filename.startswith(package):
            return None
        if not _is_on_a_with(frame) and next(lines, None) is None:
            raise KeyboardInterrupt
        return interrupt

    tracer = sys.gettrace()
    sys.settrace(interrupt)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(tracer)
    return False
