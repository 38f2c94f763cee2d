"""The columns of the table of floating-point functions."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from ...case import Array
from ...precise import Reference
from ...scalars import DOUBLE, FLOAT, FLOATS, HALF, WIDTHS, Scalar

Rows = Callable[..., Array]
# The cost of a function that is a long routine, as `Case.cost` counts it.
LONG, COSTLY = 120, 400


@dataclass(frozen=True)
class Limits:
    """The largest errors allowed, in ulp: 0 for a correctly rounded result, and infinity for any."""

    single: float
    double: float
    half: float
    embedded_single: float
    embedded_half: float

    def of(self, scalar: Scalar, *, embedded: bool) -> float:
        if embedded and scalar is not DOUBLE:
            return self.embedded_half if scalar is HALF else self.embedded_single
        return {HALF: self.half, FLOAT: self.single, DOUBLE: self.double}[scalar]


def ulp(limit: float, half: float = 2, embedded_half: float = 3, embedded: float = 0) -> Limits:
    """Return the limits of a function that has the same one in single and double precision."""
    return Limits(limit, limit, half, embedded or limit, embedded_half)


EXACT = ulp(0, 0, 0)


class Result(Enum):
    FLOAT = auto()
    INT = auto()
    # 1 in an int for a scalar, and all bits set in a lane of the operand's size for a vector.
    TRUTH = auto()


@dataclass(frozen=True)
class Function:
    """A row of the table. In `code`, {T} is the operands' vector type and {I} the int vector of that width.

    `operands` has a letter for each: f for a floating-point number, and i for an int. Half of the random
    inputs lie in `span`. `domain` picks the inputs that have a defined result, and `prescribed` those for
    which the specification allows no error, beside true zeros, infinities and NaNs. `scalars` numbers the
    operands that are scalars even beside vectors. An `absolute` limit is not in ulp.
    """

    code: str
    reference: Reference
    limits: Limits = EXACT
    operands: str = "f"
    span: tuple[float, float] = (-8, 8)
    domain: Rows | None = None
    prescribed: Rows | None = None
    result: Result = Result.FLOAT
    name: str = ""
    types: tuple[Scalar, ...] = FLOATS
    scalars: tuple[int, ...] = ()
    absolute: bool = False
    signed_zeros: bool = True
    # A second way in which the device may compute it.
    alternative: Reference | None = None
    # Whether it rounds as the device does by default, which may be toward zero.
    basic: bool = False
    may_flush: bool = False
    # The inputs that are left where subnormal numbers are flushed, if the usual allowance is not enough.
    flushed_domain: Rows | None = None
    # A flag of the type's FP configuration, and the build option that it makes available.
    option: tuple[str, str] | None = None
    # For --exhaustive: `domain` as OpenCL C, or None to leave the row out.
    searched: str | None = "true"
    # For --exhaustive: the code that gives the true result in double, where `code` does not.
    in_double: str = ""
    widths: tuple[int, ...] = WIDTHS
    since: tuple[int, int] = (1, 0)
    cost: float = LONG

    @property
    def title(self) -> str:
        return self.name or self.code
