"""Builds users' files on devices side by side, and shares each device's files among workers."""

import contextlib
from collections import deque
from collections.abc import Sequence

from ..catalogue.needs import COMPILER, first_absence
from ..protocol import Release, Validate
from ..report.builds import Build, Cause
from ..sources.staging import StagedFile
from .compiling import Compiler
from .device import DeviceProbe
from .faults import Fault
from .pool import PoolClient
from .sizing import affordable_workers

# A further worker takes as long to start as this many small files take to build.
FILES_FOR_WORKER = 3


def separate_siblings(probes: Sequence[DeviceProbe]) -> None:
    """Give all but a platform's first device their own workers. Many drivers build one program at a time."""
    seen = set()
    for probe in probes:
        if probe.device.position[0] in seen:
            probe.take_own_worker()
        seen.add(probe.device.position[0])


def build_files(probe: DeviceProbe, files: Sequence[StagedFile], device_count: int) -> None:
    """Build the files on a device that was validated, beside so many in all, and record the builds."""
    queue = BuildQueue(probe, files)
    workers = min(affordable_workers(probe.device) // device_count, len(files) // FILES_FOR_WORKER)
    pool = probe.client.pool
    others = [PoolClient(pool, probe.id, own_worker=True) for _ in range(0 if queue.stopped else workers - 1)]
    pool.supervisor.side_by_side(queue.serve, [probe.client, *others])
    probe.update(builds=queue.builds())


class BuildQueue:
    """The files that wait for one device. Once it has `stopped`, that says why the rest is not tried."""

    def __init__(self, probe: DeviceProbe, files: Sequence[StagedFile]) -> None:
        self._probe, self._files = probe, files
        self._waiting = deque(files)
        self._done: dict[StagedFile, Build] = {}
        self.stopped: tuple[Cause, str] | None = None
        if absence := first_absence(probe.device, [COMPILER]):
            self._stop("device", absence)
        elif not probe.is_usable:
            self._stop("driver" if probe.device.status == "failed" else "device", str(probe.device.failure))

    def _stop(self, cause: Cause, reason: str) -> None:
        self.stopped = self.stopped or (cause, reason)

    def serve(self, client: PoolClient) -> None:
        """Build files in a client's worker until none is left."""
        if client is self._probe.client:
            self._build_all(client)
            return
        # A card may admit only one process, or have no room for another context.
        with contextlib.suppress(Fault):
            client.call(Validate(self._probe.task_device()))
            self._build_all(client)
            client.call(Release(self._probe.task_device()))

    def _build_all(self, client: PoolClient) -> None:
        compiler = Compiler(self._probe, client, self._stop)
        while not self.stopped:
            try:
                staged = self._waiting.popleft()
            except IndexError:
                return
            self._probe.notify(f"building {staged.file.name} ({len(self._done) + 1} of {len(self._files)})")
            self._done[staged] = compiler.build(staged)

    def builds(self) -> tuple[Build, ...]:
        cause, reason = self.stopped or ("device", "")
        return tuple(
            self._done.get(each) or Build(each.file.name, "not-tried", cause, reason, each.given.text)
            for each in self._files
        )
