"""Dask on frames, on bad input, and on a real cluster of worker processes."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from distributed import Client, LocalCluster

import mojolearn
import mojolearn.dask
from conformance.judging.bits import require_same_bits, snapshot
from conformance.matrix.datasets import sample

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


ROWS = np.arange(600)
TABLE = pd.DataFrame({"a": ROWS % 5, "y": ROWS % 5, "w": 1 + ROWS % 5, "key": ROWS % 7})
TABLE["id"] = np.random.default_rng(0).permutation(ROWS)
REORDERINGS = {
    "shuffle": lambda frame: frame.shuffle("key").reset_index(drop=True),
    "sort": lambda frame: frame.sort_values("key").reset_index(drop=True),
    "repeating_index": lambda frame: frame.set_index("key"),
    "join": lambda frame: frame.merge(frame[["id"]], on="id", broadcast=False),
}
APART = {
    "X_persisted": lambda X, y: (X.persist(), y),
    "y_persisted": lambda X, y: (X, y.persist()),
    "both_persisted": lambda X, y: (X.persist(), y.persist()),
    "arrays": lambda X, y: (X.to_dask_array(), y.to_dask_array()),
    "y_computed": lambda X, y: (X, y.compute()),
    "y_in_numpy": lambda X, y: (X, y.compute().to_numpy()),
}


@pytest.fixture
def frame(tmp_path):
    with dask.config.set(temporary_directory=str(tmp_path)):
        yield dd.from_pandas(TABLE, npartitions=4)


def require_paired(X, y, weights=None):
    """Column a equals the label, so any mismatch shows in the means."""
    model = mojolearn.dask.fit(mojolearn.GaussianNB(), X, y, weights)
    assert model.theta_.tolist() == [[0], [1], [2], [3], [4]]
    assert model.class_count_.tolist() == [
        120 * (1 if weights is None else c + 1) for c in range(5)
    ]


@pytest.mark.parametrize("reordering", REORDERINGS)
def test_columns_of_one_reordered_frame_are_paired(frame, reordering):
    frame = REORDERINGS[reordering](frame)
    require_paired(frame[["a", "y", "w"]], "y", "w")
    require_paired(frame[["a"]], frame["y"], frame["w"])
    kept = frame[frame["a"] >= 0]
    require_paired(kept[["a"]] + 0, kept["y"])
    frame = frame.persist()
    require_paired(frame[["a"]], frame["y"])
    require_paired(frame[["a"]].to_dask_array(), frame["y"].to_dask_array(lengths=True))


@pytest.mark.parametrize("apart", APART)
@pytest.mark.parametrize("reordering", REORDERINGS)
def test_columns_reordered_apart_are_refused(frame, reordering, apart):
    frame = REORDERINGS[reordering](frame)
    with pytest.raises(ValueError, match="pass its name"):
        require_paired(*APART[apart](frame[["a"]], frame["y"]))


def test_weights_reordered_apart_are_refused(frame):
    frame = REORDERINGS["shuffle"](frame)
    with pytest.raises(ValueError, match="X and sample_weight"):
        require_paired(frame[["a"]], frame["y"], frame["w"].persist())


@pytest.mark.parametrize("apart", APART)
def test_columns_that_were_never_reordered_are_paired(frame, apart):
    require_paired(*APART[apart](frame[["a"]], frame["y"]))


def test_unique_index_proves_the_pairing(frame):
    require_paired(frame[["a"]].persist(), TABLE["y"].to_numpy())
    frame = frame.set_index("id")
    require_paired(frame[["a"]].persist(), frame["y"])


@pytest.mark.parametrize("y", ["named", "series", "shuffled", "in_memory"])
def test_only_needed_parquet_columns_are_read(frame, tmp_path, y):
    frame.to_parquet(tmp_path / "table")
    frame, read = dd.read_parquet(tmp_path / "table"), set()
    frame = frame.shuffle("key") if y == "shuffled" else frame
    given = {"named": (frame[["a", "y"]], "y"), "in_memory": (frame[["a"]], TABLE["y"].to_numpy())}
    with Callback(posttask=lambda key, result, *_: read.update(getattr(result, "columns", ()))):
        require_paired(*given.get(y, (frame[["a"]], frame["y"])))
    assert "a" in read
    assert not read & {"w", "id"}


def test_unknown_column_name_is_refused(frame):
    with pytest.raises(ValueError, match=r"y='label' is not a column of X.*'key'"):
        require_paired(frame, "label")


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
        for reorder in REORDERINGS.values():  # a cluster has shuffles of its own
            frame = reorder(dd.from_pandas(TABLE, npartitions=4))
            require_paired(frame[["a"]], frame["y"])
            with pytest.raises(ValueError, match="pass its name"):
                require_paired(*APART["arrays"](frame[["a"]], frame["y"]))
    whole = mojolearn.MultinomialNB().fit(X, Y)
    assert (tmp_path / "died").exists()
    require_same_bits(snapshot(fitted, X), snapshot(whole, X))
    # Fast mode chooses a kernel by the number of rows, so the bits are those of the same chunks.
    by_chunk = [whole.predict_proba(X[first : first + 20]) for first in range(0, len(X), 20)]
    np.testing.assert_array_equal(proba, np.vstack(by_chunk), strict=True)
