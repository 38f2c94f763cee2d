"""Work inside the compute units: arithmetic and local memory. The unit of work is one group on each."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from ..channel import step
from ..failures import WrongData
from ..patterns import ALL_BITS, fresh_seed
from ..workbench import Workbench
from .base import Workload

# An interpreter, on which even one group's usual work would take too long.
SLOWEST_USUAL_PACE = 2e8
# Work-items start from this many different values, so that the host's reference is quick.
CLASSES = 32
LOCAL_WORDS = 4096


class Waves(Workload):
    granule = 1
    is_elastic = True
    kernel: cl.Kernel
    arguments: tuple[Any, ...]
    dtype: Any = np.uint32
    lanes = 1

    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, 1024 if bench.group == 1 else 64)
        self.items = bench.compute_units * bench.group
        self.is_slow = (bench.pace or 0) < SLOWEST_USUAL_PACE

    @abstractmethod
    def reference(self) -> NDArray[Any]:
        """What the work-items must give, as rows that repeat."""

    def poison(self) -> None:
        self.results = self.bench.holding(np.zeros((self.extent * self.items, self.lanes), self.dtype))

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        groups = ((stop - start) * self.bench.compute_units, 1)
        return [self.bench.launch(self.kernel, groups, start * self.items, self.results, *self.arguments)]

    def verify(self) -> None:
        found = self.bench.read(self.results).view(self.dtype).reshape(-1, self.lanes)
        step("computing the reference", own=True)
        rows = self.reference()
        expected = np.tile(rows, (-(-len(found) // len(rows)), 1))[: len(found)]
        if not np.array_equal(found, expected):
            wrong = np.flatnonzero(found != expected)
            example = f"expected {expected.flat[wrong[0]]}, found {found.flat[wrong[0]]}"
            raise WrongData(f"{len(wrong)} of {found.size} results are wrong: {example}")


class Arithmetic(Waves):
    """With a factor and a term of 1, which the compiler cannot know, every step counts and none rounds."""

    scalar: str
    steps = 4096
    gpu_lanes = 1
    gpu_unroll = 32

    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, size)
        if bench.group == 1:
            register = 4 * max(bench.device.integer("CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT"), 4)
            lanes = register // np.dtype(self.dtype).itemsize
            self.lanes, self.chains, unroll = lanes if lanes in {2, 4, 8} else 16, 12, 4
        else:
            self.lanes, self.chains, unroll = self.gpu_lanes, 16, self.gpu_unroll
        if self.is_slow:
            self.steps = unroll
        self.weight = self.items * self.lanes * self.chains * self.steps * 2
        self.number = f"{self.scalar}{self.lanes if self.lanes > 1 else ''}"
        macros = {"SCALAR": self.scalar, "NUMBER": self.number, "CHAINS": self.chains, "UNROLL": unroll}
        if self.dtype is np.uint32:
            macros["INTEGER"] = 1
        self.kernel = bench.kernel("arithmetic", "multiply_add", CLASSES=CLASSES, **macros)
        random = self.pattern.words(0, self.chains * CLASSES * self.lanes * 4) >> np.uint32(26)
        self.starts = (random + 1).astype(self.dtype).reshape(self.chains, CLASSES, self.lanes)
        self.arguments = (self.steps, bench.holding(self.starts), np.float32(1), np.float32(1))
        self.poison()

    def reference(self) -> NDArray[Any]:
        total: NDArray[Any] = self.starts.sum(axis=0, dtype=self.dtype)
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
    scalar, dtype, gpu_unroll = "uint", np.uint32, 8

    def reference(self) -> NDArray[Any]:
        chains = self.starts.copy()
        lower, upper = np.split(chains, 2)
        for _ in range(self.steps):
            lower += upper * upper
            upper += lower * lower
        total: NDArray[Any] = (chains - np.uint32(self.steps)).sum(axis=0, dtype=np.uint32)
        return total


class Local(Waves):
    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, size)
        self.laps = 1 if self.is_slow else 64 if bench.group == 1 else 4
        self.weight = self.items * self.laps * LOCAL_WORDS * 4
        self.seed = fresh_seed()
        self.kernel = bench.kernel("local", "read_local")
        self.arguments = (self.laps * LOCAL_WORDS // 4 // bench.width, self.seed)
        self.poison()

    def reference(self) -> NDArray[Any]:
        words = np.arange(LOCAL_WORDS, dtype=np.uint32) + np.uint32(self.seed)
        return np.array([[int((words * words).sum()) * self.laps & ALL_BITS]], np.uint32)
