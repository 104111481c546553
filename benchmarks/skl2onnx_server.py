"""Run in skl2onnx's own environment: pickled models come in, and their graphs go out."""

import pickle
import sys

import numpy as np
from skl2onnx import to_onnx
from sklearn import naive_bayes

while sys.stdin.buffer.peek():  # type: ignore[union-attr]
    name, attributes = pickle.load(sys.stdin.buffer)
    model = getattr(naive_bayes, name)()
    vars(model).update(attributes)
    example = np.zeros((1, model.n_features_in_), np.float32)
    graph = to_onnx(model, example, options={"zipmap": False})
    pickle.dump(graph.SerializeToString(), sys.stdout.buffer)
    sys.stdout.flush()
