"""Expressions of random programs. Each has its OpenCL C text and a function that computes it with numpy.

No expression has undefined behaviour. Integers are unsigned, and are read as signed only where that cannot
overflow. Floats are whole numbers below 2^24, so neither rounding nor contraction can change a result.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...case import Array
from ...scalars import UINT, ULONG, Scalar, suffix

# The variables by name. Each is an array with a row for each work-item and a column for each vector lane.
Values = dict[str, Array]

LARGEST_EXACT = 1 << 24


class Inexact(Exception):
    """A float grew so large that it would be rounded."""


class Type(NamedTuple):
    scalar: Scalar
    width: int = 1

    def __str__(self) -> str:
        return self.scalar.vector(self.width)

    @property
    def signed(self) -> str:
        return self.scalar.signed.vector(self.width)

    @property
    def is_float(self) -> bool:
        return self.scalar.is_float

    @property
    def is_promoted(self) -> bool:
        """Whether C computes with it as an int. Vectors are never promoted."""
        return self.width == 1 and self.scalar.bits < 32


WORD = Type(UINT)


class Expression(NamedTuple):
    type: Type
    text: str
    evaluate: Callable[[Values], Array]


class Operation(NamedTuple):
    """In `template`, a, b and c are the operands, T is the result's type and S its signed twin."""

    template: str
    function: Callable[..., Array]

    @property
    def arity(self) -> int:
        return sum(f"{{{name}}}" in self.template for name in "abc")

    def of(self, result: Type, *operands: Expression) -> Expression:
        text = self.template.format(
            **dict(zip("abc", (operand.text for operand in operands), strict=False)),
            T=result,
            S=result.signed,
            N=suffix(result.width),
            widen="(uint)" if result.is_promoted else "",
            one=f"({result})1",
            last_bit=f"({result}){result.scalar.bits - 1}",
        )

        def evaluate(values: Values) -> Array:
            found = self.function(*(operand.evaluate(values) for operand in operands))
            return (exact(found) if result.is_float else found).astype(result.scalar.dtype)

        return Expression(result, f"({result})({text})" if result.is_promoted else f"({text})", evaluate)


def exact(a: Array) -> Array:
    if np.abs(a).max() >= LARGEST_EXACT:
        raise Inexact
    return a


def signed(a: Array) -> Array:
    return a.view(f"i{a.itemsize}")


def _shift(a: Array) -> Array:
    return a & (a.itemsize * 8 - 1)


def _signed_quotient(a: Array, b: Array) -> Array:
    dividend, divisor = signed(a), signed(b >> 1 | 1)
    quotient: Array = (dividend - np.fmod(dividend, divisor)) // divisor
    return quotient


def _chosen(condition: Array, then: Array, otherwise: Array) -> Array:
    return np.where(condition, then, otherwise)


def _low_byte(a: Array) -> Array:
    return a.astype(np.int8).astype(np.int32)


_LOW_BYTE = "convert_int{{N}}(as_char{{N}}(convert_uchar{{N}}({{{}}})))"

