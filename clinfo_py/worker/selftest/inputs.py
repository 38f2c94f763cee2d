"""Inputs for the operands of an expression: the edges of each type, and random values."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from .case import Array
from .scalars import Scalar

# Every vector width divides this, so one list of inputs serves them all.
LANES = 48


def wrapped(values: Iterable[int], scalar: Scalar) -> Array:
    """Return integers of any size as `scalar`, keeping their low bits."""
    mask = (1 << scalar.bits) - 1
    return np.array([int(value) & mask for value in values], scalar.unsigned.dtype).view(scalar.dtype)


def random_bits(random: np.random.Generator, scalar: Scalar, count: int) -> Array:
    return np.frombuffer(random.bytes(count * scalar.dtype.itemsize), scalar.dtype).copy()


@cache
def edges(scalar: Scalar, operands: int) -> Array:
    """Return the values where faults gather: fewer for more operands, since each meets all the others."""
    return _float_edges(scalar, operands) if scalar.is_float else _integer_edges(scalar, operands)


def _integer_edges(scalar: Scalar, operands: int) -> Array:
    bits, top = scalar.bits, 1 << scalar.bits - 1
    values = [0, 1, -1, 2, top, top - 1, 1 << bits // 2]
    if operands <= 2:
        values += [-2, 3, top + 1, top - 2, (1 << bits // 2) - 1, -(1 << bits // 2), (1 << bits) // 3]
        values += [bits // 2, bits - 1, bits, bits + 1, 32, 1 << bits // 2 - 1]
    if operands == 1:
        values += [sign * (1 << bit) + step for bit in range(bits) for sign in (1, -1) for step in (-1, 0, 1)]
    return np.unique(wrapped(values, scalar))


def _float_edges(scalar: Scalar, operands: int) -> Array:
    limits = scalar.limits
    whole = 2.0**limits.nmant
    values = [0, 1, np.inf, limits.max]
    if operands <= 2:
        values += [0.5, 1.5, 2, 3, limits.smallest_subnormal, limits.tiny, 1 + limits.eps, 1 - limits.epsneg]
        values += [whole + 1]
    if operands == 1:
        values += [limits.tiny - limits.smallest_subnormal, 0.5 - limits.epsneg / 2, 0.5 + limits.epsneg]
        values += [whole - 0.5, whole, 2 * whole - 1, 2 * whole, limits.eps, 0.25, 0.75, 2.5, 3.5, 4, 10, 100]
        values += [np.pi * quarter / 4 for quarter in range(1, 9)]
        for bound in map(float, (limits.max, limits.tiny, limits.smallest_subnormal)):
            values += [abs(log(bound)) for log in (np.log, np.log2, np.log10)] + [bound**0.5]
    positive = np.unique(np.array(values, scalar.dtype))
    return np.concatenate([positive, -positive, np.array([np.nan], scalar.dtype)])


def random_values(random: np.random.Generator, scalar: Scalar, count: int) -> Array:
    """Return values of every magnitude. No NaN among them is signalling, since those are optional."""
    values = random_bits(random, scalar, count)
    if scalar.is_float:
        values[np.isnan(values)] = np.nan
    else:
        values[::2] >>= random.integers(0, scalar.bits, count, scalar.dtype)[::2]
    return values


def combinations(columns: Sequence[Array]) -> list[Array]:
    """Return columns in which each value of each of `columns` meets all values of the others."""
    return [each.ravel() for each in np.meshgrid(*columns, indexing="ij")]


def choose(
    random: np.random.Generator,
    candidates: Sequence[Sequence[Array]],
    count: int,
    allowed: Callable[..., Array] | None = None,
) -> list[Array]:
    """Return the first `count` allowed rows of `candidates`, shuffled so that a vector holds all sorts.

    Each candidate is a block with one column for each operand. Rows repeat if too few are allowed.
    """
    columns = [np.concatenate(parts) for parts in zip(*candidates, strict=True)]
    rows = np.flatnonzero(allowed(*columns)) if allowed else np.arange(len(columns[0]))
    rows = random.permutation(np.resize(rows, count))
    return [column[rows] for column in columns]


def share_scalars(columns: Sequence[Array], scalars: Sequence[int]) -> list[Array]:
    """Repeat the values of the columns numbered in `scalars`, so that all lanes of a vector have the same."""
    return [
        np.repeat(column[::LANES], LANES) if index in scalars else column
        for index, column in enumerate(columns)
    ]
