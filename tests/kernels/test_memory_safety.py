"""Kernels follow raw pointers. These are the checks around them, each shown a planted fault."""

import re
import signal

import numpy as np
import pytest
from scipy import sparse

from mojolearn.engine import Encoding, RowFormat
from mojolearn.engine.encoding import source_for
from mojolearn.inputs.domains import FINITE
from mojolearn.kernels.simd.arithmetic import fill_log

MISALIGNED = np.ones(33, np.uint8)[1:].view(np.float64)
UNSUITABLE = {
    "a list": [1.0] * 4,
    "bytes": bytes(32),
    "None": None,
    "a scalar": np.float64(1),
    "float32": np.ones(4, np.float32),
    "int64": np.ones(4, np.int64),
    "objects": np.ones(4, object),
    "swapped bytes": np.ones(4, np.dtype(float).newbyteorder()),
    "misaligned": MISALIGNED,
    "strided": np.ones(8)[::2],
    "reversed": np.ones(4)[::-1],
    "Fortran order": np.ones((2, 2), order="F"),
}


@pytest.mark.parametrize("name", UNSUITABLE)
def test_a_kernel_refuses_an_array_that_it_would_misread(name):
    out = np.zeros(4)
    with pytest.raises(TypeError, match="aligned, contiguous array of native float64"):
        fill_log(UNSUITABLE[name], 4, out)
    assert not out.any()


@pytest.mark.parametrize("ndim", [0, 1, 3, 8, 64])
def test_a_kernel_takes_any_number_of_dimensions(ndim):
    out = np.zeros((1,) * ndim)
    fill_log(np.full((1,) * ndim, np.e), 1, out)
    assert out.item() == 1


def test_a_kernel_takes_a_memory_map(tmp_path):
    values = np.memmap(tmp_path / "values", np.float64, "w+", shape=2)
    values[:] = 1, np.e
    fill_log(values, 2, out := np.zeros(2))
    assert out.tolist() == [0, 1]


DENSE = np.ones((4, 4))
CSR = sparse.csr_array(DENSE)
WIDE_INDICES = CSR.copy()
WIDE_INDICES.indices = CSR.indices.astype(np.int64)


@pytest.mark.parametrize(
    ("X", "other"),
    [(DENSE, DENSE.astype(np.float32)), (DENSE, DENSE.T), (DENSE, CSR), (CSR, WIDE_INDICES)],
)
def test_a_reader_refuses_a_matrix_that_it_was_not_made_for(X, other):
    reader = Encoding(FINITE, RowFormat.COUNTS).source(X).reader
    assert source_for(reader, X.copy()).reader is reader
    with pytest.raises(TypeError, match="was handed"):
        source_for(reader, other)


PLANTED = """
import sys
import numpy as np
from mojolearn.kernels.compiler import entry, stage
from mojolearn.kernels.simd import lanes
from mojolearn.kernels.simd.pointers import Doubles, Floats, call, view

@entry
def planted(x: Doubles, k: int, address: int) -> None:
    {statement}

@stage
def callee(takes_doubles):
    def of_doubles(x: Doubles) -> int:
        return 0
    def of_floats(x: Floats) -> int:
        return 0
    return of_doubles if takes_doubles else of_floats

x = np.zeros(96)[16:80]  # the overrun stays in memory that is ours, so only a check can see it
planted(x, {inside}, callee(True))
print("the control passed", file=sys.stderr)
planted(x, {outside}, callee(False))
"""
OVERRUNS = {
    "x[0] = x[k]": (63, 64),
    "x[k] = 1.0": (0, -1),
    "view(x + 1, np.uint8)[k] = 1": (503, 504),
    "lanes.store(x, lanes.load(x + k, 8))": (56, 57),
    "lanes.store(x + k, lanes.splat(1.0, 8))": (56, 57),
    "lanes.store(x, lanes.load_first(x + 61, k, 8))": (3, 4),
    "lanes.store(x, lanes.gather(x + k, 64))": (7, 8),
    "lanes.scatter(x + k, 8, lanes.splat(1.0, 8))": (7, 8),
    "lanes.store(x, lanes.load_square(x + k, 64))": (0, 1),
    "lanes.store_transposed(x + k, 8, lanes.splat(1.0, 64))": (0, 1),
}


def run_checked(python, tmp_path, statement, inside=0, outside=0):
    script = tmp_path / "planted.py"
    script.write_text(PLANTED.format(statement=statement, inside=inside, outside=outside))
    output = python(str(script), status=-signal.SIGABRT, MOJOLEARN_CHECKED_KERNELS="1")
    assert "the control passed" in output
    return output


@pytest.mark.parametrize("statement", OVERRUNS)
def test_the_checked_build_stops_an_overrun_by_one(python, tmp_path, statement):
    output = run_checked(python, tmp_path, statement, *OVERRUNS[statement])
    assert re.search(r"planted\S* reached outside its array", output)


def test_the_checked_build_stops_a_call_with_another_signature(python, tmp_path):
    assert "another signature" in run_checked(python, tmp_path, "call(address, (x,))")
