"""Spark ML's NaiveBayes, behind its own Binarizer for Bernoulli. It listens on loopback only."""

import json
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pyspark
from pyspark.ml.classification import NaiveBayes
from pyspark.ml.feature import Binarizer
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import SparkSession
from pyspark.sql.types import StructType

from conformance.adapters.driver import Request
from conformance.peers.serving import Reply, serve

LOOPBACK = "127.0.0.1"
SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    # On tiny tables, planning and compiling take most of the time.
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}
SCHEMA = StructType().add("x", VectorUDT()).add("label", "double").add("weight", "double")


def _vector(row: list[float], layout: str) -> dict[str, Any]:
    if layout == "dense":
        return {"type": 1, "values": row}
    columns = [j for j, value in enumerate(row) if value]
    return {"type": 0, "size": len(row), "indices": columns, "values": [row[j] for j in columns]}


def _frame(spark: Any, file: Path, request: Request, X: Any, y: Any, weights: Any = None) -> Any:
    """Through a file, which Spark reads without starting Python workers."""
    with file.open("w") as lines:
        for row, label, weight in zip(X, y, weights or [1] * len(X), strict=True):
            record = {"x": _vector(row, request["layout"]), "label": label, "weight": weight}
            print(json.dumps(record), file=lines)
    frame = spark.read.json(str(file), SCHEMA, mode="FAILFAST")
    threshold = request["parameters"].get("binarize", 0.0)
    if request["estimator"] != "BernoulliNB" or threshold is None:
        return frame.withColumnRenamed("x", "features")
    return Binarizer(threshold=threshold, inputCol="x", outputCol="features").transform(frame)


def answer(spark: Any, scratch: Path, request: Request) -> Reply:
    weights, kind = request["sample_weight"], request["estimator"].removesuffix("NB").lower()
    estimator = NaiveBayes(modelType=kind, smoothing=request["parameters"].get("alpha", 1.0))
    if weights:
        estimator.setWeightCol("weight")
    frame = partial(_frame, spark, scratch / "rows.json", request)
    model = estimator.fit(frame(request["X"], request["y"], weights))
    scored = model.transform(frame(request["queries"], request["query_labels"]))
    rows = scored.select("probability", "prediction").collect()

    theta = model.theta.toArray()
    tables = {"class_log_prior_": model.pi.toArray(), "feature_log_prob_": theta}
    if kind == "gaussian":
        tables = {"theta_": theta, "var_": model.sigma.toArray()}
    return tables | {
        "predict_proba": [row.probability.toArray() for row in rows],
        "predict": [row.prediction for row in rows],
    }


if __name__ == "__main__":
    os.environ |= {"SPARK_LOCAL_IP": LOOPBACK, "SPARK_LOCAL_HOSTNAME": "localhost"}
    features = ["sample_weight", "sparse"]
    models = {
        "BernoulliNB": ["alpha", "binarize", *features],
        "ComplementNB": ["alpha", *features],
        "GaussianNB": features,
        "MultinomialNB": ["alpha", *features],
    }
    with tempfile.TemporaryDirectory() as scratch:
        session = SparkSession.builder.config(map=SETTINGS | {"spark.local.dir": scratch})
        serve(
            partial(answer, session.getOrCreate(), Path(scratch)),
            name="Spark ML",
            version=pyspark.__version__,
            models=models,
            conventions={"prior": "add-alpha"},
        )
