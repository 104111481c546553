"""The small table that most tests of tables use."""

import numpy as np
import pandas as pd


def orders(n=200, n_classes=3):
    rng = np.random.default_rng(n)
    y = rng.integers(0, n_classes, n)
    X = pd.DataFrame(
        {
            "shop": np.array(["east", "north", "south", "west"])[(y + rng.integers(0, 2, n)) % 4],
            "price": np.exp(rng.normal(size=n) + y % 3).round(2),
            "items": rng.poisson(2 + y % 3),
            "gift": rng.random(n) < 0.2 + 0.2 * (y % 3),
        }
    )
    X.loc[rng.random(n) < 0.1, "shop"] = X.loc[rng.random(n) < 0.1, "price"] = None
    return X, y


def assert_alike(first, second, X):
    np.testing.assert_allclose(first.predict_proba(X), second.predict_proba(X), atol=1e-6)
