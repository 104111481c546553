"""Worker processes, however they are started, after the parent has used its threads."""

import multiprocessing

import pytest

SCRIPT = """
import multiprocessing, sys, threading
import numpy as np
import mojolearn

X, y = np.random.default_rng(0).random((20_000, 200)), np.arange(20_000) % 3


def work(model):
    mojolearn.set_num_threads(2)
    served, refitted = model.predict_proba(X), model.fit(X, y)
    return served, refitted, any(t.name == "mojolearn" for t in threading.enumerate())


if __name__ == "__main__":
    with mojolearn.using_numeric_mode("identical"):
        model = mojolearn.GaussianNB().fit(X, y)
    mojolearn.set_num_threads(2)
    expected = model.predict_proba(X)
    context = multiprocessing.get_context(sys.argv[1])
    context.set_forkserver_preload(["mojolearn"])
    with context.Pool(2) as pool:
        for served, refitted, has_threads in pool.map(work, [model] * 2):
            print((served == expected).all(), (refitted.var_ == model.var_).all(), has_threads)
"""


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_workers_predict_and_fit_with_threads_of_their_own(python, tmp_path, method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this platform has no {method}")
    (tmp_path / "service.py").write_text(SCRIPT)
    assert python("service.py", method) == "True True True\n" * 2
