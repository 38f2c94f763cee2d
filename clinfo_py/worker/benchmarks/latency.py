"""The time from launching a kernel to knowing that it has run."""

import sys

import numpy as np
import pyopencl as cl

from ..channel import step
from ..failures import WrongData
from ..runtime.session import Session
from .workload import Workload


class Launch(Workload):
    """Each launch adds one to a counter, so the counter shows whether all of them ran."""

    def __init__(self, session: Session, size: int) -> None:
        super().__init__(session, 1)
        self.kernel = session.programs.kernel("count_launch", "latency").raw
        # Applications do not pay for profiling, so neither does this.
        self.queue = session.new_queue()

    def most_repeats(self, room: int) -> int:
        return sys.maxsize

    def prepare(self) -> None:
        self.counter = self.session.buffers.allocate(4)
        self.kernel.set_arg(0, self.counter)

    def poison(self) -> None:
        # On its own queue, or the driver would make the launches wait for another.
        step("clEnqueueWriteBuffer")
        self.count = np.zeros(1, np.uint32)
        cl.enqueue_copy(self.queue, self.counter, self.count)

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        cl.enqueue_nd_range_kernel(self.queue, self.kernel, (1,), (1,))
        self.queue.finish()
        return []

    def verify(self) -> None:
        step("clEnqueueReadBuffer")
        cl.enqueue_copy(self.queue, self.count, self.counter)
        if self.count[0] != self.repeats:
            raise WrongData(f"the count of kernels that ran: expected {self.repeats}, found {self.count[0]}")
