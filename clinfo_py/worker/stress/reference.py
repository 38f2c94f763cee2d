"""Computes on the host, exactly, what one work-group of kernels/stress.cl must give."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...report.stress import Mix
from ..runtime.patterns import Pattern, Words, scramble
from ..runtime.tuning import Tuning

Reals = NDArray[Any]

# The vectors of memory that a work-item checks, and how many of them it takes in one round.
VECTORS, BATCH = 64, 4
ROUNDS = VECTORS // BATCH
# How often the work-items pass a vector on to their neighbours, through local memory.
RING_ROUNDS = 32
FLOAT_VECTORS = 4


class Reference(NamedTuple):
    """The values that a work-group starts with, and its float, double and local digests."""

    floats: Reals
    doubles: Reals
    words: Words
    digests: tuple[int, int, int]


def make_reference(mix: Mix, tuning: Tuning) -> Reference:
    """Return fresh random starts, and their digests."""
    shape = (FLOAT_VECTORS + 2, tuning.group, tuning.width)
    random = Pattern.random().words(0, 4 * int(np.prod(shape))).reshape(shape)
    words = random[0]
    starts = (random[1:] >> 8) / (1 << 24) if mix.is_fused else random[1:] >> 20
    floats, doubles = starts[1:].astype(np.float32), starts[0].astype(np.float64)

    float_ends = _iterate(floats, VECTORS * mix.float_steps, mix).view(np.uint32)
    double_ends = _iterate(doubles, VECTORS * mix.double_steps, mix).view(np.uint64)
    halves = (double_ends.astype(np.uint32), (double_ends >> 32).astype(np.uint32))
    passed = words
    for _ in range(RING_ROUNDS if mix.local_memory else 0):
        passed = np.roll(passed, -1, axis=0) * np.uint32(0x9E3779B1) + words
    double_digest = _digest(words, *halves) if mix.double_steps else 0
    return Reference(
        floats, doubles, words, (_digest(words, *float_ends), double_digest, _digest(words, passed))
    )


def operations_per_group(mix: Mix, tuning: Tuning) -> int:
    """Return the multiplications and additions of one work-group."""
    steps = FLOAT_VECTORS * mix.float_steps + mix.double_steps
    return VECTORS * steps * tuning.group * tuning.width * (2 if mix.is_fused else 5)


def _digest(digest: Words, *values: Words) -> int:
    for value in values:
        digest = scramble(digest + value)
    return int(digest.sum(dtype=np.uint32))


def _iterate(values: Reals, steps: int, mix: Mix) -> Reals:
    addend = values.dtype.type(np.float32(-1.9))
    for _ in range(steps):
        values = square_plus(values, addend) if mix.is_fused else (values * 4085 + 2731) % 4096
    return values


def square_plus(values: Reals, addend: Any) -> Reals:
    """Return fma(values, values, addend): the exact result, rounded once.

    numpy has no fused multiply-add. So the square is split into a rounded part and its exact error, and the
    small parts are added with rounding to odd, after which the last rounding cannot go the wrong way.
    """
    split = values * (2 ** (np.finfo(values.dtype).nmant // 2 + 1) + 1)
    high = split - (split - values)
    low = values - high
    square = values * values
    square_error = ((high * high - square) + (high + high) * low) + low * low
    total, total_error = _exact_sum(square, addend)
    rest, rest_error = _exact_sum(total_error, square_error)
    bits = rest.view(f"i{rest.itemsize}")
    is_inexact = rest_error != 0
    bits -= is_inexact & ((rest_error < 0) != (rest < 0))
    bits |= is_inexact
    result: Reals = total + rest
    return result


def _exact_sum(first: Reals, second: Any) -> tuple[Reals, Reals]:
    """Return the rounded sum, and what the rounding left out."""
    total = first + second
    part = total - first
    return total, (first - (total - part)) + (second - part)
