"""What people fit to a table instead. Each takes the frame that `as_categories` gives."""

from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def as_categories(X: pd.DataFrame) -> pd.DataFrame:
    """Floats, and categories among which "missing" is one."""
    numeric = [name for name in X if X[name].dtype.kind in "iuf"]
    words = X.drop(columns=numeric).astype(str).fillna("missing").astype("category")
    return pd.concat([X[numeric].astype(float), words], axis=1)[X.columns]


def logistic(X: pd.DataFrame) -> Any:
    numeric = [name for name in X if X[name].dtype.kind in "iuf"]
    words = [name for name in X if name not in numeric]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numeric),
        (OneHotEncoder(handle_unknown="ignore"), words),
    )
    return make_pipeline(columns, LogisticRegression(max_iter=1000))


def boosting(X: pd.DataFrame) -> Any:
    """With its defaults, its log loss is worse."""
    return HistGradientBoostingClassifier(early_stopping=True, max_iter=500, random_state=0)


def catboost(X: pd.DataFrame) -> Any:
    from catboost import CatBoostClassifier  # large, so only the extra `benchmarks` has it

    words = tuple(X.select_dtypes("category"))
    return CatBoostClassifier(cat_features=words, verbose=0, allow_writing_files=False)
