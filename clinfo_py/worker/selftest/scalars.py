"""The scalar types of OpenCL C."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

WIDTHS = (1, 2, 3, 4, 8, 16)


@dataclass(frozen=True, eq=False)
class Scalar:
    """`needs` names what a device must advertise to have the type."""

    name: str
    dtype: np.dtype[Any]
    needs: tuple[str, ...] = ()

    def vector(self, width: int) -> str:
        return f"{self.name}{suffix(width)}"

    @cached_property
    def bits(self) -> int:
        return self.dtype.itemsize * 8

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @cached_property
    def is_signed(self) -> bool:
        return self.dtype.kind != "u"

    @cached_property
    def lowest(self) -> int:
        """The lowest value of an integer type."""
        return -(1 << self.bits - 1) if self.is_signed else 0

    @cached_property
    def highest(self) -> int:
        """The highest value of an integer type."""
        return self.lowest + (1 << self.bits) - 1

    @cached_property
    def limits(self) -> np.finfo[Any]:
        """The range and precision of a floating-point type."""
        return np.finfo(self.dtype)

    @property
    def signed(self) -> "Scalar":
        """The signed integer type of the same size."""
        return integer(self.bits, signed=True)

    @property
    def unsigned(self) -> "Scalar":
        """The unsigned integer type of the same size."""
        return integer(self.bits, signed=False)


CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG = INTEGERS = (
    Scalar("char", np.dtype(np.int8)),
    Scalar("uchar", np.dtype(np.uint8)),
    Scalar("short", np.dtype(np.int16)),
    Scalar("ushort", np.dtype(np.uint16)),
    Scalar("int", np.dtype(np.int32)),
    Scalar("uint", np.dtype(np.uint32)),
    Scalar("long", np.dtype(np.int64), ("int64",)),
    Scalar("ulong", np.dtype(np.uint64), ("int64",)),
)
HALF, FLOAT, DOUBLE = FLOATS = (
    Scalar("half", np.dtype(np.float16), ("cl_khr_fp16",)),
    Scalar("float", np.dtype(np.float32)),
    Scalar("double", np.dtype(np.float64), ("cl_khr_fp64",)),
)
# Every device can keep halves in memory. Without cl_khr_fp16 a kernel can only declare them as their bits.
STORED_HALF = Scalar("ushort", np.dtype(np.float16))


def integer(bits: int, *, signed: bool) -> Scalar:
    return next(each for each in INTEGERS if each.bits == bits and each.is_signed == signed)


def suffix(width: int) -> str:
    """Return what a vector's width adds to the name of a type or function."""
    return "" if width == 1 else str(width)
