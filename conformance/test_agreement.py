"""The case matrix: every fitted attribute and prediction, within its computed bound."""

import pytest

from conformance.judging.attribution import clauses_at_stake, judge
from conformance.models import MODELS


@pytest.mark.slow
@pytest.mark.clause(*sorted({clause for model in MODELS for clause in clauses_at_stake(model)}))
def test_agrees(subject, case):
    """It returns its checks, since each clause passes or fails on its own."""
    return judge(subject, case)
