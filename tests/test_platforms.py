"""Identical mode under other instruction sets: shown, with proof that the code really differs."""

import json
import platform

import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__, __cpu_features__

from conformance.specification import SUITE

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 CPUs")

SCRIPT = """
    import json, re
    from conformance import hashes
    from mojolearn.kernels.compiler import compiled
    from numpy._core._multiarray_umath import __cpu_dispatch__, __cpu_features__
    hashes.main()
    if {fresh}:
        code = "".join(k._library.get_asm_str() for n, k in compiled.items() if "score_" in n)
        print("|", *sorted(set(re.findall("vfmadd|[xyz]mm", code))))
    else:
        print("|", *(name for name in __cpu_dispatch__ if __cpu_features__[name]))
"""
PUBLISHED = json.loads((SUITE / "hashes.json").read_text())


@pytest.mark.parametrize(
    ("cpu", "instructions"), [("generic", "xmm"), ("haswell", "vfmadd xmm ymm")]
)
def test_hashes_hold_when_compiled_for_another_cpu(python, tmp_path, cpu, instructions):
    if cpu == "haswell" and not __cpu_features__["AVX2"]:
        pytest.skip("this CPU cannot run Haswell code")
    target = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    hashes, used = python(SCRIPT.format(fresh=True), **target).split("|")
    assert json.loads(hashes) == PUBLISHED
    assert used.strip() == instructions


def test_hashes_hold_without_numpys_wide_instructions(python):
    disabled = " ".join(name for name in __cpu_dispatch__ if __cpu_features__[name])
    hashes, left = python(SCRIPT.format(fresh=False), NPY_DISABLE_CPU_FEATURES=disabled).split("|")
    assert json.loads(hashes) == PUBLISHED
    assert not left.strip()
