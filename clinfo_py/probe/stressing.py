"""Loads devices from workers of their own, while another worker reads their sensors."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

from msgspec.structs import replace

from ..protocol import PermitLoad, PrepareStress, ReadHealth, RunStress, StressLayout, StressProgress
from ..report import Health, Trial, kinds
from ..report.health import READINGS
from ..report.nvml_readers import CARD_ERRORS
from ..report.stress import Mix, Outcome, Sample, Stress, Totals
from .device import DeviceProbe
from .faults import Fault
from .health import record_counters
from .series import Series
from .supervisor import Supervisor

# These are in seconds. A short run is sampled more often, so that it too has a series.
SAMPLE_INTERVAL, SHORTEST_INTERVAL = 1, 0.2
# NVML's power is a mean over the last second.
SENSOR_LAG = 1.1
FEWEST_SAMPLES = 15
MOST_MISSED_TEMPERATURES = 5
ALARMS = [name for name, row in READINGS.items() if row.alarm and not row.counts_errors]


class Halt(Exception):
    """The sensors say that the load must end."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        self.outcome, self.detail = outcome, detail


class DeviceLoad:
    """One device's load. Until it has ended in another way, its record says that it was interrupted.

    `with_limits` returns a record with the temperature limits that follow from a reading.
    """

    def __init__(
        self,
        probe: DeviceProbe,
        record: Stress,
        with_limits: Callable[[Stress, Health], Stress],
        keep_going: bool,
    ) -> None:
        self.probe, self._with_limits, self._keep_going = probe, with_limits, keep_going
        self._record = with_limits(record, probe.device.health)
        self._sensors = probe.client
        self._health = probe.device.health
        self._series = Series(record.planned_seconds)
        self._lock = threading.Lock()
        self._has_ended = threading.Event()
        self._halt: Halt | None = None
        self._start = self._idle_until = 0.0
        self._is_idle = self._has_sensor_fault = False
        self._sampled = Totals()
        self._missed_temperatures = 0

    @property
    def is_open(self) -> bool:
        """Whether nothing has ended the load yet."""
        return self._record.outcome == "interrupted"

    def prepare(self, mix: Mix, size: int, *, may_shrink: bool) -> None:
        """Give the device a worker of its own, and have that make everything ready."""
        probe = self.probe
        if heat := self._confirmed_heat():
            self._end("too-hot", heat)
            return
        probe.take_own_worker()
        probe.validate()
        outcome = None
        if probe.is_usable and probe.can_run_kernels:
            outcome = probe.run(PrepareStress(probe.task_device(), True, mix, size, may_shrink), "stress")
        if isinstance(outcome, StressLayout):
            self._update(mix=mix, memory=outcome.memory, held_memory=outcome.held_memory)
        elif probe.client.pool.supervisor.is_closed:
            # The run was interrupted, which is no fault of the driver.
            probe.findings = [each for each in probe.findings if each.kind is not kinds.DEADLINE_EXCEEDED]
        else:
            probe.client.kill()
            self._end("not-run", outcome.text if outcome else probe.device.failure or "it has no compiler")

    def run(self) -> None:
        task = RunStress(self.probe.task_device(), True, self._record.planned_seconds, self._keep_going)
        try:
            self.probe.client.stream(task, self._on_progress, full_timeout=True)
            if self._halt:
                raise self._halt
        except Halt as halt:
            self.probe.client.kill()
            self._end(halt.outcome, halt.detail)
        except Fault as fault:
            if self._halt and fault.is_ours:
                self._end(self._halt.outcome, self._halt.detail)
            else:
                self._end_by(fault)
        else:
            self._end("wrong-data" if self._record.totals.errors else "completed")
        finally:
            self._has_ended.set()

    def _end_by(self, fault: Fault) -> None:
        if self.probe.client.pool.supervisor.is_closed:
            return
        self.probe.client.kill()
        if fault.is_ours:
            self.probe.record_fault(fault, "stress")
        self._update(evidence=fault.evidence)
        self._end("not-run" if fault.is_ours else "hung" if fault.kind == "hung" else "lost", fault.text)

    def _on_progress(self, progress: StressProgress) -> None:
        if progress.is_idle or self._is_idle:
            self._idle_until = time.monotonic() + SENSOR_LAG
        self._is_idle = progress.is_idle
        errors = (replace(each, temperature=self._health.temperature) for each in progress.errors)
        self._update(totals=progress.totals, errors=(*self._record.errors, *errors))
        if self._halt:
            raise self._halt

    def monitor(self) -> None:
        """Take samples until the load has ended, and one more for the errors that were counted last."""
        interval = min(max(self._record.planned_seconds / FEWEST_SAMPLES, SHORTEST_INTERVAL), SAMPLE_INTERVAL)
        self._start = time.monotonic()
        self._idle_until = self._start + SENSOR_LAG
        while not self._has_ended.wait(interval - (time.monotonic() - self._start) % interval):
            self._sample()
            self._guard()
            if not self._halt:
                self.probe.client.post(PermitLoad())
        if not self.is_open:
            self._is_idle = True
            self._sample()

    def _sample(self) -> None:
        health = self._health = self._read_sensors()
        now, totals, before = time.monotonic(), self._record.totals, self._sampled
        seconds = totals.loaded_seconds - before.loaded_seconds
        rate = (totals.operations - before.operations) / seconds if seconds > 0 else None
        is_idle, self._sampled = self._is_idle or now < self._idle_until, totals
        with self._lock:
            # A card that was asleep tells its temperature only now.
            if self._record.temperature_limit is None:
                self._record = self._with_limits(self._record, health)
            self._series.add(Sample(now - self._start, rate, is_idle, health))
            record_counters(self.probe, health)
            self._keep_alarms(health)
            if not is_idle:
                self._keep_best_link(health)

    def _keep_alarms(self, health: Health) -> None:
        """Take over what the card now says of its own faults, such as that it needs a reset."""
        alarms = {name: value for name in ALARMS if (value := getattr(health, name)) is not None}
        if health.nvml_error in CARD_ERRORS:
            alarms["nvml_error"] = health.nvml_error
        self.probe.update(health=replace(self.probe.device.health, **alarms))

    def _keep_best_link(self, health: Health) -> None:
        kept = self.probe.device.health
        links = [(each.pcie_width or 0, each.pcie_generation or 0) for each in (kept, health)]
        if health.pcie_width and (not kept.pcie_under_load or links[1] > links[0]):
            link = {"pcie_width": health.pcie_width, "pcie_generation": health.pcie_generation}
            self.probe.update(health=replace(kept, pcie_under_load=True, **link))

    def _guard(self) -> None:
        """Halt the load if the card is too hot, or if its temperature is no longer known."""
        if self._halt:
            return
        is_missed = self._health.temperature is None and self._record.temperature_limit is not None
        self._missed_temperatures = self._missed_temperatures + 1 if is_missed else 0
        if self._missed_temperatures >= MOST_MISSED_TEMPERATURES:
            self._halt = Halt("unguarded", "its temperature could no longer be read")
        elif heat := self._confirmed_heat():
            self._halt = Halt("too-hot", heat)
            # A device that hangs or crawls would not report, and so not be halted, until the timeout.
            self.probe.client.cut_short()

    def _confirmed_heat(self) -> str | None:
        """Say which temperature is at its limit, if the last reading and a new one agree on that."""
        return self._heat(self._health) and self._heat(self._read_sensors())

    def _heat(self, health: Health) -> str | None:
        sensors = {
            "the chip": (health.temperature, self._record.temperature_limit),
            "the memory": (health.memory_temperature, self._record.memory_temperature_limit),
        }
        for part, (found, limit) in sensors.items():
            if found is not None and limit is not None and found >= limit:
                return f"{part} was at {found:g} C, and its limit is {limit:g} C"
        return None

    def _read_sensors(self) -> Health:
        device = self.probe.device
        if not device.card_address or device.health == Health() or self._has_sensor_fault:
            return Health()
        # The readings that are usually taken once include limits that may be missing, and some alarms.
        is_repeat = self.is_open and self._record.temperature_limit is not None
        try:
            task = ReadHealth(device.card_address, device.vendor_family, is_repeat=is_repeat)
            return self._sensors.call(task, full_timeout=True)
        except Fault as fault:
            if not self._sensors.pool.supervisor.is_closed:
                self._has_sensor_fault = True
                self.probe.record_health(fault)
                self._halt = Halt("unguarded", "its sensors could no longer be read")
            return Health()

    def _update(self, **changes: Any) -> None:
        with self._lock:
            self._record = replace(self._record, **changes)

    def _end(self, outcome: Outcome, detail: str = "") -> None:
        self._update(outcome=outcome, detail=detail)

    def publish(self) -> None:
        """Put all that is known so far into the device's record."""
        with self._lock:
            series = self._series
            record = replace(
                self._record,
                is_shared=self._record.is_shared or series.is_shared,
                longest_stall=series.longest_stall,
                window=series.window,
                first_rate=series.first_rate,
                last_rate=series.last_rate,
                mean_power=series.mean_power,
                highest_temperature=series.highest_temperature,
                throttled=series.throttled_seconds,
                samples=series.samples,
            )
            self.probe.update(stress=record, trials={"stress": _as_trial(record)})


def _as_trial(record: Stress) -> Trial:
    if record.outcome == "completed":
        return Trial("passed", f"{record.totals.seconds:.0f} s, 0 errors", record.memory, errors=0)
    was_loaded = record.outcome not in {"in-use", "not-run"}
    detail = record.detail or record.outcome
    return Trial("failed" if was_loaded else "skipped", detail, errors=record.totals.errors, is_fault=True)


def run_together(
    loads: Sequence[DeviceLoad], supervisor: Supervisor, each_second: Callable[[], None]
) -> None:
    """Run the loads at once. `each_second` runs in this thread, so that no load or guard waits for it."""
    with ThreadPoolExecutor(max(2 * len(loads), 1)) as pool:
        try:
            running = {pool.submit(work) for load in loads for work in (load.monitor, load.run)}
            while running:
                done, running = wait(running, SAMPLE_INTERVAL, FIRST_EXCEPTION)
                for each in done:
                    each.result()
                each_second()
        except BaseException:
            supervisor.close()
            raise
