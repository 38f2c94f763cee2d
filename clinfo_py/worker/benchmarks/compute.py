"""Work inside the compute units: arithmetic and local memory."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from ..channel import step
from ..failures import WrongData
from ..runtime.patterns import ALL_BITS, fresh_seed
from ..runtime.programs import Kernel
from ..runtime.session import Session
from .workload import Workload

# Below this many bytes per second the device is an interpreter, on which even one group's usual work is too
# long.
SLOWEST_USUAL_RATE = 2e8
# Work-items start from this many different values, so that the host's reference is quick.
CLASSES = 32
LOCAL_WORDS = 4096


class GroupsOnEveryUnit(Workload):
    """A kernel whose unit of work is one work-group on each compute unit. Each work-item stores a result."""

    granule = 1
    is_elastic = True
    kernel: Kernel
    arguments: tuple[Any, ...]
    dtype: Any = np.uint32
    lanes = 1

    def __init__(self, session: Session, size: int) -> None:
        super().__init__(session, 1024 if session.tuning.is_serial else 64)
        self.items = session.tuning.compute_units * session.tuning.group
        self.is_slow = session.verifier.write_rate < SLOWEST_USUAL_RATE

    @abstractmethod
    def reference(self) -> NDArray[Any]:
        """Return what the work-items must give, as rows that repeat."""

    def prepare(self) -> None:
        size = self.extent * self.items * self.lanes * np.dtype(self.dtype).itemsize
        self.results = self.session.buffers.allocate(size)
        # Pinned, so that the device hardly stands idle between samples.
        self.host = self.session.buffers.pinned(0, size)

    def poison(self) -> None:
        self.host.fill(0)
        self.session.buffers.write(self.results, self.host)

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        groups = ((stop - start) * self.session.tuning.compute_units, 1)
        return [
            self.kernel.launch(self.session.queue, groups, start * self.items, self.results, *self.arguments)
        ]

    @cached_property
    def expected(self) -> NDArray[Any]:
        step("computing the reference", own=True)
        rows, count = self.reference(), self.extent * self.items
        return np.tile(rows, (-(-count // len(rows)), 1))[:count].ravel()

    def verify(self) -> None:
        step("clEnqueueReadBuffer")
        cl.enqueue_copy(self.session.queue, self.host, self.results)
        if not np.array_equal(self.host, self.expected.view(np.uint32)):
            found = self.host.view(self.dtype)
            wrong = np.flatnonzero(found != self.expected)
            example = f"expected {self.expected[wrong[0]]}, found {found[wrong[0]]}"
            raise WrongData(f"{len(wrong)} of {found.size} results are wrong: {example}")


class Arithmetic(GroupsOnEveryUnit):
    """Steps that take x to -2x + 2 and to -x/2 + 2 in turn, so that every two add 1.

    The starts are whole numbers that fill the type's precision. So no step rounds, whether or not it is
    fused, and the result is wrong if any multiplication or addition is left out or done in a narrower type.
    """

    scalar: str
    steps = 4096
    gpu_lanes = 1
    gpu_unroll = 32

    def __init__(self, session: Session, size: int) -> None:
        super().__init__(session, size)
        is_integer = self.dtype is np.uint32
        if session.tuning.is_serial:
            register = 4 * max(session.device.integer("CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT"), 4)
            lanes = register // np.dtype(self.dtype).itemsize
            self.lanes, self.chains, unroll = lanes if lanes in {2, 4, 8} else 16, 12, 4
        else:
            self.lanes, self.chains, unroll = self.gpu_lanes, 16, self.gpu_unroll
        if self.is_slow:
            self.steps = unroll
        self.weight = self.items * self.lanes * self.chains * self.steps * 2
        self.number = f"{self.scalar}{self.lanes if self.lanes > 1 else ''}"
        macros = {"SCALAR": self.scalar, "NUMBER": self.number, "CHAINS": self.chains, "UNROLL": unroll}
        if is_integer:
            macros["INTEGER"] = 1
        self.kernel = session.programs.kernel(
            "multiply_add", "precisions", "arithmetic", CLASSES=CLASSES, **macros
        )
        random = self.pattern.words(0, self.chains * CLASSES * self.lanes * 4) >> np.uint32(26)
        self.offsets = (random + 1).astype(self.dtype).reshape(self.chains, CLASSES, self.lanes)
        # Twice the last value is then still below the first whole number that the type cannot hold.
        base = 0 if is_integer else 2 ** (np.finfo(self.dtype).nmant - 2)
        starts = session.buffers.holding(self.offsets + self.dtype(base))
        self.arguments = (self.steps, starts, *map(np.float32, (-2, -0.5, 2, base)))

    def reference(self) -> NDArray[Any]:
        total: NDArray[Any] = self.offsets.sum(axis=0, dtype=self.dtype)
        return total

    def describe(self) -> str:
        return f"{self.chains} chains of {self.number}"


class Single(Arithmetic):
    scalar, dtype = "float", np.float32


class Double(Arithmetic):
    scalar, dtype = "double", np.float64


class Half(Arithmetic):
    # Half precision counts exactly only as far as 2048.
    scalar, dtype, steps, gpu_lanes = "half", np.float16, 1024, 2


class Integer(Arithmetic):
    """Steps that add the square of another chain, which the host takes too."""

    scalar, dtype, gpu_unroll = "uint", np.uint32, 8

    def reference(self) -> NDArray[Any]:
        chains = self.offsets.copy()
        lower, upper = np.split(chains, 2)
        for _ in range(self.steps):
            lower += upper * upper
            upper += lower * lower
        total: NDArray[Any] = (chains - np.uint32(self.steps // 2)).sum(axis=0, dtype=np.uint32)
        return total


class Local(GroupsOnEveryUnit):
    def __init__(self, session: Session, size: int) -> None:
        super().__init__(session, size)
        self.laps = 1 if self.is_slow else 64 if session.tuning.is_serial else 4
        self.weight = self.items * self.laps * LOCAL_WORDS * 4
        self.seed = fresh_seed()
        self.kernel = session.programs.kernel("read_local", "local")
        self.arguments = (self.laps * LOCAL_WORDS // 4 // session.tuning.width, self.seed)

    def reference(self) -> NDArray[Any]:
        words = np.arange(LOCAL_WORDS, dtype=np.uint32) + np.uint32(self.seed)
        return np.array([[int((words * words).sum()) * self.laps & ALL_BITS]], np.uint32)
