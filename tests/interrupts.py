"""For tests that raise KeyboardInterrupt from a tracer."""

import linecache


def is_on_a_with(frame):
    """A tracer can stop between the end of a `with` block and its exit, and a signal cannot.

    Stopping there would leave the block's lock held, and hang every later test that uses threads.
    """
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno).lstrip().startswith("with ")
