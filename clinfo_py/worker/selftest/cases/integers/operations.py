"""The table of integer operators and builtins. References work on Python's integers, which never overflow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import add, and_, eq, ge, gt, le, lt, mul, ne, or_, sub, xor

from ...scalars import INT, INTEGERS, UINT, Scalar, integer

Pick = Callable[[Scalar], Scalar]


def same(scalar: Scalar) -> Scalar:
    return scalar


def signed(scalar: Scalar) -> Scalar:
    return scalar.signed


def unsigned(scalar: Scalar) -> Scalar:
    return scalar.unsigned


@dataclass(frozen=True)
class Lane:
    """Where a reference is applied: `type` is that of the operands, after promotion if there is any."""

    type: Scalar
    is_vector: bool

    def truth(self, holds: object) -> int:
        return 0 if not holds else -1 if self.is_vector else 1

    def saturated(self, value: int) -> int:
        return min(max(value, self.type.lowest), self.type.highest)

    def bits_of(self, value: int) -> int:
        return value % (1 << self.type.bits)

    def wrapped(self, value: int) -> int:
        return self.bits_of(value - self.type.lowest) + self.type.lowest

    def checked(self, value: int) -> int | None:
        """Return what arithmetic gives: an unsigned result wraps, and a signed one must not overflow."""
        return self.wrapped(value) if not self.type.is_signed or self.saturated(value) == value else None

    def has_top_bit(self, value: int) -> bool:
        return bool(self.bits_of(value) >> self.type.bits - 1)


@dataclass(frozen=True)
class Operation:
    """`reference` takes a `Lane` and the operands, and returns None where the result is not defined.

    In `code`, {T} is the vector type and {S} its scalar type. An operator `promotes` a scalar char or short
    to int. `scalars` numbers the operands that are scalars even beside vectors.
    """

    code: str
    reference: Callable[..., int | None]
    operands: tuple[Pick, ...] = (same, same)
    result: Pick = same
    types: tuple[Scalar, ...] = INTEGERS
    promotes: bool = False
    scalars: tuple[int, ...] = ()
    since: tuple[int, int] = (1, 0)
    needs: tuple[str, ...] = ()
    name: str = ""


ONE, THREE = (same,), (same, same, same)


def quotient(lane: Lane, a: int, b: int) -> int | None:
    return lane.checked(abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)) if b else None


def remainder(lane: Lane, a: int, b: int) -> int | None:
    whole = quotient(lane, a, b)
    return None if whole is None else a - whole * b


def rotate(lane: Lane, a: int, b: int) -> int:
    shifted = lane.bits_of(a) << b % lane.type.bits
    return lane.wrapped(shifted | shifted >> lane.type.bits)


def mad24(lane: Lane, a: int, b: int, c: int = 0) -> int | None:
    lowest = lane.type.lowest >> 8
    in_range = all(lowest <= each < lowest + (1 << 24) for each in (a, b))
    return lane.checked(a * b + c) if in_range and lane.checked(a * b) is not None else None


def clamp(lane: Lane, a: int, b: int, c: int) -> int | None:
    return min(max(a, b), c) if b <= c else None


def select(lane: Lane, a: int, b: int, c: int) -> int:
    return b if (lane.has_top_bit(c) if lane.is_vector else c) else a


def field(lane: Lane, offset: int, count: int) -> tuple[int, int]:
    """Return an offset and a count that stay inside the type, as `_field_code` computes them."""
    offset %= lane.type.bits
    return offset, count % (lane.type.bits - offset + 1)


def extract(lane: Lane, a: int, b: int, c: int, *, extend: bool) -> int:
    offset, count = field(lane, b, c)
    value = a >> offset & (1 << count) - 1
    return value - (1 << count) if extend and count and value >> count - 1 else value


def insert(lane: Lane, a: int, b: int, c: int, d: int) -> int:
    offset, count = field(lane, c, d)
    mask = (1 << count) - 1 << offset
    return lane.wrapped(a & ~mask | b << offset & mask)


def _field_code(offset: str, count: str) -> str:
    return f"{offset} %= 8 * sizeof({{S}}); {count} %= 8 * sizeof({{S}}) - {offset} + 1;"


def _arithmetic(function: Callable[[int, int], int]) -> Callable[[Lane, int, int], int | None]:
    return lambda lane, a, b: lane.checked(function(a, b))


def _comparison(function: Callable[[int, int], object]) -> Callable[[Lane, int, int], int]:
    return lambda lane, a, b: lane.truth(function(a, b))


BINARY: dict[str, Callable[[Lane, int, int], int | None]] = {
    "+": _arithmetic(add),
    "-": _arithmetic(sub),
    "*": _arithmetic(mul),
    "/": quotient,
    "%": remainder,
    "&": _arithmetic(and_),
    "|": _arithmetic(or_),
    "^": _arithmetic(xor),
    "<<": lambda lane, a, b: lane.wrapped(a << b % lane.type.bits),
    ">>": lambda lane, a, b: a >> b % lane.type.bits,
}
COMPARISONS: dict[str, Callable[[int, int], object]] = {
    "==": eq,
    "!=": ne,
    "<": lt,
    "<=": le,
    ">": gt,
    ">=": ge,
    "&&": lambda a, b: a and b,
    "||": lambda a, b: a or b,
}


def _with_constant(symbol: str, constant: int) -> Operation:
    """Compilers replace these by shifts and multiplications."""
    return Operation(
        f"a {symbol} ({{S}}){constant}", lambda lane, a: BINARY[symbol](lane, a, constant), ONE, promotes=True
    )


def _operators() -> Iterator[Operation]:
    for symbol, reference in BINARY.items():
        yield Operation(f"a {symbol} b", reference, promotes=True)
        yield Operation(f"a {symbol}= b; *r = a;", reference, promotes=True, name=f"a {symbol}= b")
    for symbol in ("-", "<<", ">>"):
        yield Operation(f"a {symbol} b", BINARY[symbol], scalars=(1,))
    for symbol, function in COMPARISONS.items():
        yield Operation(f"a {symbol} b", _comparison(function), result=signed, promotes=True)
    for symbol, constant in (("/", 7), ("/", 8), ("%", 10), ("*", 9), ("<<", 3), (">>", 5)):
        yield _with_constant(symbol, constant)
    yield Operation("+a", lambda lane, a: a, ONE, promotes=True)
    yield Operation("-a", lambda lane, a: lane.checked(-a), ONE, promotes=True)
    yield Operation("~a", lambda lane, a: lane.wrapped(~a), ONE, promotes=True)
    yield Operation("!a", lambda lane, a: lane.truth(not a), ONE, signed, promotes=True)
    yield Operation("++a", lambda lane, a: lane.checked(a + 1), ONE)
    yield Operation("--a", lambda lane, a: lane.checked(a - 1), ONE)
    yield Operation("b = a++; *r = a ^ b >> 1;", lambda lane, a, b: _stepped(lane, a, 1), name="a++")
    yield Operation("b = a--; *r = a ^ b >> 1;", lambda lane, a, b: _stepped(lane, a, -1), name="a--")
    yield Operation("c ? b : a", select, (same, same, signed))


def _stepped(lane: Lane, a: int, step: int) -> int | None:
    after = lane.checked(a + step)
    return None if after is None else after ^ a >> 1


def _uint(scalar: Scalar) -> Scalar:
    return UINT


def _since(version: tuple[int, int], *operations: Operation) -> Iterator[Operation]:
    return (replace(each, since=version) for each in operations)


def _needing(extension: str, *operations: Operation) -> Iterator[Operation]:
    return (replace(each, needs=(extension,)) for each in operations)


OPERATIONS = (
    *_operators(),
    Operation("abs(a)", lambda lane, a: abs(a), ONE, unsigned),
    Operation("abs_diff(a, b)", lambda lane, a, b: abs(a - b), result=unsigned),
    Operation("add_sat(a, b)", lambda lane, a, b: lane.saturated(a + b)),
    Operation("sub_sat(a, b)", lambda lane, a, b: lane.saturated(a - b)),
    Operation("hadd(a, b)", lambda lane, a, b: a + b >> 1),
    Operation("rhadd(a, b)", lambda lane, a, b: a + b + 1 >> 1),
    Operation("clz(a)", lambda lane, a: lane.type.bits - lane.bits_of(a).bit_length(), ONE),
    Operation("max(a, b)", lambda lane, a, b: max(a, b)),
    Operation("min(a, b)", lambda lane, a, b: min(a, b)),
    Operation("mul_hi(a, b)", lambda lane, a, b: a * b >> lane.type.bits),
    Operation("mad_hi(a, b, c)", lambda lane, a, b, c: lane.checked((a * b >> lane.type.bits) + c), THREE),
    Operation("mad_sat(a, b, c)", lambda lane, a, b, c: lane.saturated(a * b + c), THREE),
    Operation("mul24(a, b)", mad24, types=(INT, UINT)),
    Operation("mad24(a, b, c)", mad24, THREE, types=(INT, UINT)),
    Operation("rotate(a, b)", rotate),
    Operation("rotate(a, ({T})5)", lambda lane, a: rotate(lane, a, 5), ONE),
    Operation(
        "upsample(a, b)",
        lambda lane, a, b: a << lane.type.bits | b,
        (same, unsigned),
        lambda scalar: integer(2 * scalar.bits, signed=scalar.is_signed),
        INTEGERS[:6],
    ),
    Operation("bitselect(a, b, c)", lambda lane, a, b, c: a & ~c | b & c, THREE),
    Operation("select(a, b, c)", select, (same, same, signed)),
    Operation("select(a, b, c)", select, (same, same, unsigned), name="select(a, b, unsigned c)"),
    *_since(
        (1, 1),
        Operation("clamp(a, b, c)", clamp, THREE),
        Operation("clamp(a, b, c)", clamp, THREE, scalars=(1, 2)),
        Operation("max(a, b)", lambda lane, a, b: max(a, b), scalars=(1,)),
        Operation("min(a, b)", lambda lane, a, b: min(a, b), scalars=(1,)),
    ),
    Operation("popcount(a)", lambda lane, a: lane.bits_of(a).bit_count(), ONE, since=(1, 2)),
    Operation("ctz(a)", lambda lane, a: lane.bits_of((a & -a) - 1).bit_count(), ONE, since=(2, 0)),
    *_needing(
        "cl_khr_extended_bit_ops",
        Operation(
            "bit_reverse(a)",
            lambda lane, a: lane.wrapped(int(f"{lane.bits_of(a):0{lane.type.bits}b}"[::-1], 2)),
            ONE,
        ),
        Operation(
            _field_code("c", "d") + " *r = bitfield_insert(a, b, c, d);",
            insert,
            (same, same, _uint, _uint),
            scalars=(2, 3),
            name="bitfield_insert(a, b, c, d)",
        ),
        Operation(
            _field_code("b", "c") + " *r = bitfield_extract_signed(a, b, c);",
            lambda lane, a, b, c: extract(lane, a, b, c, extend=True),
            (same, _uint, _uint),
            signed,
            scalars=(1, 2),
            name="bitfield_extract_signed(a, b, c)",
        ),
        Operation(
            _field_code("b", "c") + " *r = bitfield_extract_unsigned(a, b, c);",
            lambda lane, a, b, c: extract(lane, a, b, c, extend=False),
            (same, _uint, _uint),
            unsigned,
            scalars=(1, 2),
            name="bitfield_extract_unsigned(a, b, c)",
        ),
    ),
)