SHIFT_LEFT = Operation("{a} << ({b} & {last_bit})", lambda a, b: a << _shift(b))
ARITHMETIC = (Operation("{a} + {b}", np.add), Operation("{a} - {b}", np.subtract))
ON_ANY_TYPE = (
    *ARITHMETIC,
    Operation("{widen}{a} * {b}", np.multiply),
    Operation("-{a}", np.negative),
    Operation("{a} < {b} ? {c} : {a}", lambda a, b, c: _chosen(a < b, c, a)),
)
ON_INTEGERS = (
    *ON_ANY_TYPE,
    *ARITHMETIC,
    Operation("{a} ^ {b}", np.bitwise_xor),
    Operation("{a} & {b}", np.bitwise_and),
    Operation("{a} | {b}", np.bitwise_or),
    Operation("~{a}", np.invert),
    SHIFT_LEFT,
    Operation("{a} >> ({b} & {last_bit})", lambda a, b: a >> _shift(b)),
    Operation("{a} / ({b} | {one})", lambda a, b: a // (b | 1)),
    Operation("{a} % ({b} | {one})", lambda a, b: a % (b | 1)),
    Operation("rotate({a}, {b})", lambda a, b: a << _shift(b) | a >> _shift(-b)),
    Operation("min({a}, {b})", np.minimum),
    Operation("sub_sat({a}, {b})", lambda a, b: a - np.minimum(a, b)),
    Operation("bitselect({a}, {b}, {c})", lambda a, b, c: a & ~c | b & c),
    Operation("as_{T}(max(as_{S}({a}), as_{S}({b})))", lambda a, b: np.maximum(signed(a), signed(b))),
    Operation("convert_{T}(as_{S}({a}) >> ({b} & {last_bit}))", lambda a, b: signed(a) >> signed(_shift(b))),
    Operation("convert_{T}(as_{S}({a}) / convert_{S}({b} >> 1 | {one}))", _signed_quotient),
    Operation("as_{S}({a}) < as_{S}({b}) ? {c} : {b}", lambda a, b, c: _chosen(signed(a) < signed(b), c, b)),
    Operation(
        "convert_{{T}}({} * {} - {})".format(*map(_LOW_BYTE.format, "abc")),
        lambda a, b, c: _low_byte(a) * _low_byte(b) - _low_byte(c),
    ),
)
ON_FLOATS = (
    *ON_ANY_TYPE,
    Operation("fma({a}, {b}, {c})", lambda a, b, c: exact(a * b) + c),
    Operation("fma(-{a}, {b}, {c})", lambda a, b, c: c - exact(a * b)),
    Operation("{c} - {a} * {b}", lambda a, b, c: c - exact(a * b)),
    Operation("fabs({a})", np.abs),
    Operation("fmax({a}, {b})", np.maximum),
)

# Conversions, by whether the operand and the result are floats.
CONVERSIONS = {
    (False, False): Operation("convert_{T}({a})", lambda a: a),
    (True, True): Operation("convert_{T}({a})", lambda a: a),
    (True, False): Operation("convert_{T}(convert_int{N}({a}))", lambda a: a.astype(np.int32)),
    (False, True): Operation(f"convert_{{T}}({_LOW_BYTE.format('a')} >> 4)", lambda a: _low_byte(a) >> 4),
}
# Conditions are uints that are 0 or 1.
COMPARISONS = (
    Operation("(uint)({a} < {b})", np.less),
    Operation("(uint)({a} >= {b})", np.greater_equal),
)
VECTOR_COMPARISONS = (
    Operation("(uint)any({a} > {b})", lambda a, b: (a > b).any(axis=1, keepdims=True)),
    Operation("(uint)all({a} <= {b})", lambda a, b: (a <= b).all(axis=1, keepdims=True)),
)
LOGIC = (
    Operation("(uint)({a} && {b})", np.logical_and),
    Operation("(uint)({a} || {b})", np.logical_or),
    Operation("(uint)({a} && !{b})", lambda a, b: (a != 0) & (b == 0)),
)
EQUAL = Operation("(uint)({a} == {b})", np.equal)
REMAINDER = Operation("{a} % {b}", np.remainder)
MULTIPLY_ADD = Operation("{widen}{a} * {b} + {c}", lambda a, b, c: a * b + c)

LOOKUP_SIZE = 256


def variable(name: str, kind: Type) -> Expression:
    return Expression(kind, name, lambda values: values[name])


def constant(kind: Type, *lanes: int) -> Expression:
    """Return a literal, from a number for each lane or one for all."""
    ending = ".0f" if kind.is_float else "ul" if kind.scalar == ULONG else "u"
    text = ", ".join(f"{lane}{ending}" for lane in lanes)
    row = np.full(kind.width, np.array(lanes, kind.scalar.dtype))
    return Expression(
        kind,
        text if kind == WORD else f"({kind})({text})",
        lambda values: np.tile(row, (len(values["id"]), 1)),
    )


def lane_names(lanes: Sequence[int]) -> str:
    return ".s" + "".join(f"{lane:x}" for lane in lanes)


def swizzle(vector: Expression, lanes: list[int]) -> Expression:
    kind = Type(vector.type.scalar, len(lanes))
    return Expression(kind, vector.text + lane_names(lanes), lambda values: vector.evaluate(values)[:, lanes])


def vector_of(kind: Type, parts: Sequence[Expression]) -> Expression:
    """Return a vector literal, from parts that fill its lanes or from one scalar for all."""

    def evaluate(values: Values) -> Array:
        lanes = np.hstack([part.evaluate(values) for part in parts])
        return np.broadcast_to(lanes, (len(lanes), kind.width))

    return Expression(kind, f"({kind})({', '.join(part.text for part in parts)})", evaluate)


def sign_extended(kind: Type, operand: Expression) -> Expression:
    template = f"convert_{{T}}(as_{operand.type.signed}({{a}}))"
    return Operation(template, signed).of(kind, operand)


def element(index: Expression) -> Expression:
    """Return an element of the work-item's private array."""

    def evaluate(values: Values) -> Array:
        return np.take_along_axis(values["array"], index.evaluate(values), axis=1)

    return Expression(WORD, f"array[{index.text}]", evaluate)


def lookup(a: Expression, b: Expression, c: Expression) -> Expression:
    """Return an element of the constant table, at a signed product and sum away from its middle."""
    middle = LOOKUP_SIZE // 2
    offset = f"((int)({a.text} & 7) - 4) * ((int)({b.text} & 15) + (int)({c.text} & 15))"

    def evaluate(values: Values) -> Array:
        factor, first, second = (each.evaluate(values).astype(np.int64) for each in (a, b, c))
        found: Array = values["table"][middle + ((factor & 7) - 4) * ((first & 15) + (second & 15))]
        return found

    return Expression(WORD, f"(table + {middle})[{offset}]", evaluate)
