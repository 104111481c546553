"""Our own log, exp and sums against mpmath."""

import math

import mpmath
import numpy as np

from mojolearn.engine import maths
from mojolearn.kernels.compiler import entry
from mojolearn.kernels.simd import arithmetic
from mojolearn.kernels.simd.pointers import Doubles

RNG = np.random.default_rng(0)


def exp_and_log1p(values: Doubles, n: int, out: Doubles) -> None:
    for i in range(n):
        out[i] = arithmetic.exp(-values[i], arithmetic.EXP_SERIES)
        out[n + i] = arithmetic.exp(-values[i], arithmetic.SHORT_EXP_SERIES)
        out[2 * n + i] = arithmetic.scalar_log1p(values[i])


def apply_scalars(values):
    out = np.empty((3, len(values)))
    entry(exp_and_log1p)(values, len(values), out)
    return out


def worst_ulps(found, function, values):
    with mpmath.workdps(40):
        exact = [function(mpmath.mpf(value)) for value in values]
        return max(abs(a - b) / math.ulp(float(b)) for a, b in zip(found, exact, strict=True))


def test_log_is_within_two_ulps():
    everywhere, near_one = 10 ** RNG.uniform(-323, 308, 3000), 1 + RNG.normal(size=1000) / 1e6
    values = np.concatenate([everywhere, near_one, RNG.uniform(0.5, 2, 3000)])
    assert worst_ulps(maths.log(values), mpmath.log, values) < 2
    assert maths.log([0, 1, np.inf]).tolist() == [-np.inf, 0, np.inf]


def test_exp_and_log1p_are_within_two_ulps():
    values = np.concatenate([RNG.uniform(0, 707, 3000), 10 ** RNG.uniform(-300, 1, 3000)])
    exps, short_exps, log1ps = apply_scalars(values)
    np.testing.assert_allclose(short_exps, exps, rtol=2**-27)
    assert worst_ulps(exps, mpmath.exp, -values) < 2
    assert worst_ulps(log1ps, mpmath.log1p, values) < 2
    assert apply_scalars(np.array([0, 709, 1e300, np.inf]))[:2].tolist() == [[1, 0, 0, 0]] * 2


def test_row_sums_do_not_drift():
    for n in (1, 7, 8, 9, 100_001):
        rows = RNG.random((2, n))
        expected = [[math.fsum(row)] for row in rows]
        np.testing.assert_array_max_ulp(maths.row_sums(rows), np.array(expected), 2)


def test_sums_of_others_keep_what_a_huge_entry_would_absorb():
    values = np.array([[1e30, 2], [1, 2], [2, 0]])
    assert maths.sums_of_others(values).tolist() == [[3, 2], [1e30, 2], [1e30, 4]]
