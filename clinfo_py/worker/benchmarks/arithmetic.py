"""Chains of multiply-adds on each type of number. The host knows the exact result of every chain."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...properties.derived import has_dot_product
from ...properties.query import since
from ..runtime.session import Session
from .compute import GroupsOnEveryUnit

# Work-items start from this many different values, so that the host's reference is quick.
CLASSES = 32


class Arithmetic(GroupsOnEveryUnit):
    """Chains of steps from `offsets`, which are whole numbers from 1 to 64, plus `base`."""

    scalar: str
    steps = 4096
    # The operations that one step counts for in each lane.
    operations = 2
    # The kernel's two factors and its term.
    constants: tuple[float, float, float] = (0, 0, 0)
    base = 0
    # A narrow type fills a register of 32 bits.
    gpu_lanes, gpu_chains, gpu_unroll = 1, 16, 8

    def __init__(self, session: Session, size: int) -> None:
        super().__init__(session, size)
        if session.tuning.is_serial:
            self.lanes, self.chains, unroll = self.cpu_lanes(), 12, 4
        else:
            self.lanes, self.chains, unroll = self.gpu_lanes, self.gpu_chains, self.gpu_unroll
        if self.is_slow:
            self.steps = unroll
        self.number = self.vector_of(self.scalar)
        self.kernel = session.programs.kernel(
            "multiply_add",
            "precisions",
            "arithmetic",
            options=self.form(),
            SCALAR=self.scalar,
            NUMBER=self.number,
            CHAINS=self.chains,
            UNROLL=unroll,
            CLASSES=CLASSES,
        )
        self.weight = self.items * self.lanes * self.chains * self.steps * self.operations
        random = self.pattern.words(0, self.chains * CLASSES * self.lanes * 4) >> np.uint32(26)
        self.offsets = (random + 1).astype(self.dtype).reshape(self.chains, CLASSES, self.lanes)
        self.adjust_starts(*np.split(self.offsets, 2))
        starts = session.buffers.holding(self.offsets + self.dtype(self.base))
        self.arguments = (self.steps, starts, *map(np.float32, (*self.constants, self.base)))

    @abstractmethod
    def form(self) -> str:
        """Return the build options that choose the kernel's step."""

    @abstractmethod
    def take_steps(self, lower: NDArray[Any], upper: NDArray[Any]) -> None:
        """Do to the two halves of the chains, in place, what the kernel does to them."""

    def adjust_starts(self, lower: NDArray[Any], upper: NDArray[Any]) -> None:
        """Change the offsets of the two halves of the chains, in place, if the steps need others."""

    def cpu_lanes(self) -> int:
        register = 4 * max(self.session.device.integer("CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT"), 4)
        lanes = register // np.dtype(self.dtype).itemsize
        return lanes if lanes in {2, 4, 8} else 16

    def vector_of(self, scalar: str) -> str:
        return f"{scalar}{self.lanes if self.lanes > 1 else ''}"

    def reference(self) -> NDArray[Any]:
        chains = self.offsets.copy()
        self.take_steps(*np.split(chains, 2))
        total: NDArray[Any] = chains.sum(axis=0, dtype=self.dtype)
        return total

    def describe(self) -> str:
        return f"{self.chains} chains of {self.number}"


class Floating(Arithmetic):
    """Steps that take x to -2x + 2 and to -x/2 + 2 in turn, so that every two add 1.

    The starts are whole numbers that fill the type's precision. So no step rounds, whether or not it is
    fused, and the result is wrong if any multiplication or addition is left out or done in a narrower type.
    """

    constants = (-2, -0.5, 2)
    gpu_unroll = 32

    def __init__(self, session: Session, size: int) -> None:
        # Twice the last value is then still below the first whole number that the type cannot hold.
        self.base = 2 ** (np.finfo(self.dtype).nmant - 2)
        super().__init__(session, size)

    def form(self) -> str:
        return "-DSCALED"

    def take_steps(self, lower: NDArray[Any], upper: NDArray[Any]) -> None:
        """Do nothing, since the kernel takes off again what the steps have added."""


