"""Dask on frames, on bad input, and on a real cluster of worker processes."""

import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import mojolearn
import mojolearn.dask
from conformance.harness.bits import require_same_bits, snapshot
from conformance.harness.data import sample

X, Y = sample("MultinomialNB", 200)


@pytest.mark.parametrize("labels", ["series", "array", "in_memory"])
def test_frame_keeps_its_names_and_string_labels(labels):
    frame = pd.DataFrame(X).add_prefix("f").assign(label=np.array(["a", "b", "c"])[Y])
    lazy = dd.from_pandas(frame.assign(row=range(200)), npartitions=5)
    lazy, frame = lazy[lazy["row"] >= 40], frame[40:]  # an empty partition, and unknown sizes
    features = frame.columns[:-1].tolist()
    in_memory = frame["label"].to_numpy("U")
    y = {"series": lazy["label"], "array": da.from_array(in_memory, 70), "in_memory": in_memory}
    fitted = mojolearn.dask.fit(mojolearn.BernoulliNB(), lazy[features], y[labels])
    whole = mojolearn.BernoulliNB().fit(frame[features], frame["label"])
    assert fitted.feature_names_in_.tolist() == features
    require_same_bits(snapshot(fitted, frame[features]), snapshot(whole, frame[features]))
    predicted = mojolearn.dask.predict(fitted, lazy[features]).compute()
    np.testing.assert_array_equal(predicted, whole.predict(frame[features]))


def test_chunks_may_split_the_columns():
    fitted = mojolearn.dask.fit(mojolearn.MultinomialNB(), da.from_array(X, (30, 4)), Y)
    require_same_bits(snapshot(fitted, X), snapshot(mojolearn.MultinomialNB().fit(X, Y), X))


def test_bad_input_is_named():
    lazy, estimator = da.from_array(X, (50, -1)), mojolearn.GaussianNB()
    with pytest.raises(ValueError, match="200 rows and y has 199"):
        mojolearn.dask.fit(estimator, lazy, Y[1:])
    with pytest.raises(ValueError, match="sample_weight is zero"):
        mojolearn.dask.fit(estimator, lazy, Y, np.zeros(200))
    with pytest.raises(ValueError, match="no rows"):
        mojolearn.dask.fit(estimator, lazy[:0], Y[:0])
    with pytest.raises(TypeError, match="Dask array"):
        mojolearn.dask.fit(estimator, X, Y)


def test_partition_faults_are_located():
    spoiled, estimator = X.copy(), mojolearn.BernoulliNB()
    spoiled[57, 2] = np.nan
    with pytest.raises(ValueError, match=r"partition 1.*row 7, column 2"):
        mojolearn.dask.fit(estimator, da.from_array(spoiled, (50, -1)), Y)
    with pytest.raises(ValueError, match="nan at row 1"):
        mojolearn.dask.fit(estimator, da.from_array(X, (50, -1)), ["a", np.nan] * 100)
    frame = dd.from_pandas(pd.DataFrame(X), npartitions=2)
    backwards = dd.from_pandas(pd.Series(Y), npartitions=2).map_partitions(lambda y: y[::-1])
    for y in (backwards, backwards.compute()):
        with pytest.raises(ValueError, match="different orders"):
            mojolearn.dask.fit(estimator, frame, y)
    fitted, spoiled_frame = (
        estimator.fit(X, Y),
        dd.from_pandas(pd.DataFrame(spoiled), npartitions=4),
    )
    with pytest.raises(ValueError, match=r"partition 1.*row 7, column 2"):
        mojolearn.dask.predict(fitted, spoiled_frame).compute()
    with pytest.raises(TypeError, match="from_sklearn"):
        mojolearn.dask.predict_proba(fitted.to_sklearn(), frame)


def test_predictions_stay_with_their_rows_after_a_shuffle():
    frame = pd.DataFrame(X).add_prefix("f")
    model = mojolearn.MultinomialNB().fit(frame, np.array(["a", "b", "c"])[Y])
    lazy = dd.from_pandas(frame, npartitions=5).sort_values("f0")
    labelled = lazy.assign(label=mojolearn.dask.predict(model, lazy)).compute().sort_index()
    assert labelled["label"].tolist() == model.predict(frame).tolist()
    proba = mojolearn.dask.predict_proba(model, lazy)
    np.testing.assert_array_equal(
        proba.compute().sort_index(), model.predict_proba(frame), strict=True
    )
    np.testing.assert_array_equal(
        proba["b"].compute().sort_index(), model.predict_proba(frame)[:, 1]
    )


def test_lazy_prediction_uses_the_model_as_it_was():
    model = mojolearn.MultinomialNB().fit(X, Y)
    expected, lazy = model.predict(X), mojolearn.dask.predict(model, da.from_array(X, (50, -1)))
    model.fit(X, Y + 10)
    np.testing.assert_array_equal(lazy.compute(), expected)


def test_cluster_survives_a_lost_worker_and_keeps_the_senders_mode(tmp_path):
    def die_once(block, block_id=None):
        if block_id[0] == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return block

    mojolearn.set_numeric_mode("identical")
    lazy = da.from_array(X, (20, -1)).map_blocks(die_once, meta=X[:0])
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster):
        fitted = mojolearn.dask.fit(mojolearn.MultinomialNB(), lazy, Y)
        proba = mojolearn.dask.predict_proba(fitted, lazy).compute()
    whole = mojolearn.MultinomialNB().fit(X, Y)
    assert (tmp_path / "died").exists()
    require_same_bits(snapshot(fitted, X), snapshot(whole, X))
    np.testing.assert_array_equal(proba, whole.predict_proba(X), strict=True)
