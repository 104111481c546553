"""MixedNB and WeightedNB as scikit-learn estimators, and in Dask."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import mojolearn
import mojolearn.dask
from mojolearn import MixedNB, WeightedNB
from tests.tables.orders import assert_alike, orders


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass(kind):
    results = check_estimator(kind(), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 45


def test_search_over_a_pipeline(kind):
    X, y = orders()
    steps = make_pipeline(FunctionTransformer(), kind())
    functions = [lambda X: X[["gift"]], lambda X: X]
    search = GridSearchCV(steps, {"functiontransformer__func": functions}, cv=3).fit(X, y)
    assert search.best_index_ == 1


def test_dask_on_a_frame_of_words():
    X, y = orders()
    X = X.sort_values("shop")  # so that partitions see different categories, or none
    frame, chosen = dd.from_pandas(X.assign(y=y).reset_index(drop=True), 15), {"items": "poisson"}
    model = mojolearn.dask.fit(MixedNB(distributions=chosen), frame, "y")
    assert_alike(model, MixedNB(distributions=chosen).fit(X, y), X)
    with pytest.raises(TypeError, match="all rows at once"):
        mojolearn.dask.fit(WeightedNB(), frame, "y")
    model = WeightedNB().fit(X, y)
    lazy = mojolearn.dask.predict(model, frame.drop(columns="y"))
    np.testing.assert_array_equal(lazy.compute(), model.predict(X))


def test_shards_that_disagree_on_a_column_are_not_merged():
    shards = [
        MixedNB().fit(pd.DataFrame({"doors": cells}), [0, 1]) for cells in ([2, 4], ["2", "5+"])
    ]
    with pytest.raises(ValueError, match="'doors' holds numbers and words"):
        mojolearn.merge(shards)
