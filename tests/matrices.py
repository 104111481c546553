"""Matrices in awkward forms, and what the tests of the engine and the kernels ask of them."""

import ctypes
import mmap

import numpy as np
from scipy import sparse

import reference
from mojolearn.core.storage import fitted_model

METHODS = ("predict_proba", "predict_log_proba", "predict_joint_log_proba")


def shuffled(X, seed=0):
    """CSR with each row's entries in random order."""
    X, rng = sparse.csr_array(X), np.random.default_rng(seed)
    rows = np.arange(X.shape[0]).repeat(np.diff(X.indptr))
    order = np.lexsort((rng.random(X.nnz), rows))
    return sparse.csr_array((X.data[order], X.indices[order], X.indptr), shape=X.shape)


def halved(X):
    """CSR with 64-bit indices, and each entry stored as two halves."""
    X = sparse.csr_array(X)
    indices, indptr = X.indices.astype(np.int64).repeat(2), 2 * X.indptr.astype(np.int64)
    return sparse.csr_array((X.data.repeat(2) / 2, indices, indptr), shape=X.shape)


def at_the_end_of_memory(array):
    """A copy that is followed directly by a page that cannot be read."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = mmap.mmap(-1, size + mmap.PAGESIZE)
    guard = ctypes.addressof(ctypes.c_char.from_buffer(memory)) + size
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard), mmap.PAGESIZE, 0) == 0
    copy = np.frombuffer(memory, array.dtype, array.size, size - array.nbytes).reshape(array.shape)
    copy[:] = array
    return copy


def require_right(model, X, y, queries, given=None):
    oracle = getattr(reference, type(model).__name__)(**model.get_params()).fit(X, y)
    given = queries if given is None else given
    for method, tolerance in zip(METHODS, (1e-4, 1e-8, 1e-8), strict=True):
        expected = getattr(oracle, method)(queries)
        np.testing.assert_allclose(getattr(model, method)(given), expected, 1e-13, tolerance)
    np.testing.assert_array_equal(model.predict(given), oracle.predict(queries))


def predictor_of(model):
    (predictor,) = fitted_model(model).predictors()
    return predictor
