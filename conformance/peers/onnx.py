"""scikit-learn's models, exported by skl2onnx and run by ONNX Runtime in float32.

Training is scikit-learn's. The graph has labels and probabilities only, so the two log methods
are absent here and are reported as unsupported.
"""

from typing import Any

import joblib
import numpy as np
import onnxruntime
from scipy import sparse
from skl2onnx import to_onnx
from sklearn import naive_bayes
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

__version__ = onnxruntime.__version__


def session_for(model: Any, n_threads: int = 0) -> Any:
    """An ONNX Runtime session for a fitted scikit-learn model. 0 threads is its own default."""
    example = np.zeros((1, model.n_features_in_), np.float32)
    graph = to_onnx(model, example, options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = n_threads, 4
    return onnxruntime.InferenceSession(graph.SerializeToString(), options)


class _Exported:
    # The session lives outside the instance, which then pickles and clones as usual.
    _latest: tuple[Any, Any] = (None, None)

    def _run(self: Any, output: str, X: Any) -> Any:
        check_is_fitted(self)
        model = getattr(naive_bayes, type(self).__name__)()
        vars(model).update(vars(self))
        key, latest = joblib.hash(model), _Exported._latest
        if latest[0] != key:
            latest = _Exported._latest = key, session_for(model, n_threads=1)
        rows = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float32)
        return latest[1].run([output], {"X": rows})[0]

    def predict(self, X: Any) -> Any:
        return self._run("label", X)

    def predict_proba(self, X: Any) -> Any:
        return self._run("probabilities", X)

    predict_log_proba = available_if(lambda self: False)(predict_proba)
    predict_joint_log_proba = predict_log_proba


class BernoulliNB(_Exported, naive_bayes.BernoulliNB):
    pass


class CategoricalNB(_Exported, naive_bayes.CategoricalNB):
    pass


class ComplementNB(_Exported, naive_bayes.ComplementNB):
    pass


class GaussianNB(_Exported, naive_bayes.GaussianNB):
    """Trained in float64, so that what is judged is the runtime's rounding and not training's."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        return super().fit(_widened(X), y, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Any:
        return super().partial_fit(_widened(X), y, classes, sample_weight)


def _widened(X: Any) -> Any:
    return X.astype(np.float64) if isinstance(X, np.ndarray) else X


class MultinomialNB(_Exported, naive_bayes.MultinomialNB):
    pass
