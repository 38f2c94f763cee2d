"""True results from MPFR, and the distance from them that a limit in ulp allows."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import gmpy2
import numpy as np

from .case import Array
from .expected import Expected, Tolerance, is_subnormal
from .scalars import Scalar

# An MPFR number, or an int.
Number = Any
Reference = Callable[..., Number]

# Enough for double precision after the reduction of an argument has cancelled as many bits again.
PRECISION = 160


def evaluate(reference: Reference, columns: Sequence[Array], context: Any = None) -> list[Number]:
    """Return `reference` of each row, with far more precision than a device has, or in an MPFR `context`."""
    with context or gmpy2.context(precision=PRECISION):
        return list(map(reference, *map(_numbers, columns)))


def _numbers(column: Array) -> list[Number]:
    return list(map(gmpy2.mpfr if column.dtype.kind == "f" else int, column.tolist()))


def correctly_rounded(
    reference: Reference, columns: Sequence[Array], scalar: Scalar, *, toward_zero: bool = False
) -> Array:
    """Return `reference` of each row, with each of its operations rounded as `scalar` rounds it."""
    context = gmpy2.ieee(scalar.bits)
    context.round = gmpy2.RoundToZero if toward_zero else gmpy2.RoundToNearest
    return np.array([float(each) for each in evaluate(reference, columns, context)]).astype(scalar.dtype)


def within(results: Sequence[Number], scalar: Scalar, limit: float | Array) -> Expected:
    """Return what lies within `limit` ulp of `results`. Only NaN passes for NaN, and infinity for itself."""
    limits = scalar.limits
    doubles = np.array([float(each) for each in results])
    values = doubles.astype(scalar.dtype)
    finite = np.clip(values, -limits.max, limits.max).astype(np.float64)
    with gmpy2.context(precision=PRECISION):
        # At a power of two this is the larger of the two steps, which errs on the driver's side.
        exponents = np.array([gmpy2.get_exp(each) if gmpy2.is_regular(each) else -9999 for each in results])
        ulp = np.ldexp(1.0, np.clip(exponents - 1, limits.minexp, limits.maxexp - 1) - limits.nmant)
        rest = [
            float((x - near) / step)
            for x, near, step in zip(results, finite.tolist(), ulp.tolist(), strict=True)
        ]
    is_finite = np.array([gmpy2.is_finite(each) for each in results], bool)
    return Expected(values, Tolerance(ulp, np.array(rest), np.where(is_finite, limit, np.nan)))


def within_distance(expected: Expected, distance: float | Array) -> Expected:
    """Return `expected` with a limit that is an absolute distance."""
    assert expected.tolerance
    return replace(expected, tolerance=replace(expected.tolerance, limit=distance / expected.tolerance.ulp))


def underflows(reference: Reference, row: Sequence[Array]) -> bool:
    """Return whether a result is too small even for MPFR, and so is zero without being a true zero."""
    with gmpy2.context(precision=PRECISION):
        reference(*(_numbers(column)[0] for column in row))
        return bool(gmpy2.get_context().underflow)


def exactly_at(expected: Expected, lanes: Array) -> Expected:
    """Return `expected` with no tolerance in the lanes for which `lanes` is true."""
    if expected.tolerance is None:
        return expected
    limit = np.where(lanes, np.nan, expected.tolerance.limit)
    return replace(expected, tolerance=replace(expected.tolerance, limit=limit))


def with_either_zero(expected: Expected, lanes: Array | None = None) -> Expected:
    """Also accept a zero of either sign in `lanes`, which by default are those that expect a zero."""
    numbers = np.flatnonzero(expected.values == 0 if lanes is None else lanes)
    zeros = np.zeros(len(numbers), expected.values.dtype)
    more = ((numbers, Expected(zeros)), (numbers, Expected(-zeros)))
    return replace(expected, alternatives=expected.alternatives + more)


def with_flushing(expect: Callable[[Sequence[Array]], Expected], columns: Sequence[Array]) -> Expected:
    """Return `expect(columns)`, widened for a device that may take any subnormal number for either zero."""
    expected = with_flushed_results(expect(columns))
    subnormal = [is_subnormal(column) for column in columns]
    expected = with_either_zero(expected, (expected.values == 0) & np.any(subnormal, axis=0))
    alternatives = list(expected.alternatives)
    for zeros in itertools.product((None, 0.0, -0.0), repeat=len(columns)):
        flushed = [is_small for is_small, zero in zip(subnormal, zeros, strict=True) if zero is not None]
        lanes = np.flatnonzero(np.all(flushed, axis=0)) if flushed else np.arange(0)
        if len(lanes):
            changed = [
                column[lanes] if zero is None else np.full(len(lanes), zero, column.dtype)
                for column, zero in zip(columns, zeros, strict=True)
            ]
            alternatives.append((lanes, with_either_zero(with_flushed_results(expect(changed)))))
    return replace(expected, alternatives=tuple(alternatives))


def with_flushed_results(expected: Expected) -> Expected:
    values = expected.values
    if values.dtype.kind != "f":
        return expected
    # The smallest normal number may be a subnormal one, rounded up.
    reach = 0 if expected.tolerance is None else np.nan_to_num(expected.tolerance.limit, posinf=0)
    limits = np.finfo(values.dtype)
    bound = float(limits.tiny) + reach * float(limits.smallest_subnormal)
    return with_either_zero(expected, (values != 0) & (abs(values) <= bound))