class Single(Floating):
    scalar, dtype, gpu_unroll = "float", np.float32, 64


class Double(Floating):
    scalar, dtype = "double", np.float64


class Half(Floating):
    # Half precision counts exactly only as far as 2048.
    scalar, dtype, steps, gpu_lanes = "half", np.float16, 1024, 2


class Mixed(Arithmetic):
    """Pairs of steps that add 1027 or 1022 times another chain, and take off 1023 times it.

    Each operand is exact as a half. Each product and sum is exact as a float, and not as a half. The values
    grow with every pair, so no other number of steps gives the same result.
    """

    scalar, dtype, steps, constants = "float", np.float32, 1024, (1027, 1022, -1023)

    def adjust_starts(self, lower: NDArray[Any], upper: NDArray[Any]) -> None:
        # The least growth that there is. It takes the odd values to 1088 at most, and the even to twice that.
        upper[:] = 1 - lower
        lower *= 2

    def form(self) -> str:
        return f"-DHALF_PRODUCTS={self.vector_of('half')}"

    def take_steps(self, lower: NDArray[Any], upper: NDArray[Any]) -> None:
        for _ in range(self.steps // 2):
            lower += 4 * upper
            upper -= lower

    def describe(self) -> str:
        return f"{self.chains} chains of {self.vector_of('half')} products in {self.number}"


class Squaring(Arithmetic):
    """Steps that add the square of another chain. A compiler may merge steps of the form x * a + b."""

    def form(self) -> str:
        return "-DSQUARES"

    def take_steps(self, lower: NDArray[Any], upper: NDArray[Any]) -> None:
        for _ in range(self.steps):
            lower += upper * upper
            upper += lower * lower


class Int32(Squaring):
    scalar, dtype = "uint", np.uint32


class Int16(Squaring):
    scalar, dtype, steps, gpu_lanes = "ushort", np.uint16, 2048, 2


class Int8(Squaring):
    # Bytes come round again every 192 steps, so a quarter of 2048 would give the same result as all.
    scalar, dtype, steps, gpu_lanes, gpu_chains, gpu_unroll = "uchar", np.uint8, 2000, 4, 8, 16


class Int24(Arithmetic):
    """Steps of mad24 that add 4 or -1 times another chain.

    With these factors the values grow in proportion to the steps, to 21 bits. Beyond 24, mad24 is undefined.
    """

    scalar, dtype, constants = "int", np.int32, (4, -1, 0)

    def form(self) -> str:
        return "-DNARROW_PRODUCTS"

    def take_steps(self, lower: NDArray[Any], upper: NDArray[Any]) -> None:
        for _ in range(self.steps):
            lower += 4 * upper
            upper -= lower


class Dot8(Arithmetic):
    """Steps that add the squares of another chain's four signed bytes. The sums are too small to saturate."""

    scalar, dtype, steps, operations = "int", np.int32, 1024, 8

    def form(self) -> str:
        properties = self.session.device.properties
        if not has_dot_product(properties):
            return "-DPTX_DOT_PRODUCTS"
        return f"-DDOT_PRODUCTS{' -cl-std=CL3.0' * since(3, 0)(properties)}"

    def cpu_lanes(self) -> int:
        # The function takes no wider vectors.
        return 1

    def take_steps(self, lower: NDArray[Any], upper: NDArray[Any]) -> None:
        def dot(words: NDArray[Any]) -> Any:
            return np.square(words.view(np.int8), dtype=np.int32).sum(axis=-1, keepdims=True)

        for _ in range(self.steps):
            lower += dot(upper)
            upper += dot(lower)

    def describe(self) -> str:
        return f"{self.chains} chains of char4{', in PTX' * ('PTX_DOT_PRODUCTS' in self.form())}"
