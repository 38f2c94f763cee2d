"""What it costs to launch a kernel, with and without waiting for it."""

import sys
from ctypes import byref, c_size_t

import numpy as np
import pyopencl as cl

from ..channel import step
from ..drivers import opencl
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
        if self.count[0] != (expected := self.repeats * self.weight):
            raise WrongData(f"the count of kernels that ran: expected {expected}, found {self.count[0]}")


class Dispatch(Launch):
    """So many launches that the one wait at their end hardly counts."""

    weight = 512

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        # pyopencl asks for an event with every launch, which costs some drivers as much again.
        launch, one = opencl.function(self.function), byref(c_size_t(1))
        arguments = (self.queue.int_ptr, self.kernel.int_ptr, 1, None, one, one, 0, None, None)
        for _ in range(self.weight):
            if code := launch(*arguments):
                opencl.check(self.function, code)
        self.queue.finish()
        return []
