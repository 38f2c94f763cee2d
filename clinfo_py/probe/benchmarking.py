"""Runs rows of the table of benchmarks on one device, and records their figures."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ..catalogue.benchmarks import BENCHMARKS
from ..catalogue.needs import first_absence
from ..protocol import FindPace, Measure, MeasureTogether
from ..report import Measurement
from ..units import format_size, power_of_two_below
from . import sizing
from .device import DeviceProbe
from .faults import Fault

SWEEP_SECONDS = 0.02
# A processor shares its memory with everything else, so waiting does not make its median stable.
CPU_SECONDS = 0.04


class Effort(NamedTuple):
    """How a test is run. Without `size`, it finds one, which is smaller if it `is_brief`.

    With `may_stop`, it ends before `seconds` once its median is stable. With `on_stage`, other devices run
    the test at the same time, and it is told each stage that this one reaches. `Measure` explains the rest.
    """

    size: int | None = None
    seconds: float = 0.1
    may_stop: bool = True
    is_brief: bool = False
    is_crowded: bool = False
    longest_pass: float | None = None
    on_stage: Callable[[int], None] | None = None
    # The number of devices whose buffers are in the host's memory at the same time.
    at_once: int = 1


USUAL = Effort()
BRIEF = Effort(seconds=0.03, is_brief=True)
SECOND_READING = Effort(seconds=0.15, may_stop=False)
THOROUGH = Effort(seconds=0.5, may_stop=False)


def find_pace(probes: Iterable[DeviceProbe]) -> None:
    """Time each device alone before they run at once, since one that seems slow gets smaller buffers."""
    for probe in probes:
        if probe.is_usable:
            probe.run(FindPace(probe.task_device(), probe.can_run_kernels), "sizing the tests")


def measure(probe: DeviceProbe, test: str, effort: Effort) -> Measurement:
    """Return one measurement, without recording it."""
    row, device, use_kernels = BENCHMARKS[test], probe.task_device(), probe.can_run_kernels
    if reason := probe.first_loss(row.needs) or first_absence(device, row.needs):
        return Measurement(None, row.unit, reason=f"skipped: {reason}")
    usual = sizing.default_size(device, row, is_brief=effort.is_brief, at_once=effort.at_once)
    size = effort.size or usual
    probe.notify(f"{test} at {format_size(size)}" if effort.size else test)
    room = max(size, sizing.room_for_repeats(device, row, usual))
    seconds = min(effort.seconds, CPU_SECONDS) if effort.may_stop and device.is_cpu else effort.seconds
    timing = (seconds, effort.may_stop, effort.is_crowded, effort.longest_pass)
    plan = Measure(device, use_kernels, test, size, room, not effort.size, *timing)
    task = MeasureTogether(device, use_kernels, plan) if effort.on_stage else plan
    outcome = probe.run(task, test, row.needs, effort.on_stage)
    if isinstance(outcome, Fault):
        # Only the kernels that check its data failed, and the host can check that instead.
        can_use_host = use_kernels and not probe.can_run_kernels and not probe.first_loss(row.needs)
        # A card that has turned out to be busy is skipped.
        if can_use_host or probe.device.status == "busy":
            return measure(probe, test, effort)
        return Measurement(None, row.unit, reason=f"failed: {outcome.text}", failed=True)
    if outcome.refused_allocation:
        probe.update(refused_allocation=outcome.refused_allocation)
    measurement = outcome.measurement
    is_busy = device.health.in_use and measurement.value
    return replace(measurement, flags=(*measurement.flags, "busy")) if is_busy else measurement


def benchmark(probe: DeviceProbe, tests: Iterable[str], effort: Effort) -> None:
    """Measure and record each test. A new figure replaces an earlier one, but never hides a failure."""
    for test in tests:
        if not (earlier := probe.device.measurements.get(test)) or not earlier.failed:
            found = {**probe.device.measurements, test: measure(probe, test, effort)}
            probe.update(measurements={name: found[name] for name in BENCHMARKS if name in found})


def repeat(probe: DeviceProbe, test: str, earlier: Measurement, effort: Effort) -> None:
    """Measure at the size of an earlier figure, so that the two compare."""
    if test in BENCHMARKS:
        size = sizing.fitting_size(probe.device, earlier.size) if earlier.size else None
        benchmark(probe, [test], effort._replace(size=size))


def sweep(probe: DeviceProbe, effort: Effort) -> None:
    """Measure each test again at every power of two below its size.

    It goes downwards, so one buffer serves.
    """
    if effort.may_stop:
        effort = effort._replace(seconds=SWEEP_SECONDS)
    for test, largest in probe.device.measurements.items():
        points = [largest]
        while points[0].value and (size := points[0].size or 0) > sizing.SMALLEST:
            points.insert(0, measure(probe, test, effort._replace(size=power_of_two_below(size - 1))))
            if points[0].size == size:
                del points[0]
                break
        if largest.value and largest.size:
            probe.update(sweeps={**probe.device.sweeps, test: tuple(points)})
