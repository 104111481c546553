"""The table models' accuracy and log loss on public tables, beside their peers'."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks import real_tables, table_peers
from benchmarks.tables import Rows, Selected
from mojolearn import MixedNB, WeightedNB

PEERS = {
    "Logistic": table_peers.logistic,
    "Boosting": table_peers.boosting,
    "CatBoost": table_peers.catboost,
}
SLOW_FOR_CATBOOST = {"Soybean", "ticdata", "ames", "income"}  # many categories, or many classes
OURS = {"MixedNB": MixedNB(), "No pairs": WeightedNB(max_pairs=0), "WeightedNB": WeightedNB()}


def cross_validated(model: Any, X: pd.DataFrame, y: pd.Series) -> tuple[float, float]:
    """The accuracy and the log loss, each averaged over three folds."""
    folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))
    truth = np.unique(y, return_inverse=True)[1]
    with warnings.catch_warnings(action="ignore"):
        proba = cross_val_predict(model, X, truth, cv=folds, method="predict_proba")
    losses = -np.log(np.maximum(proba[np.arange(len(y)), truth], 1e-15))
    by_row = np.array([proba.argmax(axis=1) == truth, losses])
    right, loss = np.mean([by_row[:, rows].mean(axis=1) for _, rows in folds], axis=0)
    return float(right), float(loss)


def scores_on(name: str, X: pd.DataFrame, y: pd.Series) -> list[tuple[float, float]]:
    theirs, found = table_peers.as_categories(X), []
    for peer, make in PEERS.items():
        is_skipped = peer == "CatBoost" and name in SLOW_FOR_CATBOOST
        found.append((np.nan, np.nan) if is_skipped else cross_validated(make(theirs), theirs, y))
    return found + [cross_validated(model, X, y) for model in OURS.values()]


def accuracy(selected: Selected) -> Rows:
    def row(title: str, shape: str, scores: Any) -> dict[str, str]:
        least = np.nanmin([loss for _, loss in scores])
        cells = [f"{a:.3f}, " + (f"**{b:.3f}**" if b == least else f"{b:.3f}") for a, b in scores]
        named = {n: c * ("nan" not in c) for n, c in zip([*PEERS, *OURS], cells, strict=True)}
        return {"Table": title, "Rows x columns x classes": shape} | named

    for title, sources in [("usual", real_tables.USUAL), ("other", real_tables.OTHERS)]:
        found = []
        for source in (each for each in sources if selected(each.name)):
            X, y = real_tables.load(source)
            found.append(scores_on(source.name, X, y))
            yield row(source.name, f"{len(X):,} x {X.shape[1]} x {y.nunique()}", found[-1])
        if found:
            yield row(f"**Mean of {len(found)} {title} tables**", "", np.mean(found, axis=0))
        if 0 < len(whole := [each for each in found if np.isfinite(each).all()]) < len(found):
            yield row(f"Mean of the {len(whole)} with CatBoost", "", np.mean(whole, axis=0))
