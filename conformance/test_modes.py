"""The two numeric modes, and the bits that identical mode promises."""

import contextlib
import copy
import ctypes
import json
import os
import pickle
import platform
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

from conformance.arithmetic.bounds import U64
from conformance.hashes import SHAPES, hashes, inputs
from conformance.judging.bits import require_same_bits, snapshot
from conformance.judging.comparison import (
    require_within,
)
from conformance.judging.expectations import tolerances_for
from conformance.matrix.datasets import sample
from conformance.models import MODELS, having, lacking

pytestmark = pytest.mark.needs("set_numeric_mode")
both_modes = pytest.mark.needs("identical mode", "fast mode")
identical, fast = pytest.mark.mode("identical"), pytest.mark.mode("fast")

DTYPES = {"identical": np.float32, "fast": np.float64}
OTHER = {"identical": "fast", "fast": "identical"}


@both_modes
@pytest.mark.clause("MODE-1")
def test_default_mode_can_be_read_and_set(subject):
    module, other = subject.module, OTHER[subject.mode]
    assert module.set_numeric_mode(other) == subject.mode
    with pytest.raises(ValueError, match="quick"):
        module.set_numeric_mode("quick")
    assert module.numeric_mode() == other


@pytest.mark.clause("MODE-2")
def test_mode_sets_the_width_of_probabilities(subject, model):
    X, y = sample(model)
    fitted = subject.make(model).fit(X, y)
    assert fitted.numeric_mode_ == subject.mode
    assert fitted.predict_proba(X).dtype == DTYPES[subject.mode]


@pytest.mark.models("BernoulliNB")
@pytest.mark.clause("MODE-2")
def test_only_fast_mode_tells_a_confident_prediction_from_1(subject, model):
    X = np.array([[1] * 40, [0] * 40])  # each feature doubles the odds
    best = subject.make(model).fit(X, [0, 1]).predict_proba(X[:1])[0, 0]
    lead_error = tolerances_for(subject, model, X, [0, 1]).joint(X[:1]).bound.sum()
    expected, bound = 2.0**-40, 2.0**-40 * np.expm1(lead_error) + 2 * U64
    require_within("1 - p", 1 - best, *((expected, bound) if subject.mode == "fast" else (0, 0)))


@both_modes
@pytest.mark.clause("MODE-2")
def test_model_keeps_its_mode_until_the_next_fit(subject, model):
    X, y = sample(model)
    fitted = subject.make(model).fit(X, y)
    subject.module.set_numeric_mode(OTHER[subject.mode])
    assert fitted.predict_proba(X).dtype == DTYPES[subject.mode]
    assert fitted.fit(X, y).numeric_mode_ == OTHER[subject.mode]


@both_modes
@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("MODE-3")
def test_later_batch_stays_in_the_models_mode(subject, model):
    X, y = sample(model)
    fitted = subject.make(model).fit(X, y)
    subject.module.set_numeric_mode(OTHER[subject.mode])
    assert fitted.partial_fit(X, y).numeric_mode_ == subject.mode
    assert fitted.predict_proba(X).dtype == DTYPES[subject.mode]


@both_modes
@pytest.mark.clause("MODE-4")
def test_sent_estimator_carries_the_senders_mode(subject, model):
    X, y = sample(model)
    sent, local = pickle.dumps(subject.make(model)), copy.deepcopy(subject.make(model))
    subject.module.set_numeric_mode(OTHER[subject.mode])  # as in a worker with another default
    assert clone(pickle.loads(sent)).fit(X, y).numeric_mode_ == subject.mode
    assert clone(local).fit(X, y).numeric_mode_ == OTHER[subject.mode]


@both_modes
@pytest.mark.slow
@pytest.mark.once
@pytest.mark.clause("MODE-5")
def test_new_process_starts_in_fast_mode(subject):
    script = f"import {subject.module_name} as tested; print(tested.numeric_mode())"
    settings = {"MOJOLEARN_NUMERIC_MODE": "", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | settings)
    assert printed.split()[-1] == b"fast"


@both_modes
@pytest.mark.needs("using_numeric_mode")
@pytest.mark.clause("MODE-5")
def test_with_block_chooses_a_mode_and_restores_the_previous_one(subject, model):
    X, y = sample(model)
    choose, other = subject.module.using_numeric_mode, OTHER[subject.mode]
    with choose(other):
        fitted = subject.make(model).fit(X, y)
    assert (fitted.numeric_mode_, subject.module.numeric_mode()) == (other, subject.mode)
    with pytest.raises(ZeroDivisionError), choose(other):
        raise ZeroDivisionError
    assert subject.module.numeric_mode() == subject.mode


