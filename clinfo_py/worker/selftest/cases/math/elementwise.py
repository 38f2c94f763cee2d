"""Each row of the table of floating-point functions, on each type and width."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import gmpy2
import numpy as np

from ... import inputs, precise
from ...case import Array, Case, Skipped
from ...expected import Expected
from ...expressions import NAMES, ExpressionCase, Form, Measured, lanewise, statement
from ...scalars import DOUBLE, INT, WIDTHS, Scalar
from ...target import Target
from .domains import every
from .functions import FUNCTIONS
from .row import LONG, Function, Result

# The number of inputs, by the number of operands.
COUNTS = {1: 16 * inputs.LANES, 2: 28 * inputs.LANES, 3: 28 * inputs.LANES}


def cases(target: Target) -> Iterator[Case | Skipped]:
    for function in FUNCTIONS:
        for scalar in function.types:
            yield TypedFunction(target, function, scalar).case()


@dataclass(frozen=True)
class TypedFunction:
    """One function on one type of one device."""

    target: Target
    function: Function
    scalar: Scalar

    @property
    def name(self) -> str:
        scalars = " and ".join(NAMES[index] for index in self.function.scalars)
        return f"{self.function.title} on {self.scalar.name}" + (f" with scalar {scalars}" if scalars else "")

    @property
    def limit(self) -> float:
        return self.function.limits.of(self.scalar, embedded=self.target.is_embedded_profile)

    @property
    def measured(self) -> Measured | None:
        if not self.limit or self.function.absolute:
            return None
        return Measured(self.function.title, self.scalar, self.limit if self.limit < math.inf else None)

    @cached_property
    def flushes(self) -> bool:
        return self.function.may_flush or self.target.may_flush(self.scalar)

    @property
    def types(self) -> list[Scalar]:
        return [self.scalar if letter == "f" else INT for letter in self.function.operands]

    @cached_property
    def widths(self) -> list[int]:
        """The widths that are tried. A GPU compiles a routine once for each lane, so a long one in double
        takes only one of the two widest, by the seed.
        """
        left_out = {1} if self.function.scalars else set()
        if self.scalar is DOUBLE and self.function.cost >= LONG and self.function.widths == WIDTHS:
            left_out.add(int(self.target.random(self.name).choice([8, 16])))
        return [each for each in self.function.widths if each in self.target.widths and each not in left_out]

    def case(self) -> Case | Skipped:
        flag, option = self.function.option or ("", "")
        if flag and not self.target.has_fp(self.scalar, flag):
            return Skipped(self.name, f"needs {flag}")
        if not self.target.has_language(self.function.since):
            return Skipped.before_language(self.name, self.function.since)
        return ExpressionCase(
            name=self.name,
            forms=lambda: self.forms(self.inputs(), self.widths),
            needs=self.scalar.needs,
            options=option,
            cost=self.function.cost * sum(self.widths) / sum(WIDTHS),
            measured=self.measured,
        )

    def forms(self, columns: Sequence[Array], widths: Sequence[int]) -> Iterator[Form]:
        function, scalar = self.function, self.scalar
        expected = precise.with_flushing(self._expect, columns) if self.flushes else self._expect(columns)
        if not self.target.has_fp(scalar, "CL_FP_INF_NAN"):
            is_open = ~np.all([np.isfinite(each) for each in (*columns, expected.values)], axis=0)
            expected = replace(expected, open=is_open if expected.open is None else is_open | expected.open)
        for width in widths:
            result, outcome = INT if function.result is not Result.FLOAT else scalar, expected
            if function.result is Result.TRUTH and width > 1:
                result, outcome = scalar.signed, _as_masks(expected, scalar.signed)
            code = statement(
                function.code,
                T=scalar.vector(width),
                I=INT.vector(width),
                U=scalar.unsigned.vector(width),
                C=f"convert_{scalar.signed.vector(width)}",
            )
            operands = list(zip(self.types, columns, strict=True))
            yield lanewise(code, operands, result, outcome, width, function.scalars)

    def inputs(self) -> list[Array]:
        """Return one column for each operand: the edges, then random values in the span and anywhere."""
        function, random = self.function, self.target.random(self.name)
        count = COUNTS[len(self.types)]
        at_edges = inputs.combinations([inputs.edges(each, len(self.types)) for each in self.types])
        at_random = [self._random(random, each, 16 * count) for each in self.types]
        if function.operands == "fff":
            # Sums that cancel show whether the product was rounded.
            at_random[2][::8] = np.where(function.absolute, at_random[2], -at_random[0] * at_random[1])[::8]
        columns = inputs.choose(random, [at_edges, at_random], count, self.is_defined)
        return inputs.share_scalars(columns, function.scalars)

    def is_defined(self, *columns: Array) -> Array:
        domains = (self.function.domain, self.function.flushed_domain if self.flushes else None)
        return every(np.ones(len(columns[0]), bool), *(each(*columns) for each in domains if each))

    def _random(self, random: np.random.Generator, scalar: Scalar, count: int) -> Array:
        values = inputs.random_values(random, scalar, count)
        if not scalar.is_float:
            reach = random.choice([4, 40, 3 * self.scalar.limits.maxexp], count)
            return np.where(random.random(count) < 0.9, random.integers(-reach, reach), values).astype(
                INT.dtype
            )
        in_span = random.uniform(*self.function.span, count)
        near_one = random.choice([-1, 1], count) * np.exp2(random.uniform(-12, 16, count))
        # Halves of whole numbers are ties for rounding, and the zeros and poles of many functions.
        choices = [in_span, near_one, np.rint(2 * in_span) / 2, values]
        return np.choose(random.choice(4, count, p=[0.5, 0.2, 0.05, 0.25]), choices).astype(scalar.dtype)

    def _expect(self, columns: Sequence[Array]) -> Expected:
        function = self.function
        if function.result is not Result.FLOAT:
            results = precise.evaluate(function.reference, columns, gmpy2.ieee(self.scalar.bits))
            values = np.array([each or 0 for each in results], INT.dtype)
            return Expected(values, open=np.array([each is None for each in results]))
        expected = self._within_limit(columns) if self.limit else self._correctly_rounded(columns)
        if function.basic and self.target.is_embedded_profile:
            # That profile lets any zero result of arithmetic be positive.
            expected = precise.with_either_zero(
                expected, (expected.values == 0) & np.signbit(expected.values)
            )
        return expected if function.signed_zeros else precise.with_either_zero(expected)

    def _correctly_rounded(self, columns: Sequence[Array]) -> Expected:
        function, scalar = self.function, self.scalar
        others = []
        if function.alternative:
            others.append(precise.correctly_rounded(function.alternative, columns, scalar))
        if function.basic and not self.target.has_fp(scalar, "CL_FP_ROUND_TO_NEAREST"):
            others.append(precise.correctly_rounded(function.reference, columns, scalar, toward_zero=True))
        alternatives = tuple((np.arange(len(each)), Expected(each)) for each in others)
        return Expected(precise.correctly_rounded(function.reference, columns, scalar), None, alternatives)

    def _within_limit(self, columns: Sequence[Array]) -> Expected:
        function = self.function
        results = precise.evaluate(function.reference, columns)
        expected = precise.within(results, self.scalar, self.limit)
        if function.absolute:
            return precise.within_distance(expected, self.limit)
        prescribed = function.prescribed(*columns) if function.prescribed else np.zeros(len(results), bool)
        for lane in np.flatnonzero(expected.values == 0) if function.signed_zeros else ():
            row = [column[lane : lane + 1] for column in columns]
            prescribed[lane] |= results[lane] == 0 and not precise.underflows(function.reference, row)
        return precise.exactly_at(expected, prescribed)


def _as_masks(expected: Expected, scalar: Scalar) -> Expected:
    """Return `expected` with all bits set for true, as the lanes of a vector have it."""
    alternatives = tuple((lanes, _as_masks(each, scalar)) for lanes, each in expected.alternatives)
    return replace(expected, values=(-expected.values).astype(scalar.dtype), alternatives=alternatives)
