"""The clauses of spec.md, and which clause governs each compared quantity."""

import re
from pathlib import Path
from typing import NamedTuple

SUITE = Path(__file__).resolve().parents[1]


class Clause(NamedTuple):
    id: str
    origin: str  # "documented" or "added"
    text: str


_pattern = re.compile(r"^- \*\*([A-Z]+-\d+)\*\* \((documented|added)\) (.+)$", re.MULTILINE)
_text = (SUITE / "spec.md").read_text(encoding="utf-8")
CLAUSES = {found[0]: Clause(*found) for found in _pattern.findall(_text)}

_SHARED = {
    "classes_": "TRAIN-6",
    "n_features_in_": "TRAIN-4",
    "class_count_": "TRAIN-1",
    "predict_proba": "PRED-1",
    "predict_log_proba": "PRED-2",
    "predict": "PRED-3",
    "score": "PRED-4",
}
_JOINT, _TABLE = "predict_joint_log_proba", "feature_log_prob_"
_DISCRETE = _SHARED | {"class_log_prior_": "PRIOR-1"}
QUANTITIES = {
    "BernoulliNB": _DISCRETE | {"feature_count_": "BERN-1", _TABLE: "BERN-2", _JOINT: "BERN-3"},
    "MultinomialNB": _DISCRETE | {"feature_count_": "MULT-1", _TABLE: "MULT-2", _JOINT: "MULT-3"},
    "ComplementNB": _DISCRETE
    | {"feature_count_": "COMP-1", "feature_all_": "COMP-1", _TABLE: "COMP-2", _JOINT: "COMP-3"},
    "CategoricalNB": _DISCRETE
    | {"category_count_": "CAT-1", "n_categories_": "CAT-2", _TABLE: "CAT-3", _JOINT: "CAT-4"},
    "GaussianNB": _SHARED
    | {"class_prior_": "PRIOR-1", "theta_": "GAUSS-1", "var_": "GAUSS-2", "epsilon_": "GAUSS-2"}
    | {_JOINT: "GAUSS-3"},
}
MODELS = tuple(QUANTITIES)
DISCRETE = MODELS[:4]
TEXT = MODELS[:3]
