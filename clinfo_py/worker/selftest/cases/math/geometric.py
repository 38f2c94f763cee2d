"""The geometric builtins, on vectors of up to four."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf

import gmpy2
import numpy as np

from ... import precise
from ...case import Array, Case
from ...expected import Expected
from ...expressions import ExpressionCase, Form, Measured, Vectors
from ...precise import Number
from ...scalars import DOUBLE, FLOAT, FLOATS, HALF, Scalar
from ...target import Target

ITEMS = 96
Vector = Sequence[Number]


def dot(a: Vector, b: Vector) -> Vector:
    return [gmpy2.fsum([x * y for x, y in zip(a, b, strict=True)])]


def cross(a: Vector, b: Vector) -> Vector:
    lanes = [a[j] * b[k] - a[k] * b[j] for j, k in ((1, 2), (2, 0), (0, 1))]
    return lanes + [gmpy2.mpfr(0)] * (len(a) - 3)


def length(a: Vector) -> Vector:
    return [gmpy2.sqrt(dot(a, a)[0])]


def distance(a: Vector, b: Vector) -> Vector:
    return length([x - y for x, y in zip(a, b, strict=True)])


def normalize(a: Vector) -> Vector:
    if any(map(gmpy2.is_infinite, a)):
        a = [gmpy2.copy_sign(gmpy2.mpfr(1), x) if gmpy2.is_infinite(x) else 0 * x for x in a]
    size = length(a)[0]
    return a if size == 0 else [x / size for x in a]


@dataclass(frozen=True)
class Geometric:
    """`limits` holds, for each type, the ulps allowed: a fixed part, and a part for each lane.

    With `of_products` they count epsilons of the square of the largest operand. A function with `full_range`
    must neither overflow nor underflow on the way to its result.
    """

    name: str
    reference: Callable[..., Vector]
    operands: int
    limits: dict[Scalar, tuple[float, float]]
    widths: tuple[int, ...] = (1, 2, 3, 4)
    of_products: bool = False
    full_range: bool = False

    @property
    def call(self) -> str:
        return f"{self.name}({', '.join('ab'[: self.operands])})"


FUNCTIONS = (
    Geometric("dot", dot, 2, dict.fromkeys(FLOATS, (-1, 2)), of_products=True),
    Geometric("cross", cross, 2, dict.fromkeys(FLOATS, (3, 0)), (3, 4), of_products=True),
    Geometric(
        "length", length, 1, {HALF: (0.25, 0.5), FLOAT: (2.75, 0.5), DOUBLE: (5.5, 1)}, full_range=True
    ),
    Geometric("distance", distance, 2, {HALF: (0, 2), FLOAT: (2.5, 2), DOUBLE: (5.5, 2)}, full_range=True),
    Geometric("normalize", normalize, 1, {HALF: (1, 1), FLOAT: (2, 1), DOUBLE: (4.5, 1)}, full_range=True),
    Geometric("fast_length", length, 1, {FLOAT: (8191.5, 1)}),
    Geometric("fast_distance", distance, 2, {FLOAT: (8191.5, 2)}),
    Geometric("fast_normalize", normalize, 1, {FLOAT: (8192, 1)}),
)


def cases(target: Target) -> Iterator[Case]:
    for function in FUNCTIONS:
        for scalar in function.limits:
            name = f"{function.call} on {scalar.name}"
            widest = _limit(target, function, scalar, function.widths[-1])
            yield ExpressionCase(
                name=name,
                forms=partial(_forms, target, name, function, scalar),
                needs=scalar.needs,
                cost=40,
                measured=None if function.of_products else Measured(function.call, scalar, widest),
            )


def _limit(target: Target, function: Geometric, scalar: Scalar, width: int) -> float:
    fixed, for_each_lane = function.limits[scalar]
    return inf if target.is_embedded_profile and scalar is not DOUBLE else fixed + for_each_lane * width


def _forms(target: Target, name: str, function: Geometric, scalar: Scalar) -> Iterator[Form]:
    random = target.random(name)
    for width in (each for each in function.widths if each in target.widths):
        operands = _operands(random, function, scalar, width)
        if function.reference is normalize and function.full_range and target.has_fp(scalar, "CL_FP_INF_NAN"):
            operands[0, 1:4, 0] = np.inf, -np.inf, np.nan
        expected = _expect(function, scalar, operands, _limit(target, function, scalar, width))
        if target.may_flush(scalar):
            expected = precise.with_flushed_results(expected)
        vectors = [Vectors(scalar, width, each.ravel()) for each in operands]
        yield Form(f"*r = {function.call};", vectors, scalar, len(expected.values) // ITEMS, expected)


def _operands(random: np.random.Generator, function: Geometric, scalar: Scalar, width: int) -> Array:
    """Return the vectors of each operand. The first are zero, and no difference of two lanes is subnormal."""
    limits, shape = scalar.limits, (function.operands, ITEMS, width)
    lowest, highest = (
        (limits.minexp + limits.nmant + 1, limits.maxexp - 5) if function.full_range else (-2, 2)
    )
    scales = np.exp2(random.integers(lowest, highest, (ITEMS, 1)).astype(float))
    operands: Array = random.uniform(0.5, 4, shape) * random.choice([-1, 1], shape) * scales
    operands[:, 0] = 0
    return operands.astype(scalar.dtype)


def _expect(function: Geometric, scalar: Scalar, operands: Array, limit: float) -> Expected:
    width = operands.shape[2]

    def of_lanes(*lanes: Number) -> Vector:
        return function.reference(*(lanes[start : start + width] for start in range(0, len(lanes), width)))

    rows = precise.evaluate(of_lanes, [lane for operand in operands for lane in operand.T])
    expected = precise.within([lane for row in rows for lane in row], scalar, limit)
    if not function.of_products or limit == inf:
        return expected
    # The specification gives the epsilon of float for double too.
    epsilon = float((HALF if scalar is HALF else FLOAT).limits.eps)
    largest = abs(operands).max(axis=(0, 2)).astype(float).repeat(len(rows[0]))
    return precise.within_distance(expected, largest**2 * limit * epsilon)
