"""What the suite is given as --implementation."""

import os

from tests.faults.catalogue import planted
from tests.faults.planting import VARIABLE

globals().update(planted(os.environ[VARIABLE], __name__))
