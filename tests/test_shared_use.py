"""Processes, threads, caches and interrupts."""

import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_validate

import mojolearn
from conformance.judging.bits import snapshot
from conformance.matrix.datasets import sample
from conformance.models import having
from mojolearn.kernels import threads
from tests.interrupts import is_interrupted

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork or signals")

LARGE_MODEL = """
    import numpy as np, mojolearn
    mojolearn.set_num_threads(2)
    X, y = np.random.default_rng(0).random((20_000, 200)), np.arange(20_000) % 3
    model = mojolearn.GaussianNB().fit(X, y)
    expected = model.predict_proba(X)
"""


@posix
def test_forked_child_works_with_threads_of_its_own(python):
    script = """
    import os, threading
    if os.fork() == 0:
        same = (model.fit(X, y).predict_proba(X) == expected).all()
        os._exit(0 if same and threading.active_count() > 1 else 1)
    print(os.wait()[1])
    """
    assert python(LARGE_MODEL + script) == "0\n"


def test_prediction_works_while_python_exits(python):
    script = """
    import atexit
    atexit.register(lambda: print((model.predict_proba(X) == expected).all()))
    """
    assert python(LARGE_MODEL + script) == "True\n"


@pytest.mark.parametrize("n_startable", [0, 1])
def test_no_row_is_lost_or_kept_when_threads_cannot_start(python, n_startable):
    script = """
    import sys, threading, weakref, numpy as np, mojolearn
    from concurrent.futures import ThreadPoolExecutor
    mojolearn.set_num_threads(4)
    start, allowed = threading.Thread.start, iter(range(int(sys.argv[1])))

    def start_or_refuse(thread):
        if thread.name.startswith("mojolearn") and next(allowed, None) is None:
            raise RuntimeError("can't start new thread")
        start(thread)

    def is_whole(n):
        X, y = np.ones((n, 50), "f4"), np.arange(n) % 2
        model, gone = mojolearn.BernoulliNB().fit(X, y), weakref.ref(X)
        right = model.class_count_.sum() == n and (model.predict_proba(X) == 0.5).all()
        del X
        return right, gone

    threading.Thread.start = start_or_refuse
    with ThreadPoolExecutor(3) as callers:
        results = list(callers.map(is_whole, [30_000, 90_000] * 40))
    print(all(right for right, _ in results), sum(gone() is not None for _, gone in results))
    """
    assert python(script, n_startable) == "True 0\n"


def test_pool_is_no_larger_than_one_call_may_use(python):
    script = """
    import threading
    from concurrent.futures import ThreadPoolExecutor
    with ThreadPoolExecutor(8) as callers:
        list(callers.map(model.predict, [X] * 40))
    print(threading.active_count())
    """
    assert python(LARGE_MODEL + script) == "2\n"


def test_error_in_a_helper_reaches_the_caller():
    helper_began = threading.Event()

    def work(step):
        if threading.current_thread() is not caller:
            helper_began.set()
            raise MemoryError
        helper_began.wait(60)

    caller = threading.current_thread()
    with pytest.raises(MemoryError):
        threads.run(work, [[0], [1]], 2)


def test_default_thread_count_is_what_joblib_finds_available(python):
    """joblib reads a container's quota in the same place as this setting."""
    script = "import mojolearn\nprint(mojolearn.num_threads())"
    assert python(script, LOKY_MAX_CPU_COUNT="1") == "1\n"


def test_joblib_workers_fit_in_the_senders_mode(kind):
    X, y = sample(kind.__name__, 90)
    mojolearn.set_numeric_mode("identical")
    grid = {"var_smoothing" if kind is mojolearn.GaussianNB else "alpha": [0.1, 2]}
    serial, parallel = (GridSearchCV(kind(), grid, cv=2, n_jobs=n).fit(X, y) for n in (1, 2))
    np.testing.assert_array_equal(*(s.cv_results_["mean_test_score"] for s in (serial, parallel)))
    mojolearn.set_numeric_mode("fast")
    with mojolearn.using_numeric_mode("identical"):
        search = GridSearchCV(kind(), grid, cv=2)
        nested = cross_validate(search, X, y, n_jobs=2, return_estimator=True)
    assert {search.best_estimator_.numeric_mode_ for search in nested["estimator"]} == {"identical"}
    built_there = joblib.Parallel(2)([joblib.delayed(lambda: kind().fit(X, y).numeric_mode_)()])
    assert built_there == [os.environ.get("MOJOLEARN_NUMERIC_MODE", "fast")]


def test_thread_count_has_an_order_of_precedence(python):
    script = """
    import os, mojolearn
    print(mojolearn.num_threads())
    os.environ["OMP_NUM_THREADS"] = "1"  # as starting a Dask cluster does
    print(mojolearn.num_threads())
    os.environ["MOJOLEARN_NUM_THREADS"] = "7"
    print(mojolearn.num_threads())
    mojolearn.set_num_threads(3)
    print(mojolearn.num_threads())
    """
    assert python(script, OMP_NUM_THREADS="5,2").split() == ["5", "5", "7", "3"]
    for bad in (0, 2.5, "2"):
        with pytest.raises(ValueError, match="threads"):
            mojolearn.set_num_threads(bad)


def test_environment_gives_the_starting_mode(python):
    script = "import mojolearn\nprint(mojolearn.numeric_mode())"
    assert python(script) == "fast\n"
    assert python(script, MOJOLEARN_NUMERIC_MODE="identical") == "identical\n"
    assert "MOJOLEARN_NUMERIC_MODE must be" in python(script, status=1, MOJOLEARN_NUMERIC_MODE="x")


