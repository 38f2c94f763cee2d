"""The functions of OpenCL C that MPFR lacks, or defines otherwise at the edges."""

import gmpy2
import numpy as np
from gmpy2 import const_pi, copy_sign, inf, is_finite, is_infinite, is_integer, is_nan, mpfr, nan

from ...precise import Number
from ...scalars import FLOATS, INT


def sinpi(x: Number) -> Number:
    if is_finite(x) and is_integer(x):
        return copy_sign(mpfr(0), x)
    return gmpy2.sin(const_pi() * gmpy2.fmod(x, 2))


def cospi(x: Number) -> Number:
    if abs(gmpy2.fmod(x, 1)) == 0.5:
        return mpfr(0)
    return gmpy2.cos(const_pi() * gmpy2.fmod(x, 2))


def tanpi(x: Number) -> Number:
    return sinpi(x) / cospi(x)


def powr(x: Number, y: Number) -> Number:
    is_open = (y == 0 and (x == 0 or is_infinite(x))) or (x == 1 and is_infinite(y))
    return nan() if x < 0 or is_nan(x) or is_nan(y) or is_open else abs(x) ** y


def rootn(x: Number, n: int) -> Number:
    if n == 0 or (x < 0 and n % 2 == 0):
        return nan()
    root = abs(x) ** (mpfr(1) / n) if not is_nan(x) else x
    return copy_sign(root, x) if n % 2 else root


def fdim(x: Number, y: Number) -> Number:
    return mpfr(0) if x <= y else x - y


def ldexp(x: Number, n: int) -> Number:
    return gmpy2.mul_2exp(x, n) if n >= 0 else gmpy2.div_2exp(x, -n)


def logb(x: Number) -> Number:
    return mpfr(gmpy2.get_exp(x) - 1) if gmpy2.is_regular(x) else -inf() if x == 0 else abs(x)


def ilogb(x: Number) -> int | None:
    """The results for zero and NaN are the implementation's choice."""
    return gmpy2.get_exp(x) - 1 if gmpy2.is_regular(x) else INT.highest if is_infinite(x) else None


def frexp_exponent(x: Number) -> int:
    return gmpy2.get_exp(x) if gmpy2.is_regular(x) else 0


def frexp(x: Number) -> Number:
    return ldexp(x, -frexp_exponent(x))


def fract(x: Number) -> Number:
    if not gmpy2.is_regular(x):
        return x if is_nan(x) else copy_sign(mpfr(0), x)
    return min(x - gmpy2.rint_floor(x), gmpy2.next_below(mpfr(1)))


def modf(x: Number) -> Number:
    return copy_sign(mpfr(0) if is_infinite(x) else x - gmpy2.rint_trunc(x), x)


def remquo_quotient(x: Number, y: Number) -> int:
    """Return the sign and the low seven bits of the quotient, which are all that a device must give."""
    if not is_finite(x) or not gmpy2.is_regular(y):
        return 0
    quotient: int = round(gmpy2.mpq(x) / gmpy2.mpq(y))
    return abs(quotient) % 128 * (-1 if quotient < 0 else 1)


def lgamma(x: Number) -> Number:
    return gmpy2.lgamma(x)[0]


def lgamma_sign(x: Number) -> int | None:
    if not is_finite(x):
        return None
    return 0 if x <= 0 and is_integer(x) else gmpy2.lgamma(x)[1]


def maxmag(x: Number, y: Number) -> Number:
    return x if abs(x) > abs(y) else y if abs(y) > abs(x) else gmpy2.maxnum(x, y)


def minmag(x: Number, y: Number) -> Number:
    return x if abs(x) < abs(y) else y if abs(y) < abs(x) else gmpy2.minnum(x, y)


def _rounded_type() -> type[np.floating]:
    """Return the type that the MPFR context rounds to."""
    precision = gmpy2.get_context().precision
    return next(each.dtype.type for each in FLOATS if each.limits.nmant + 1 == precision)


def nextafter(x: Number, y: Number) -> Number:
    number = _rounded_type()
    return y if x == y else mpfr(float(np.nextafter(number(float(x)), number(float(y)))))


def is_normal(x: Number) -> bool:
    return bool(is_finite(x) and abs(x) >= float(np.finfo(_rounded_type()).tiny))


def sign(x: Number) -> Number:
    return mpfr(0) if is_nan(x) else x if x == 0 else copy_sign(mpfr(1), x)


def clamp(x: Number, lowest: Number, highest: Number) -> Number:
    return gmpy2.minnum(gmpy2.maxnum(x, lowest), highest)


def smoothstep(low: Number, high: Number, x: Number) -> Number:
    t = clamp((x - low) / (high - low), mpfr(0), mpfr(1))
    return t * t * (3 - 2 * t)
