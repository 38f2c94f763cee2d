"""The results that the specification allows, and how far a found one is from the true one."""

from dataclasses import dataclass

import numpy as np

from .case import Array


@dataclass(frozen=True)
class Tolerance:
    """How far each lane may be from its true result, which is `rest` ulps above the expected value.

    Where `limit` is NaN only the expected value itself passes: a zero then needs the right sign.
    """

    ulp: Array
    rest: Array
    limit: Array


@dataclass(frozen=True)
class Expected:
    """`values` are the true results, rounded to their type.

    `alternatives` hold further results that pass, each for the lanes that it numbers. A lane that is
    `open` may hold anything.
    """

    values: Array
    tolerance: Tolerance | None = None
    alternatives: tuple[tuple[Array, "Expected"], ...] = ()
    open: Array | None = None

    def errors(self, found: Array) -> Array:
        """Return each lane's error in ulp: 0 for an exact lane that is right, or infinity if it is wrong."""
        exact = np.where(identical(self.values, found), 0, np.inf)
        if self.tolerance is None:
            return exact
        errors = error_in_ulp(found, self.values, self.tolerance.ulp, self.tolerance.rest)
        is_exact = np.isnan(self.tolerance.limit) | np.isnan(found) | (np.isinf(found) & (exact == 0))
        return np.where(is_exact, exact, errors)

    def matches(self, found: Array) -> Array:
        """Return which lanes are close enough to `values`, leaving the alternatives aside."""
        if self.tolerance is None:
            return identical(self.values, found)
        return identical(self.values, found) | (self.errors(found) <= self.tolerance.limit)

    def part(self, lanes: slice) -> "Expected":
        """Return what is expected of some lanes, leaving the alternatives aside."""
        whole = self.tolerance
        tolerance = whole and Tolerance(whole.ulp[lanes], whole.rest[lanes], whole.limit[lanes])
        return Expected(self.values[lanes], tolerance)

    def accepts(self, found: Array) -> Array:
        accepted = self.matches(found)
        for lanes, alternative in self.alternatives:
            accepted[lanes] |= alternative.accepts(found[lanes])
        return accepted if self.open is None else accepted | self.open


def identical(expected: Array, found: Array) -> Array:
    """Return where the two are the same value: zeros of one sign, or both NaN."""
    same: Array = expected == found
    if expected.dtype.kind == "f":
        same = same & (np.signbit(expected) == np.signbit(found)) | np.isnan(expected) & np.isnan(found)
    return same


def error_in_ulp(found: Array, expected: Array, ulp: Array, rest: Array) -> Array:
    """Return the distance from the true results. Infinity counts as one step past the largest number."""
    largest = np.finfo(found.dtype).max
    here, there = (np.clip(each, -largest, largest).astype(np.float64) for each in (found, expected))
    errors: Array = abs((here - there) / ulp + np.isinf(found) * np.sign(here) - rest)
    return errors


def is_subnormal(values: Array) -> Array:
    if values.dtype.kind != "f":
        return np.zeros(values.shape, bool)
    subnormal: Array = (values != 0) & (abs(values) < np.finfo(values.dtype).tiny)
    return subnormal


def text_of_value(value: object) -> str:
    """Return a number as people read it, with its exact bits where those tell more."""
    if not isinstance(value, np.generic):
        return str(value)
    number = value.item()
    if isinstance(number, float):
        if not np.isfinite(number) or (number.is_integer() and abs(number) < 2048):
            return str(number)
        digits, exponent = number.hex().split("p")
        return f"{value!s} ({digits.rstrip('0').rstrip('.')}p{exponent})"
    if isinstance(number, int) and abs(number) > 255:
        return f"{number} ({number % (1 << 8 * value.itemsize):#x})"
    return str(number)
