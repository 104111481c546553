"""The accumulators, at the limits of float64 and on any number of threads."""

import numpy as np
import pytest
from scipy import sparse

import mojolearn

pytestmark = pytest.mark.usefixtures("identical")


def test_far_weightless_first_row_does_not_blur_the_mean():
    X, weights = np.array([[1e14], [0.001], [0.003]]), [1e-60, 1, 1]
    model = mojolearn.GaussianNB(var_smoothing=0).fit(X, [0, 0, 0], weights)
    np.testing.assert_allclose([model.theta_[0, 0], model.var_[0, 0]], [0.002, 1e-6], rtol=1e-12)


@pytest.mark.parametrize("n_threads", [1, 2, 5])
def test_large_table_is_counted_by_groups_of_classes(n_threads):
    X = sparse.random_array((3000, 40_000), density=0.01, format="csr", random_state=0)
    y = np.arange(3000) % 7
    mojolearn.set_num_threads(n_threads)
    expected = sparse.csr_array((np.ones(3000), (y, np.arange(3000)))) @ X  # in row order too
    np.testing.assert_array_equal(
        mojolearn.MultinomialNB().fit(X, y).feature_count_, expected.toarray()
    )


@pytest.mark.parametrize(
    ("X", "weights", "alpha", "message"),
    [
        ([[1], [1]], [1e308, 1e308], 1.0, "overflow"),
        ([[1], [0]], [1e40, 1], 1.0, "limit"),
        ([[1], [0]], None, 1e308, "alpha is too large"),
    ],
)
def test_what_float64_cannot_hold_is_refused(X, weights, alpha, message):
    with pytest.raises(ValueError, match=message):
        mojolearn.BernoulliNB(alpha=alpha).fit(X, [0, 0], weights).predict(X)
