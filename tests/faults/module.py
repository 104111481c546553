"""What the suite is given as --implementation."""

from mojolearn import merge, numeric_mode, set_num_threads, set_numeric_mode
from tests.faults import maths, plumbing  # noqa: F401
from tests.faults.planting import planted_classes

__all__ = ["merge", "numeric_mode", "set_num_threads", "set_numeric_mode"]

globals().update(planted_classes(__name__))
