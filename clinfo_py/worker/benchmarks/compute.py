"""Work inside the compute units: what such workloads share, and local memory."""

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
        self.is_slow = session.verifier.write_rate < SLOWEST_USUAL_RATE

    @property
    def items(self) -> int:
        """The work-items in one unit of work."""
        return self.session.tuning.compute_units * self.kernel.group

    @abstractmethod
    def reference(self) -> NDArray[Any]:
        """Return what the work-items must give, as rows that repeat."""

    def prepare(self) -> None:
        size = self.extent * self.items * self.lanes * np.dtype(self.dtype).itemsize
        self.results = self.session.buffers.allocate(size)
        # Pinned, so that the device hardly stands idle between samples.
        self.host = self.session.buffers.pinned(0, size)

    def poison(self) -> None:
        np.invert(self.expected.view(np.uint32), out=self.host)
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
        found = self.host.view(self.dtype)
        if not np.array_equal(found, self.expected):
            wrong = np.flatnonzero(found != self.expected)
            example = f"expected {self.expected[wrong[0]]}, found {found[wrong[0]]}"
            raise WrongData(f"{len(wrong)} of {found.size} results are wrong: {example}")


class Local(GroupsOnEveryUnit):
    def __init__(self, session: Session, size: int) -> None:
        super().__init__(session, size)
        self.laps = 1 if self.is_slow else 64 if session.tuning.is_serial else 4
        self.seed = fresh_seed()
        self.kernel = session.programs.kernel("read_local", "local")
        self.weight = self.items * self.laps * LOCAL_WORDS * 4
        self.arguments = (self.laps * LOCAL_WORDS // 4 // session.tuning.width, self.seed)

    def reference(self) -> NDArray[Any]:
        words = np.arange(LOCAL_WORDS, dtype=np.uint32) + np.uint32(self.seed)
        return np.array([[int((words * words).sum()) * self.laps & ALL_BITS]], np.uint32)
