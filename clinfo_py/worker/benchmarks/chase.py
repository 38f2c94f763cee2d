"""The time of one load from memory whose address comes from the load before."""

import time

import numpy as np
import pyopencl as cl

from ...units import GIB
from ..channel import step
from ..failures import WrongData
from ..runtime.calibration import calibrate
from ..runtime.patterns import ALL_BITS, fresh_seed
from ..runtime.programs import Kernel
from ..runtime.session import Session
from ..runtime.tuning import LONGEST_COMMAND, spans
from .workload import Workload

# A larger buffer has its links further apart, since the host has to shuffle them.
MOST_LINKS = 1 << 22
LINKS_PER_GROUP = 256
LOADS_PER_ROUND, MOST_ROUNDS = 64, 1 << 15
# Seconds. A launch may start with cold caches, so it must be far longer than it takes to fill them.
LAUNCH = 0.008
# It must also last this many times as long as the shortest launch, or the figure would be the cost of that.
OVER_SHORTEST = 40


class Chase(Workload):
    """One work-item follows a random cycle of links, one to a cache line, and adds up their indices.

    Each launch goes on where the last one stopped, so a large buffer is not served from a cache.
    """

    def __init__(self, session: Session, size: int) -> None:
        super().__init__(session, 1)
        self._size = size
        line = session.device.integer("CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE")
        line = line if line in {64, 128, 256} else 64 if session.device.is_cpu else 128
        self._stride = max(line, -(-size // line // MOST_LINKS) * line)
        self._words_per_index = 1 if size <= 16 * GIB else 4
        step("shuffling the links", own=True)
        order = np.random.default_rng(fresh_seed()).permutation(size // self._stride).astype(np.uint32)
        self._cycle = order * np.uint32(self._stride // 4 // self._words_per_index)
        self._place = 0

    @property
    def size(self) -> int:
        return self._size

    def prepare(self) -> None:
        self._links = self.session.buffers.shared(0, self._size)
        self._sum = self.session.buffers.allocate(4)
        self._follow = self._kernel("follow_links").raw
        self._write_links()
        shortest = min(self._seconds_for(1) for _ in range(3))
        seconds = min(max(LAUNCH, OVER_SHORTEST * shortest), LONGEST_COMMAND)
        self._rounds, _ = calibrate(self._seconds_for, 1, MOST_ROUNDS, seconds)
        self.weight = self._rounds * LOADS_PER_ROUND

    def _kernel(self, name: str) -> Kernel:
        return self.session.programs.kernel(
            name, "chase", WORDS_PER_INDEX=self._words_per_index, LINKS_PER_GROUP=LINKS_PER_GROUP
        )

    def _write_links(self) -> None:
        """Write the links and check them, because a wrong one would lead out of the buffer."""
        buffers, count = self.session.buffers, len(self._cycle)
        cycle = buffers.holding(np.append(self._cycle, self._cycle[0]))
        counts = buffers.holding(np.zeros(-(-count // LINKS_PER_GROUP), np.uint32))
        _, longest = next(self.session.verifier.commands(self._size))
        length = -(-longest // self._stride // LINKS_PER_GROUP) * LINKS_PER_GROUP
        for name, extra in (("write_links", ()), ("count_links", (counts,))):
            for start, stop in spans(count, length):
                kernel, groups = self._kernel(name), -(-(stop - start) // LINKS_PER_GROUP)
                step("clEnqueueNDRangeKernel")
                kernel.launch(self.session.queue, (groups, 1), start, stop, cycle, self._links, *extra)
                self.session.finish()
        if (found := int(buffers.read(counts).sum())) != count:
            raise WrongData(f"the count of intact links: expected {count}, found {found}")

    def _seconds_for(self, rounds: int) -> float:
        self._rounds = rounds
        step(self.function)
        start = time.perf_counter()
        self.enqueue(0, 1, 0)
        self.wait()
        return time.perf_counter() - start

    def poison(self) -> None:
        laps, rest = divmod(self.weight, len(self._cycle))
        visited = self._cycle.take(np.arange(1, rest + 1) + self._place, mode="wrap")
        self._expected = (int(visited.sum()) + (laps and laps * int(self._cycle.sum()))) & ALL_BITS
        self.session.buffers.write(self._sum, np.array([self._expected ^ ALL_BITS], np.uint32))

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        arguments = (self._links, self._cycle[self._place], np.uint32(self._rounds), self._sum)
        for number, argument in enumerate(arguments):
            self._follow.set_arg(number, argument)
        self._place = (self._place + self._rounds * LOADS_PER_ROUND) % len(self._cycle)
        return [cl.enqueue_nd_range_kernel(self.session.queue, self._follow, (1,), (1,))]

    def verify(self) -> None:
        if (found := int(self.session.buffers.read(self._sum)[0])) != self._expected:
            raise WrongData(f"the sum of the links: expected {self._expected:#010x}, found {found:#010x}")

    def describe(self) -> str:
        return f"links {self._stride} bytes apart"