@fast
@pytest.mark.models(*having("linear", "magnitudes"))
@pytest.mark.clause("FAST-1")
@pytest.mark.parametrize("cancelling", [0, 10**11])
def test_smallest_float64_probability_is_not_zero(subject, model, cancelling):
    """Each roll doubles the odds. Rolls that cancel leave float32 unsure by thousands of them."""
    fitted = subject.make(model).fit([[3, 1], [1, 3]], [0, 1])
    leads = np.arange(1000, 1075)
    proba = fitted.predict_proba(np.column_stack([leads, 0 * leads]) + cancelling)
    assert proba.all()
    np.testing.assert_array_equal(np.round(np.log2(proba[:, 1])), -leads)


@fast
@pytest.mark.clause("FAST-2")
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_fast_mode_is_repeatable(subject, model, layout):
    first = hashes(subject, model, layout)
    for _ in range(2):
        require_same_bits(hashes(subject, model, layout), first)


@identical
@pytest.mark.clause("SAME-1")
def test_bits_are_the_published_ones(subject, model):
    if not subject.hashes:
        pytest.skip("--hashes")
    published = json.loads(subject.hashes.read_text(encoding="utf-8"))
    require_same_bits(hashes(subject, model), published[model])


@identical
@pytest.mark.clause("SAME-2")
@pytest.mark.parametrize("layout", [np.asfortranarray, sparse.csr_array, sparse.csc_array])
def test_layout_changes_no_bit(subject, model, layout):
    require_same_bits(hashes(subject, model, layout), hashes(subject, model))


@identical
@pytest.mark.clause("SAME-3")
@pytest.mark.parametrize("shape", SHAPES)
def test_query_batching_changes_no_bit(subject, model, shape):
    X, y, weights = inputs(model, shape)
    fitted = subject.make(model).fit(X, y, weights)
    parts = np.split(X, [*range(1, 16), 18, 41, len(X) - 1])
    for name in ("predict", "predict_proba", "predict_log_proba", "predict_joint_log_proba"):
        method = getattr(fitted, name)
        assert np.concatenate([method(part) for part in parts]).tobytes() == method(X).tobytes()


@identical
@pytest.mark.models(*having("counts"))
@pytest.mark.clause("SAME-4")
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_training_batches_change_no_bit(subject, model, layout):
    X, y, weights = inputs(model, "large")
    X, weights = np.floor(X), np.floor(weights * 1000)
    batched = subject.make(model)
    for rows in np.split(np.arange(len(y)), [1, 2, 3, 5, 700]):
        batched.partial_fit(layout(X[rows]), y[rows], np.unique(y), weights[rows])
    require_same_bits(snapshot(batched, X), snapshot(subject.make(model).fit(X, y, weights), X))


@identical
@pytest.mark.needs("set_num_threads")
@pytest.mark.clause("SAME-5")
def test_thread_count_changes_no_bit(subject, model):
    usual, previous = hashes(subject, model), subject.module.set_num_threads(1)
    try:
        for n in (1, 3, 16):
            subject.module.set_num_threads(n)
            require_same_bits(hashes(subject, model), usual)
    finally:
        subject.module.set_num_threads(previous)


FLUSH_BITS = {"x86_64": (7, 0x8040), "aarch64": (0, 1 << 24)}  # which word of fenv_t, and its bits


@contextlib.contextmanager
def flushing_to_zero():
    if platform.libc_ver()[0] != "glibc" or platform.machine() not in FLUSH_BITS:
        pytest.skip("flush-to-zero on this platform")
    libm, usual = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(usual)
    flushing, (word, bits) = type(usual)(*usual), FLUSH_BITS[platform.machine()]
    flushing[word] |= bits
    libm.fesetenv(flushing)
    try:
        yield
    finally:
        libm.fesetenv(usual)


@identical
@pytest.mark.models(*lacking("one fit"))
@pytest.mark.clause("SAME-6")
@pytest.mark.parametrize("tiny", ["results", "weights", "values"])
def test_flush_to_zero_changes_no_bit(subject, model, tiny):
    X, y = np.eye(2).repeat(100, axis=1)[[0, 0, 1, 1]], [0, 0, 1, 1]
    queries = np.tri(200)[np.arange(9000) % 200]  # every lead, on enough rows for several threads
    weights = np.array([1e-310, 1, 1e-310, 1]) if tiny == "weights" else None
    if tiny == "values" and "codes" not in MODELS[model].traits:
        X[1] = 1e-310
    smoothing = {} if "counts" in MODELS[model].traits else {MODELS[model].smoothing: 4.0}
    usual = snapshot(subject.make(model, **smoothing).fit(X, y, weights), queries)
    with flushing_to_zero():
        flushed = snapshot(subject.make(model, **smoothing).fit(X, y, weights), queries)
        still_flushing = sys.float_info.min / 2 * 2 == 0
    require_same_bits(flushed, usual)
    assert still_flushing
