"""Runs each benchmark on several devices at once."""

import math
import threading
from collections.abc import Iterable, Sequence
from functools import partial

from ..protocol import Proceed
from .benchmarking import Effort, benchmark, find_pace
from .device import DeviceProbe


class Stages:
    """Holds each device of one test at a stage until all have reached it. They keep up the load meanwhile."""

    def __init__(self, probes: Sequence[DeviceProbe]) -> None:
        self._reached: dict[DeviceProbe, float] = dict.fromkeys(probes, 0)
        self._waiting: set[DeviceProbe] = set()
        self._lock = threading.Lock()

    def reach(self, probe: DeviceProbe, stage: int) -> None:
        with self._lock:
            self._reached[probe] = stage
            self._waiting.add(probe)
            self._release()

    def leave(self, probe: DeviceProbe) -> None:
        """Note that a device has finished or failed, so that no other waits for it."""
        with self._lock:
            self._reached[probe] = math.inf
            self._waiting.discard(probe)
            self._release()

    def _release(self) -> None:
        lowest = min(self._reached.values())
        for probe in [each for each in self._waiting if self._reached[each] <= lowest]:
            self._waiting.remove(probe)
            probe.client.post(Proceed())


def benchmark_together(probes: Sequence[DeviceProbe], tests: Iterable[str], effort: Effort) -> None:
    """Measure and record each test on all the devices at once. Each must have a worker of its own."""

    def take_part(stages: Stages, test: str, probe: DeviceProbe) -> None:
        try:
            benchmark(
                probe, [test], effort._replace(on_stage=partial(stages.reach, probe), at_once=len(probes))
            )
        finally:
            stages.leave(probe)

    find_pace(probes)
    for test in tests:
        probes[0].client.pool.supervisor.side_by_side(partial(take_part, Stages(probes), test), probes)
