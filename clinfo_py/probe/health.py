"""Reads a card's health: once while the drivers load, and again under load."""

import contextlib
import threading
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import asdict, replace

from ..catalogue.benchmarks import BENCHMARKS
from ..host.gpus import is_asleep
from ..host.visibility import can_open
from ..protocol import ReadHealth, ReadHealthUnderLoad
from ..report import Gpu, Health, Host
from ..report.health import COUNTERS, IDLE_MEMORY, READINGS
from .device import DeviceProbe
from .faults import Fault
from .pool import PoolClient, WorkerPool
from .supervisor import Supervisor


class BackgroundReading:
    """One reading of a card's health, made in a thread while other work goes on."""

    def __init__(self, pool: WorkerPool, task: ReadHealth) -> None:
        self._outcome: Health | Fault | None = None
        self._reader = threading.Thread(target=self._read, args=(pool, task), daemon=True)
        with contextlib.suppress(RuntimeError):
            self._reader.start()

    def _read(self, pool: WorkerPool, task: ReadHealth) -> None:
        try:
            self._outcome = PoolClient(pool, task.address).call(task)
        except Fault as fault:
            self._outcome = fault

    def outcome(self) -> Health | Fault | None:
        """Wait for the reading, and return it or its fault. It is None if no thread could be started."""
        if self._reader.is_alive():
            self._reader.join()
        return self._outcome


class EarlyHealth:
    """Reads the first NVIDIA card's health while the drivers load: starting NVML takes a third as long."""

    def __init__(self, host: Host) -> None:
        usable = (gpu for gpu in host.gpus if gpu.kernel_driver == "nvidia" and can_open(host, gpu))
        self._address = next((gpu.address for gpu in usable), None)
        self._reading: BackgroundReading | None = None

    def start(self, pool: WorkerPool, *, with_slow: bool) -> None:
        if self._address:
            self._reading = BackgroundReading(pool, ReadHealth(self._address, "nvidia", with_slow=with_slow))

    def wait(self) -> Health | Fault | None:
        return self._reading.outcome() if self._reading else None

    def outcome_for(self, address: str | None) -> Health | Fault | None:
        """Return the reading or its fault, if it is of the card at `address`."""
        outcome = self.wait()
        return outcome if address == self._address else None


def read_missing_cards(supervisor: Supervisor, cards: Sequence[Gpu]) -> dict[str, Health]:
    """Return what NVML tells of the cards that OpenCL lacks, by address. It spares dead and sleeping ones."""
    pool = WorkerPool(supervisor, {})
    readings = {
        gpu.subject: BackgroundReading(pool, ReadHealth(gpu.subject, gpu.vendor))
        for gpu in cards
        if gpu.kernel_driver == "nvidia" and not gpu.is_off_bus and not is_asleep(gpu)
    }
    outcomes = {address: reading.outcome() for address, reading in readings.items()}
    pool.kill()
    return {address: each for address, each in outcomes.items() if isinstance(each, Health)}


def read_again(probe: DeviceProbe) -> None:
    """Read the card's health again, during transfers if it has a link.

    It replaces the recorded values, except for those that would now show this program's own use of the card,
    and records which counters of errors have risen.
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
    elif isinstance(fresh := probe.fetch_health(is_repeat=True), Fault):
        probe.record_health(fresh)
    if not isinstance(fresh, Health):
        return
    kept = {
        name: value
        for name, value in asdict(replace(fresh, pcie_under_load=is_loaded or None)).items()
        if value is not None and not READINGS[name].is_disturbed_by_tests
    }
    record_counters(probe, fresh)
    probe.update(health=replace(probe.device.health, **{"pcie_under_load": None, **kept}))


def read_counters_again(probe: DeviceProbe) -> None:
    """Record which counters of errors have risen since the last reading, and leave the other readings."""
    if probe.device.health != Health() and isinstance(fresh := probe.fetch_health(is_repeat=True), Health):
        record_counters(probe, fresh)


def record_counters(probe: DeviceProbe, later: Health) -> None:
    """Take the counters of errors from a later reading, and add what they rose by to `counter_rises`."""
    device = probe.device
    rises = Counter(device.counter_rises) + Counter(later.rises_since(device.health))
    counts = {name: count for name in COUNTERS if (count := getattr(later, name)) is not None}
    probe.update(health=replace(device.health, **counts), counter_rises=dict(rises))


def notice_new_work(probe: DeviceProbe) -> None:
    """If a job has come to the card since its first reading, record that and mark its figures as busy.

    The device's context must be closed, or this program would take itself for the job.
    """
    fresh, first = probe.fetch_health(is_repeat=True), probe.device.health
    if not isinstance(fresh, Health):
        return
    # Utilisation alone may still show this program's own tests.
    holds_more = (fresh.memory_used or 0) > (first.memory_used or 0) + IDLE_MEMORY
    if fresh.processes or (fresh.is_working and holds_more):
        use = {name: getattr(fresh, name) for name, row in READINGS.items() if row.is_disturbed_by_tests}
        busy = {test: replace(each, flags=("busy",)) for test, each in probe.device.figures.items()}
        probe.update(health=replace(first, **use), measurements=probe.device.measurements | busy)
