import numpy as np
import pytest
from scipy.optimize import lsq_linear

from mojolearn.tables.optimiser import minimum


@pytest.mark.parametrize("seed", range(12))
def test_bounded_least_squares_reaches_the_known_minimum(seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([1, 5, 40, 120])
    A = (rng.normal(size=(300, n)) + 2 * rng.normal(size=(300, 1))) * 10 ** rng.uniform(-1, 1, n)
    b, low, high = (
        10 * rng.normal(size=300),
        np.zeros(n),
        np.where(rng.random(n) < 0.5, 0.3, np.inf),
    )

    def objective(x):
        return ((A @ x - b) ** 2).sum() / 2, A.T @ (A @ x - b)

    found = minimum(objective, np.full(n, 0.2), low, high, (A**2).sum(axis=0))
    assert ((low <= found) & (found <= high)).all()
    assert objective(found)[0] <= lsq_linear(A, b, (low, high), "bvls").cost * (1 + 1e-6)
