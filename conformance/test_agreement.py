"""The case matrix: every fitted attribute and prediction, within its computed bound."""

import pytest

from conformance.harness.comparison import require
from conformance.harness.judging import measure
from conformance.harness.plugin import MEASUREMENTS
from conformance.harness.spec import QUANTITIES

COMPARED = sorted({clause for quantities in QUANTITIES.values() for clause in quantities.values()})


@pytest.mark.slow
@pytest.mark.clause(*COMPARED, "TRAIN-2", "IN-2")
def test_agrees(subject, case, request):
    measurements = request.node.stash[MEASUREMENTS] = measure(subject, case)
    require(measurements)
