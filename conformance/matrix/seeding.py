"""How Hypothesis draws examples for the tests outside the matrix."""

from hypothesis import HealthCheck, Phase, settings

# Seeded, and without shrinking: an example is a seed and a shape, and is small already.
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    phases=[Phase.explicit, Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=[HealthCheck.too_slow],
)
