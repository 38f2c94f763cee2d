"""Sets measurements against the hardware's limits, and flags those that need care."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..catalogue.benchmarks import BENCHMARKS
from ..catalogue.peaks import limit_of
from ..report import Device, Finding, FindingKind, Measurement, Report, kinds
from ..report.device import Flag, Total
from ..units import MIB

NOISY_SPREAD = 0.1
# GPUs report a small part of their caches: 4 MiB on a chip that has 60 MB.
LARGEST_GPU_CACHE = 128 * MIB

FLAG_KINDS: dict[Flag, FindingKind] = {
    "noisy": kinds.NOISY,
    "busy": kinds.MEASURED_WHILE_BUSY,
    "above-limit": kinds.ABOVE_LIMIT,
    "cached": kinds.CACHED,
}


def _sits_in_cache(device: Device, test: str, size: int) -> bool:
    row = BENCHMARKS[test]
    if row.crosses_link and device.is_discrete:
        return False
    reported = device.integer("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE")
    return size * row.touched <= max(reported, 8 * MIB if device.is_cpu else LARGEST_GPU_CACHE)


def annotate(device: Device) -> Device:
    """Return a device that was just measured, with each measurement's limit and flags."""

    def marked(test: str, measurement: Measurement) -> Measurement:
        if measurement.value is None:
            return measurement
        limit = limit_of(device, test)
        marks: dict[Flag, object] = {
            "noisy": (measurement.spread or 0) > NOISY_SPREAD,
            "busy": "busy" in measurement.flags,
            "cached": measurement.size and _sits_in_cache(device, test, measurement.size),
            # A card may run above the clock from which its peak was reckoned.
            "above-limit": limit and measurement.value > limit and measurement.unit == "B/s",
            "together": "together" in measurement.flags,
        }
        return replace(measurement, limit=limit, flags=tuple(flag for flag, holds in marks.items() if holds))

    return replace(
        device,
        measurements={test: marked(test, each) for test, each in device.measurements.items()},
        sweeps={test: tuple(marked(test, each) for each in points) for test, points in device.sweeps.items()},
    )


def totals(devices: Sequence[Device]) -> dict[str, Total]:
    """Return, for each test that gives a rate, its sum over devices that were measured together."""
    found = {}
    for test, row in BENCHMARKS.items():
        rates = {each.id: each.figures[test].value or 0 for each in devices if test in each.figures}
        if rates and row.unit != "s":
            found[test] = Total(sum(rates.values()), row.unit, tuple(rates))
    return found


def doubt_about(measurement: Measurement | None) -> str:
    """Return a sentence, with a leading space, for a poor figure that may not be the hardware's fault."""
    flags = measurement.flags if measurement else ()
    if "busy" in flags:
        return " The device was busy with other work, so this says nothing about the hardware."
    if "together" in flags:
        return " Other devices were measured at the same time, so this says nothing about this one."
    if "noisy" in flags:
        return " The samples were too noisy to say anything about the hardware."
    return ""


def flagged_figures(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        for flag, kind in FLAG_KINDS.items():
            if tests := [test for test, each in device.measurements.items() if flag in each.flags]:
                yield kind.finding(device.id, f"{kind.meaning}: {', '.join(tests)}.")
