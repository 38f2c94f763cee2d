"""Measuring one device: benchmarks, sweeps, its link under load, and its memory."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from ..catalogue import BENCHMARKS
from ..properties.query import since
from ..protocol import Measure, ReadHealthUnderLoad, TryMemory
from ..report import Device, Measurement
from ..units import KIB, format_size, power_of_two_below
from . import sizing
from .faults import Fault
from .subjects import DeviceSubject

SWEEP_SECONDS = 0.02

OBSTACLES: dict[str, tuple[Callable[[Device], bool], str]] = {
    "compiler": (lambda device: device.has_compiler, "has no compiler"),
    "fill": (lambda device: since(1, 2)(device.properties), "predates clEnqueueFillBuffer of OpenCL 1.2"),
    "local": (
        lambda device: device.integer("CL_DEVICE_LOCAL_MEM_SIZE") >= 16 * KIB,
        "has too little local memory",
    ),
    "images": (lambda device: "images" in device.features, "has no images"),
    "fp64": (lambda device: "fp64" in device.features, "has no double precision"),
    "fp16": (lambda device: "fp16" in device.features, "has no half precision"),
}


class Effort(NamedTuple):
    """Without `size`, a test finds one. With `may_stop`, it ends before `seconds` once it is stable."""

    size: int | None = None
    seconds: float = 0.1
    may_stop: bool = True


BRIEF = Effort(seconds=0.03)
THOROUGH = Effort(seconds=0.5, may_stop=False)


def measure(subject: DeviceSubject, test: str, effort: Effort) -> Measurement:
    row, device = BENCHMARKS[test], subject.task_device()
    lacks = [f"the device {OBSTACLES[need][1]}" for need in row.needs if not OBSTACLES[need][0](device)]
    if reason := subject.obstacle or next(iter(lacks), None):
        return Measurement(None, row.unit, reason=f"skipped: {reason}")
    size = effort.size or sizing.default_size(device, test, is_brief=effort is BRIEF)
    at_size = f" at {format_size(size)}" if effort.size else ""
    subject.line.site.supervisor.notify(f"{subject.id} {device.name}: {test}{at_size}")
    task = Measure(device, test, size, not effort.size, effort.seconds, effort.may_stop)
    outcome = subject.work(task, test)
    if isinstance(outcome, Fault):
        return Measurement(None, row.unit, reason=f"failed: {outcome.text}")
    return replace(outcome, flags=("busy",)) if device.health.in_use and outcome.value else outcome


def benchmark(subject: DeviceSubject, tests: Sequence[str], effort: Effort) -> None:
    for test in tests:
        subject.update(measurements={**subject.device.measurements, test: measure(subject, test, effort)})


def repeat(subject: DeviceSubject, test: str, earlier: Measurement, effort: Effort) -> None:
    """Measure as an earlier run did, so that the two figures compare."""
    if test in BENCHMARKS:
        size = sizing.fitting_size(subject.device, earlier.size) if earlier.size else None
        benchmark(subject, [test], effort._replace(size=size))


def sweep(subject: DeviceSubject, effort: Effort) -> None:
    """Measure each test again at every power of two below its size. Downwards, so one buffer serves all."""
    if effort.may_stop:
        effort = effort._replace(seconds=SWEEP_SECONDS)
    for test, largest in subject.device.measurements.items():
        points = [largest]
        while points[0].value and (size := points[0].size or 0) > sizing.SMALLEST:
            points.insert(0, measure(subject, test, effort._replace(size=power_of_two_below(size - 1))))
            if points[0].size == size:
                del points[0]
                break
        if largest.value and largest.size:
            subject.update(sweeps={**subject.device.sweeps, test: tuple(points)})


def read_link_under_load(subject: DeviceSubject) -> None:
    device = subject.task_device()
    transfer = subject.device.measurements.get("h2d")
    if subject.obstacle or not device.health.pcie_width or not transfer or not transfer.size:
        return
    loaded = subject.work(ReadHealthUnderLoad(device, transfer.size), "reading health")
    if not isinstance(loaded, Fault):
        # The other readings would now show this program's own use of the card.
        fresh = {
            name: value
            for name, value in asdict(loaded).items()
            if value is not None and name.startswith(("pcie", "ecc", "throttling"))
        }
        subject.update(health=replace(device.health, **fresh, pcie_under_load=True))


def test_memory(subject: DeviceSubject, amount: int | float | None) -> None:
    """`amount` is a size, a fraction of what is free, or None for as much as is safe."""
    device = subject.task_device()
    size = amount if isinstance(amount, int) else sizing.memory_test_size(device, amount)
    subject.line.site.supervisor.notify(f"{subject.id} {device.name}: testing {format_size(size)} of memory")
    subject.try_out("memory", TryMemory(device, size, may_shrink=amount is None))
