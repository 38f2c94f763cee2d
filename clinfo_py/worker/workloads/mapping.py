"""Mapping a device buffer into the host's memory, and handing it back."""

import time
from typing import Any

import pyopencl as cl

from ...properties.query import since
from ...units import KIB, MIB
from .. import contents
from ..channel import step
from ..patterns import Pattern, Words
from ..workbench import Workbench
from .base import Workload
from .memory import Overwriting

SMALL_PROBE, LARGE_PROBE = 16 * KIB, 16 * MIB
# A thousand times the data in less than this many times the time was not copied.
COPYING_SLOWDOWN = 4


class Mapped(Workload):
    """Timed by the wall clock alone, since drivers do much of this work outside the event."""

    is_repeatable = False
    mapped: Words | None = None

    def unmap(self) -> None:
        if self.mapped is not None:
            mapping: Any = self.mapped.base
            mapping.release(self.bench.queue)
            self.mapped = None

    def moves_data(self) -> bool:
        """A driver that lends the memory itself takes as long for much as for little."""
        limit = self.bench.device.integer("CL_DEVICE_MAX_MEM_ALLOC_SIZE") or LARGE_PROBE
        probe = type(self)(self.bench, min(LARGE_PROBE, self.bench.ceiling, limit, self._affordable()))
        probe.poison()
        small, large = (min(probe._time(size) for _ in range(3)) for size in (SMALL_PROBE, probe.extent))
        probe.verify()
        return large > small * COPYING_SLOWDOWN

    def _affordable(self) -> int:
        return next(contents.commands(self.bench, LARGE_PROBE))[1]

    def _time(self, size: int) -> float:
        self.stage(0, size)
        step(self.call)
        start = time.perf_counter()
        self.enqueue(0, size)
        self.wait()
        return time.perf_counter() - start


class Map(Mapped):
    call = "clEnqueueMapBuffer"

    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, size)
        self.source = bench.buffer(0, size)
        self.start = 0

    def poison(self) -> None:
        """Every piece gets new data in `stage`, or the driver could hand back its copy from the last."""

    def stage(self, start: int, stop: int) -> None:
        self.verify()
        self.pattern = Pattern.random()
        contents.put(self.bench, self.source, self.pattern, stop)

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        self.mapped, self.start = self.bench.map(self.source, cl.map_flags.READ, start, stop), start
        return []

    def verify(self) -> None:
        if self.mapped is not None:
            contents.damage_on_host(self.mapped, self.pattern, self.start).raise_if_any(self.mapped.nbytes)
            step("clEnqueueUnmapMemObject")
            self.unmap()


class Unmap(Overwriting, Mapped):
    call = "clEnqueueUnmapMemObject"

    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, size)
        self.witness = bench.allocate(64)
        overwrites = since(1, 2)(bench.device.properties)
        self.flags = cl.map_flags.WRITE_INVALIDATE_REGION if overwrites else cl.map_flags.WRITE

    def stage(self, start: int, stop: int) -> None:
        step("clEnqueueMapBuffer")
        self.mapped = self.bench.map(self.target, self.flags, start, stop)
        contents.put_on_host(self.mapped, self.pattern, start)

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        self.unmap()
        # A driver may put off the transfer until the device uses the buffer.
        cl.enqueue_copy(self.bench.queue, self.witness, self.target, byte_count=64, src_offset=start)
        return []
