"""log, exp and sums built from IEEE's basic operations alone.

NumPy and the C library choose different routines on different CPUs, and so give different bits.
"""

import math

import numpy as np

from mojolearn.kernels.compiler import entry, inlined
from mojolearn.kernels.simd.lanes import (
    Vector,
    fma,
    lane,
    load,
    load_first,
    reinterpret,
    select,
    splat,
    sum_lanes,
)
from mojolearn.kernels.simd.pointers import Doubles

LN2 = 0.6931471805599453
LN2_REST = 2.3190468138462996e-17  # ln 2 - LN2
SMALLEST_NORMAL = 2.0**-1022
SQRT_HALF_BITS = int(np.sqrt(0.5).view(np.int64))
ROUNDER = 1.5 * 2.0**52  # adding it rounds to a whole number, which lands in the low bits
LOG_OF_ZERO = -746.0  # exp of anything lower rounds to 0 in float64
# Scaled by this, every exp that float64 can hold is a normal number, with all of its digits.
EXP_SCALE_BITS = 64
EXP_SCALE = 2.0**EXP_SCALE_BITS
EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
SHORT_EXP_SERIES = EXP_SERIES[-8:]  # good to an eighth of a float32 ULP
ATANH_SERIES = tuple(2 / n for n in range(21, 1, -2))


@inlined
def polynomial(coefficients: tuple[float, ...], x: Vector) -> Vector:
    """Horner's rule, highest coefficient first. Taking them in pairs halves the waiting."""
    value = fma(x, coefficients[0], coefficients[1])
    for i in range(2, len(coefficients), 2):
        value = fma(value, x * x, fma(x, coefficients[i], coefficients[i + 1]))
    return value


@inlined
def scaled_exp(x: Vector, series: tuple[float, ...]) -> Vector:
    """EXP_SCALE * exp(x) for a scalar or vector x <= 0, as a power of two times exp(r)."""
    rounded = fma(x, 1 / LN2, ROUNDER)
    k = rounded - ROUNDER
    r = fma(k, -LN2_REST, fma(k, -LN2, x))
    exponent = reinterpret(rounded, np.int64) + (1023 + EXP_SCALE_BITS)
    power_of_two = reinterpret(exponent << 52, np.float64)
    return select(x > LOG_OF_ZERO, polynomial(series, r) * power_of_two, 0.0)


@inlined
def exp(x: Vector, series: tuple[float, ...]) -> Vector:
    """exp(x) for a scalar or vector x <= 0. Subnormal results, which are slow, become 0."""
    return select(x > -708.0, scaled_exp(x, series), 0.0) * (1 / EXP_SCALE)


@inlined
def scalar_log(x: float) -> float:
    """log(x) = k ln 2 + log(1 + f) for x >= 0, with log(1 + f) = 2 atanh(f / (2 + f))."""
    subnormal = x < SMALLEST_NORMAL
    pattern = reinterpret(x * (2.0**54 if subnormal else 1.0), np.int64)
    exponent = (pattern - SQRT_HALF_BITS) >> 52
    f = reinterpret(pattern - (exponent << 52), np.float64) - 1.0
    k = np.float64(np.int32(exponent)) - (54.0 if subnormal else 0.0)
    s = f / (2.0 + f)
    mantissa_log = fma(s, s * s * polynomial(ATANH_SERIES, s * s) - f, f)
    value: float = fma(k, LN2, fma(k, LN2_REST, mantissa_log))
    value = value if x < math.inf else x
    return -math.inf if x == 0 else value


@inlined
def scalar_log1p(x: float) -> float:
    """log(1 + x) for x >= 0. The second term restores what rounding 1 + x lost."""
    rounded = 1.0 + x
    return scalar_log(rounded) + (x - (rounded - 1.0)) / rounded


@inlined
def two_sum(a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """a + b rounded, and exactly what the rounding lost. For scalars, vectors and arrays."""
    total = a + b
    b_kept = total - a
    return total, (a - (total - b_kept)) + (b - b_kept)


@entry
def fill_log(values: Doubles, size: int, out: Doubles) -> None:
    for i in range(size):
        out[i] = scalar_log(values[i])


@inlined
def _lane_sums(row: Doubles, n: int) -> tuple[Vector, Vector]:
    """Eight partial sums of a row, and what rounding lost from each."""
    total = lost = splat(0.0, 8)
    for j in range(0, n, 8):
        part = load(row + j, 8) if n - j >= 8 else load_first(row + j, n - j, 8)
        total, error = two_sum(total, part)
        lost += error
    return total, lost


@entry
def fill_row_sums(values: Doubles, n_rows: int, n_columns: int, out: Doubles) -> None:
    for i in range(n_rows):
        total, lost = _lane_sums(values + i * n_columns, n_columns)
        out[i] = sum_lanes(total + lost)


@entry
def fill_long_row_sums(values: Doubles, n_rows: int, n_columns: int, out: Doubles) -> None:
    for i in range(n_rows):
        totals, errors = _lane_sums(values + i * n_columns, n_columns)
        total, lost = 0.0, sum_lanes(errors)
        for k in range(8):
            total, error = two_sum(total, lane(totals, k))
            lost += error
        out[2 * i], out[2 * i + 1] = two_sum(total, lost)


@entry
def fill_sums_of_others(values: Doubles, n_rows: int, n: int, spare: Doubles, out: Doubles) -> None:
    largest, rest = spare, spare + n
    for i in range(n_rows):
        for j in range(n):
            value = values[i * n + j]
            rest[j] += min(largest[j], value)
            largest[j] = max(largest[j], value)
    for i in range(n_rows):
        for j in range(n):
            out[i * n + j] = rest[j] + (largest[j] - values[i * n + j])
