"""dask-ml's one model, on Dask arrays of two chunks."""

import dask
import dask.array as da
import dask_ml
import numpy as np
from dask_ml.naive_bayes import GaussianNB

from conformance.adapters.driver import Request
from conformance.peers.serving import Reply, serve


def answer(request: Request) -> Reply:
    half = (len(request["y"]) + 1) // 2
    X = da.from_array(np.array(request["X"], request["dtype"]), chunks=(half, -1))
    y = da.from_array(np.array(request["y"]), chunks=half)
    queries = da.from_array(np.array(request["queries"], request["dtype"]))
    model = GaussianNB(**request["parameters"]).fit(X, y)
    lazy = {
        "classes_": model.classes_,
        "class_count_": model.class_count_,
        "class_prior_": model.class_prior_,
        "theta_": model.theta_,
        "var_": model.sigma_,
        "predict_proba": model.predict_proba(queries),
        "predict_log_proba": model.predict_log_proba(queries),
        "predict": model.predict(queries),
    }
    return dict(zip(lazy, dask.compute(*lazy.values()), strict=True))


if __name__ == "__main__":
    dask.config.set(scheduler="synchronous")
    models, conventions = {"GaussianNB": ["priors", "labels", "dtype"]}, {"epsilon": 0}
    serve(
        answer, name="dask-ml", version=dask_ml.__version__, models=models, conventions=conventions
    )
