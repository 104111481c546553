"""The peer "ORT": scikit-learn's model, exported by skl2onnx and run by ONNX Runtime.

skl2onnx cannot be imported beside scikit-learn 1.10, so it exports from an environment of its own:
that of SKL2ONNX_PYTHON, or else one that is set up at first use.
"""

import os
import pickle
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

IS_AVAILABLE = find_spec("onnxruntime") is not None
ENVIRONMENT = Path(__file__).parents[1] / ".tox" / "benchmarks-skl2onnx"
REQUIREMENTS = "skl2onnx==1.20.0", "scikit-learn==1.9.*"


def _python() -> str:
    if given := os.environ.get("SKL2ONNX_PYTHON"):
        return given
    python = str(ENVIRONMENT / "bin" / "python")
    if not (ready := ENVIRONMENT / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
        ready.touch()
    return python


@cache
def _server() -> Any:
    command = [_python(), "-I", str(Path(__file__).with_name("skl2onnx_server.py"))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def graph_of(model: Any) -> bytes:
    server = _server()
    pickle.dump((type(model).__name__, vars(model)), server.stdin)
    server.stdin.flush()
    return bytes(pickle.load(server.stdout))


def session_for(graph: bytes, n_threads: int) -> Any:
    """0 threads is ONNX Runtime's own default."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = n_threads, 4
    return onnxruntime.InferenceSession(graph, options)
