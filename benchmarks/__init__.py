"""Time mojolearn beside scikit-learn and ONNX Runtime: ``python -m benchmarks``."""
