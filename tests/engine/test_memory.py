"""What a call may allocate."""

import numpy as np
import pytest
from scipy import sparse

import mojolearn
from benchmarks import timing
from conformance.matrix.datasets import sample

pytestmark = pytest.mark.usefixtures("identical")


def peak_bytes(call):
    call()  # compiles, and allocates each thread's scratch memory
    return timing.peak_bytes(call)


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_x_is_not_copied(kind, layout):
    X, y = sample(kind.__name__, 20_000, 200)
    mojolearn.set_num_threads(1)
    model, given = kind(), layout(X)
    assert peak_bytes(lambda: model.fit(given, y)) < X.nbytes / 20
    assert peak_bytes(lambda: model.predict_proba(given)) < X.nbytes / 20


@pytest.mark.parametrize("name", ["BernoulliNB", "MultinomialNB", "ComplementNB"])
def test_small_sparse_batch_is_added_in_place_unless_the_counts_were_handed_out(name):
    X, y = (
        sparse.random_array((4, 200_000), density=1e-4, format="csr", random_state=0),
        [0, 1, 0, 1],
    )
    model = getattr(mojolearn, name)().fit(X, y)
    assert peak_bytes(lambda: model.partial_fit(X, y)) < 100_000
    handed_out = model.feature_count_
    before = handed_out.copy()
    model.partial_fit(X, y)
    np.testing.assert_array_equal(handed_out, before)
    np.testing.assert_allclose(model.feature_count_, before * 4 / 3)
    assert peak_bytes(lambda: model.predict_proba(X)) < 100_000
