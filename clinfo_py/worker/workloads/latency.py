"""The time from launching a kernel to knowing that it has run."""

import numpy as np
import pyopencl as cl

from ..failures import WrongData
from ..workbench import Workbench
from .base import Workload


class Launch(Workload):
    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, 1)
        self.kernel = bench.kernel("latency", "count_launch")
        # Applications do not pay for profiling, so neither does this.
        self.queue = bench.plain_queue()
        self.poison()

    def poison(self) -> None:
        self.launches = 0
        self.counter = self.bench.holding(np.zeros(1, np.uint32))
        self.bench.finish()
        self.kernel.set_arg(0, self.counter)

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        cl.enqueue_nd_range_kernel(self.queue, self.kernel, (1,), (1,))
        self.queue.finish()
        self.launches += 1
        return []

    def verify(self) -> None:
        if (found := self.bench.read(self.counter)[0]) != self.launches:
            raise WrongData(f"the count of kernels that ran: expected {self.launches}, found {found}")
