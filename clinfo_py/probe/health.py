"""Reads a card's health: once while the drivers load, and again under load."""

import contextlib
import threading

from msgspec.structs import asdict, replace

from ..catalogue.benchmarks import BENCHMARKS
from ..protocol import ReadHealth, ReadHealthUnderLoad
from ..report import Health, Host
from ..report.health import IDLE_MEMORY, READINGS
from .device import DeviceProbe
from .faults import Fault
from .pool import PoolClient, WorkerPool


class EarlyHealth:
    """Reads the first NVIDIA card's health while the drivers load: starting NVML takes a third as long."""

    def __init__(self, host: Host) -> None:
        usable = (gpu for gpu in host.gpus if gpu.kernel_driver == "nvidia" and gpu.can_be_opened)
        self._address = next((gpu.address for gpu in usable), None)
        self._reader: threading.Thread | None = None
        self._outcome: Health | Fault | None = None

    def start(self, pool: WorkerPool) -> None:
        def read(address: str) -> None:
            try:
                self._outcome = PoolClient(pool, address).call(ReadHealth(address, "nvidia"))
            except Fault as fault:
                self._outcome = fault

        if self._address:
            reader = threading.Thread(target=read, args=(self._address,), daemon=True)
            with contextlib.suppress(RuntimeError):
                reader.start()
                self._reader = reader

    def wait(self) -> None:
        if self._reader:
            self._reader.join()

    def outcome_for(self, address: str | None) -> Health | Fault | None:
        """Return the reading or its fault, if it is of the card at `address`."""
        self.wait()
        return self._outcome if address == self._address else None


def read_again(probe: DeviceProbe) -> None:
    """Read the card's health again, during transfers if it has a link.

    It replaces the recorded values, except for those that would now show this program's own use of the card.
    """
    device = probe.task_device()
    if device.health == Health():
        return
    transfers = (each for test, each in probe.device.figures.items() if BENCHMARKS[test].crosses_link)
    size = min((each.size or 0 for each in transfers), default=0)
    is_loaded = bool(probe.is_usable and device.health.pcie_width and size)
    fresh: Health | Fault | None
    if is_loaded:
        fresh = probe.run(ReadHealthUnderLoad(device, probe.can_run_kernels, size), "reading health")
    elif isinstance(fresh := probe.fetch_health(), Fault):
        probe.record_health(fresh)
    if not isinstance(fresh, Health):
        return
    kept = {
        name: value
        for name, value in asdict(replace(fresh, pcie_under_load=is_loaded or None)).items()
        if value is not None and not READINGS[name].is_disturbed_by_tests
    }
    probe.update(health=replace(device.health, **{"pcie_under_load": None, **kept}))


def notice_new_work(probe: DeviceProbe) -> None:
    """If a job has come to the card since its first reading, record that and mark its figures as busy.

    The device's context must be closed, or this program would take itself for the job.
    """
    fresh, first = probe.fetch_health(), probe.device.health
    if not isinstance(fresh, Health):
        return
    # Utilisation alone may still show this program's own tests.
    holds_more = (fresh.memory_used or 0) > (first.memory_used or 0) + IDLE_MEMORY
    if fresh.processes or (fresh.is_working and holds_more):
        use = {name: getattr(fresh, name) for name, row in READINGS.items() if row.is_disturbed_by_tests}
        busy = {test: replace(each, flags=("busy",)) for test, each in probe.device.figures.items()}
        probe.update(health=replace(first, **use), measurements=probe.device.measurements | busy)