def test_with_blocks_may_end_in_any_order():
    first, second = (mojolearn.using_numeric_mode("identical") for _ in range(2))
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert mojolearn.numeric_mode() == "identical"
    second.__exit__(None, None, None)
    assert mojolearn.numeric_mode() == "fast"


LOG_OF_THREE = "from mojolearn.engine import log\nprint(log(3.0).round(3))"


@pytest.fixture
def install(tmp_path):
    """A copy of the package in the folder where `python` runs."""
    source, skipped = Path(mojolearn.__file__).parent, shutil.ignore_patterns("__pycache__")
    return Path(shutil.copytree(source, tmp_path / "mojolearn", ignore=skipped))


def test_works_with_no_writable_cache_folder(python, install, tmp_path):
    # A file where a folder should be stops even root.
    for folder in list((install / "kernels").glob("**/")):
        (blocked := folder / "__pycache__").touch()
    script = (
        "import mojolearn\nprint(mojolearn.BernoulliNB().fit([[0], [1]], [4, 5]).predict([[1]]))"
    )
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert python(script, **nowhere) == "[5]\n"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_damaged_cache_file_is_rebuilt(python, tmp_path, suffix):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    python(LOG_OF_THREE, **cache)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    for content in (b"", file.read_bytes()[:-40], bytes(500)):
        file.write_bytes(content)
        assert python(LOG_OF_THREE, **cache) == "1.099\n"
    assert "data loaded" in python(LOG_OF_THREE, NUMBA_DEBUG_CACHE="1", **cache)


def test_kernels_compile_while_the_users_own_jit_is_switched_off(python, tmp_path):
    script = """
    import numba, mojolearn, numpy as np, scipy.sparse
    for kind in (mojolearn.ComplementNB, mojolearn.CategoricalNB, mojolearn.GaussianNB):
        print(kind().fit(scipy.sparse.csc_array(np.eye(2)), [4, 5]).predict([[0, 1]]), end=" ")
    print(type(numba.njit(lambda: 0)).__name__)
    """
    printed = python(script, NUMBA_DISABLE_JIT="1", NUMBA_CACHE_DIR=str(tmp_path))
    assert printed == "[5] [5] [5] function\n"


@posix
def test_child_forked_at_any_moment_of_a_first_use_works(python, tmp_path):
    script = """
    import os, signal, threading, time, numpy as np, scipy.sparse, mojolearn
    X, y = scipy.sparse.eye_array(2, 999, format="csr"), [0, 1]
    model, statuses = mojolearn.MultinomialNB(), []

    def use():
        for _ in range(300):
            model.partial_fit(X, y, y).predict(X)

    worker = threading.Thread(target=use)
    worker.start()
    while worker.is_alive():
        time.sleep(0.01)
        if os.fork() == 0:
            signal.alarm(200)
            counts = model.partial_fit(X, y, y).feature_count_.sum(axis=1)
            os._exit(int(counts[0] != counts[1]))
        statuses.append(os.wait()[1])
    print(len(statuses) > 1, any(statuses))
    """
    assert python(script, NUMBA_CACHE_DIR=str(tmp_path)) == "True False\n"


def test_upgrade_of_a_callee_in_another_file_recompiles(python, install):
    assert python(LOG_OF_THREE, NUMBA_CACHE_DIR="") == "1.099\n"
    assert "data loaded" in python(LOG_OF_THREE, NUMBA_CACHE_DIR="", NUMBA_DEBUG_CACHE="1")
    lanes = install / "kernels" / "simd" / "lanes.py"
    before, after = lanes.read_text().split("result, _widened(builder, values))")  # in fma
    lanes.write_text(f"{before}result, _widened(builder, values)[::-1]){after}")
    assert python(LOG_OF_THREE, NUMBA_CACHE_DIR="") != "1.099\n"


@posix
def test_ctrl_c_stops_calls_that_would_take_many_minutes(python):
    script = """
    import os, signal
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    model.fit(X[:9, :1].repeat(10**6, axis=1), y[:9])
    endless, before = np.broadcast_to(X[0, :1].repeat(10**6), (10**6, 10**6)), model.class_count_
    for call in (lambda: model.partial_fit(endless, y.repeat(50)), lambda: model.predict(endless)):
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        try:
            call()
        except KeyboardInterrupt:
            print((model.class_count_ == before).all())
    """
    assert python(LARGE_MODEL + script) == "True\nTrue\n"


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.usefixtures("own_training_lock")
def test_interrupt_at_any_line_leaves_the_old_model_or_the_new(kind, layout):
    X, y = sample(kind.__name__, 9, 60)
    batch = layout(X[:1]), y[:1]
    old, new = snapshot(kind().fit(X, y), X), snapshot(kind().fit(X, y).partial_fit(*batch), X)
    outcomes, warm = [], kind().fit(X, y)
    warm.predict(X)
    warm.partial_fit(*batch)  # loads its kernels, so that the tracer never stops inside Numba
    for stop_at in range(10_000):
        model = kind().fit(X, y)
        model.predict(X)
        if not is_interrupted(partial(model.partial_fit, *batch), stop_at):
            break
        outcomes.append([old, new].index(snapshot(model, X)))
    assert set(outcomes) == {0, 1}


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("name", [*having("scikit-learn"), "MixedNB"])
def test_threads_that_train_one_model_lose_no_batch(name, layout, request):
    model, X, y = getattr(mojolearn, name)(), layout(np.eye(4, 30)), [0, 1, 0, 1]
    forgets = hasattr(model, "forget") and name != "MixedNB"  # not with numeric columns

    def work(i):
        model.partial_fit(X, y, classes=[0, 1])
        if forgets and i % 2:
            model.forget(X, y)
        model.predict(X)

    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(200)))
    assert model.class_count_.sum() == (400 if forgets else 800)
