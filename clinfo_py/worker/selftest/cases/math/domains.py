"""Tests on the operands of a function. Each takes one column for each operand, and picks rows."""

import numpy as np

from ...case import Array


def every(*conditions: Array) -> Array:
    return np.asarray(np.all(conditions, axis=0))


def some(*conditions: Array) -> Array:
    return np.asarray(np.any(conditions, axis=0))


def at_zero(a: Array) -> Array:
    return some(a == 0)


def at_infinity(a: Array) -> Array:
    return some(np.isinf(a))


def exact_powers(a: Array, b: Array) -> Array:
    return some(b == 0, a == 1, np.isinf(b))


def on_an_axis(a: Array, b: Array) -> Array:
    return some(a == 0, b == 0, np.isinf(a), np.isinf(b))


def finite(*columns: Array) -> Array:
    return every(*map(np.isfinite, columns))


def has_sign(*columns: Array) -> Array:
    """Pick the rows whose last operand is no NaN, since MPFR does not keep the sign of one."""
    return every(~np.isnan(columns[-1]))


def moderate(*columns: Array) -> Array:
    """Pick the rows in which no product overflows or underflows."""
    bound = float(np.finfo(columns[0].dtype).max) ** 0.25
    return every(*((abs(each) < bound) & (abs(each) > 1 / bound) for each in columns))


def small(*columns: Array) -> Array:
    return every(*(abs(each) <= 8 for each in columns))


def ordinary(*columns: Array) -> Array:
    return every(*((each > 1 / 8) & (each < 8) for each in columns))


def reducible(a: Array) -> Array:
    """Pick the angles that half_sin, half_cos and half_tan must handle."""
    return some(abs(a) <= 2**16, ~np.isfinite(a))


def not_negative_zero(a: Array) -> Array:
    """Pick all but the input at which no rule says which infinity rsqrt gives."""
    return some(a != 0, ~np.signbit(a))


def well_above_subnormal(a: Array, b: Array) -> Array:
    """Pick the rows in which nextafter neither takes nor gives a subnormal number."""
    tiny = np.finfo(a.dtype).tiny
    return every(~(abs(a) <= tiny), ~(abs(b) < tiny) | (b == 0))
