"""Mapping a device buffer into the host's memory, and handing it back."""

import time
from typing import Any

import pyopencl as cl

from ...properties.query import since
from ...units import KIB, MIB
from ..channel import step
from ..runtime.damage import damage_on_host, put_on_host
from ..runtime.patterns import Pattern, Words
from .memory import Overwriting
from .workload import Workload

SMALL_PROBE, LARGE_PROBE = 16 * KIB, 16 * MIB
# A thousand times the data in less than this many times the time was not copied.
COPYING_SLOWDOWN = 4


class Mapped(Workload):
    """A workload that only the wall clock times, since drivers do much of this work outside the event."""

    mapped: Words | None = None

    def most_repeats(self, room: int) -> int:
        return 1

    def unmap(self) -> None:
        if self.mapped is not None:
            mapping: Any = self.mapped.base
            mapping.release(self.session.queue)
            self.mapped = None

    def moves_data(self) -> bool:
        """Return whether mapping much takes longer than little.

        It does not if the driver lends the memory.
        """
        _, size = next(self.session.verifier.commands(min(LARGE_PROBE, self.session.buffers.ceiling)))
        probe = type(self)(self.session, size)
        probe.prepare()
        probe.poison()
        small, large = (min(probe._time(length) for _ in range(3)) for length in (SMALL_PROBE, size))
        probe.verify()
        return large > small * COPYING_SLOWDOWN

    def _time(self, size: int) -> float:
        self.stage(0, size)
        step(self.function)
        start = time.perf_counter()
        self.enqueue(0, size, 0)
        self.wait()
        return time.perf_counter() - start


class Map(Mapped):
    function = "clEnqueueMapBuffer"

    def prepare(self) -> None:
        self.source = self.session.buffers.shared(0, self.extent)

    def poison(self) -> None:
        """Do nothing: every piece gets new data in `stage`, or the driver could hand back its last copy."""

    def stage(self, start: int, stop: int) -> None:
        self.verify()
        self.pattern = Pattern.random()
        self.session.verifier.put(self.source, self.pattern, stop)

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        self.mapped, self.start = self.session.buffers.map(self.source, cl.map_flags.READ, start, stop), start
        return []

    def verify(self) -> None:
        if self.mapped is not None:
            damage_on_host(self.mapped, self.pattern, self.start).raise_if_any(self.mapped.nbytes)
            step("clEnqueueUnmapMemObject")
            self.unmap()


class Unmap(Mapped, Overwriting):
    function = "clEnqueueUnmapMemObject"

    def prepare(self) -> None:
        super().prepare()
        self.witness = self.session.buffers.allocate(64)
        overwrites = since(1, 2)(self.session.device.properties)
        self.flags = cl.map_flags.WRITE_INVALIDATE_REGION if overwrites else cl.map_flags.WRITE

    def stage(self, start: int, stop: int) -> None:
        step("clEnqueueMapBuffer")
        self.mapped = self.session.buffers.map(self.target, self.flags, start, stop)
        put_on_host(self.mapped, self.pattern, start)

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        self.unmap()
        # A driver may put off the transfer until the device uses the buffer.
        cl.enqueue_copy(self.session.queue, self.witness, self.target, byte_count=64, src_offset=start)
        return []
